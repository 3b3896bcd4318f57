"""Which files in a folder are photos, and the names of our own outputs."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .files import starts_as_dicom

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp"),
    *(".heic", ".heif", ".hif", ".dcm", ".dicom"),
)
OVERLAY, RECTIFIED, RECORD = ".overlay.jpg", ".rectified.png", ".rulermark.json"
DICOM_REPORT = ".sr.dcm"
CONVERTER = "rulermark convert"  # in the header of its files, whose names the user picks
_HEADER_BYTES = 4096
MASK_ENDING = r"[._-](?:mask|segmentation)"
_SYSTEM_FOLDERS = ("$recycle.bin", "system volume information", "@eadir", "__macosx")


def is_record(path: Path) -> bool:
    return path.suffix.lower() == Path(RECORD).suffix


def photo_of(path: Path) -> Path:
    """A stored result under the name of its photo, or any other path as it is."""
    return path.parent / path.name.removesuffix(RECORD)


def _visible(folder: Path) -> Iterator[Path]:
    """Files in order, less hidden ones and our outputs, and any folder that cannot be listed."""
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        seen = (name for name in folders if name.lower() not in _SYSTEM_FOLDERS)
        folders[:] = sorted(name for name in seen if not name.startswith("."))
        for name in sorted(names):
            ours = name.lower().endswith((OVERLAY, RECTIFIED, RECORD, DICOM_REPORT))
            if not (ours or name.startswith(".")):
                yield Path(parent, name)
    yield from (Path(error.filename) for error in closed)


def walk(folder: Path, suffixes: Container[str]) -> Iterator[Path]:
    """Files with such suffixes in any letter case, in order, less hidden ones and our outputs."""
    return (file for file in _visible(folder) if file.suffix.lower() in suffixes)


def _start(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEADER_BYTES)
    return b""


def _is_photo(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in PHOTO_SUFFIXES:
        converted = suffix in (".tif", ".tiff", ".dcm") and CONVERTER.encode() in _start(path)
        return not (converted or re.search(f"{MASK_ENDING}$", path.stem.lower()))
    if os.path.isdir(path):  # noqa: PTH112 (it never raises)
        return True  # its photos cannot be listed, and must not go missing in silence
    # Archives name DICOM files IM0001, or by their UID.
    bare = re.fullmatch(r"(\.\d+)?", suffix) and path.name.upper() != "DICOMDIR"
    return bool(bare) and starts_as_dicom(_start(path))


def find_photos(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the photos in the folders named, each once."""
    photos: list[Path] = []
    for path in paths:
        photos += filter(_is_photo, _visible(path)) if path.is_dir() else [path]
    return list(dict.fromkeys(photos))
