"""Which files in a folder are photos, and the names of our own outputs."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".png", ".tif", ".tiff", ".webp", ".bmp")
OVERLAY, RECTIFIED, RECORD = ".overlay.jpg", ".rectified.png", ".rulermark.json"
MASK_ENDING = r"[._-](?:mask|segmentation)"
# Listed so that they are reported as unreadable, not passed over in silence.
_UNSUPPORTED = (".heic", ".heif", ".dcm")


def walk(folder: Path, suffixes: Container[str]) -> Iterator[Path]:
    """Files with such suffixes in any letter case, in order, less hidden ones and our outputs."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            ours = name.lower().endswith((OVERLAY, RECTIFIED, RECORD))
            if Path(name).suffix.lower() in suffixes and not (ours or name.startswith(".")):
                yield Path(parent, name)


def find_photos(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the photos in the folders named, each once."""
    photos: list[Path] = []
    for path in paths:
        if path.is_dir():
            found = walk(path, PHOTO_SUFFIXES + _UNSUPPORTED)
            photos += (
                file for file in found if not re.search(f"{MASK_ENDING}$", file.stem.lower())
            )
        else:
            photos.append(path)
    return list(dict.fromkeys(photos))
