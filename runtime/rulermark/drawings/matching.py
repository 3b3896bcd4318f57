"""Pairs drawings with photos by path, since cameras give the same names at every visit."""

import os
import re
import struct
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..folders import MASK_ENDING, PHOTO_SUFFIXES, walk
from .cvat import read_cvat
from .drawing import Drawing, Entry
from .imagej import read_imagej
from .json_formats import read_json
from .masks import read_mask

Key = tuple[str, ...]
_READERS: dict[str, Callable[[Path], list[Entry] | None]] = {
    ".json": read_json,
    ".geojson": read_json,
    ".xml": read_cvat,
    ".roi": read_imagej,
    ".zip": read_imagej,
    **dict.fromkeys((".png", ".tif", ".tiff", ".bmp"), read_mask),
}
_PHOTO_SUFFIX = "|".join(re.escape(suffix) for suffix in PHOTO_SUFFIXES)
_ENDING = re.compile(rf"({_PHOTO_SUFFIX})?({MASK_ENDING}|[._-]roiset)?$")
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError),
    *(SyntaxError, OSError, NotImplementedError, struct.error, zipfile.BadZipFile, zlib.error),
)


def _key(path: str | Path) -> Key:
    """A path's parts, without the name's ending, whatever the system that wrote it."""
    text = unicodedata.normalize("NFC", str(path)).casefold()
    *folders, name = [part for part in re.split(r"[\\/]", text) if part not in ("", ".", "..")]
    return (*folders, _ENDING.sub("", Path(name).stem, count=1))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"cannot read the regions in {path}: {cause}") from error


@dataclass(frozen=True, eq=False)
class _Found:
    file: Path
    entry: Entry
    keys: tuple[Key, ...]

    def fit(self, photo: Key) -> int:
        """How many parts agree, when the one path ends in all of the other; else 0."""
        counts = ((min(len(key), len(photo)), key) for key in self.keys)
        return max((n for n, key in counts if key[-n:] == photo[-n:]), default=0)


class Drawings:
    """The drawings in a file or folder, for a set of photos. Raises InputError for a bad file."""

    def __init__(self, source: Path, photos: Sequence[Path]) -> None:
        if not source.exists():
            raise InputError(f"{source} does not exist")
        inputs = {photo.resolve() for photo in photos}
        self._photos: dict[str, set[Key]] = defaultdict(set)
        for photo in photos:
            key = _key(os.path.abspath(photo))  # noqa: PTH100 (a link keeps its own name)
            self._photos[key[-1]].add(key)
        self._found: dict[str, list[_Found]] = defaultdict(list)
        self._only: _Found | None = None
        root = source if source.is_dir() else source.parent
        for file in walk(source, _READERS) if source.is_dir() else [source]:
            reader = _READERS.get(file.suffix.lower())
            with _reading(file):
                entries = reader(file) if reader and file.resolve() not in inputs else None
            relative = file.relative_to(root)
            for entry in entries or ():
                with _reading(file):
                    keys = self._keys(relative, entry)
                self._found[keys[0][-1]].append(found := _Found(file, entry, keys))
                if file == source and entry.photo is None and len(photos) == 1:
                    self._only = found
        if not self._found:
            raise InputError(
                f"{source} holds no ImageJ, LabelMe, COCO, CVAT, QuPath or mask regions"
            )

    @staticmethod
    def _keys(relative: Path, entry: Entry) -> tuple[Key, ...]:
        if entry.photo is None:
            return (_key(relative),)
        named = _key(entry.photo)
        if re.match(r"[\\/]|[A-Za-z]:", entry.photo):  # from another machine: its tail may agree
            return tuple(named[-count:] for count in range(2, len(named) + 1)) or (named,)
        folders = [part for part in _key(relative)[:-1] if part not in ("annotations", "labels")]
        return ((*folders, *named), named) if len(named) > 1 else ((*folders, *named),)

    def of(self, photo: Path) -> Drawing | None:
        """None when nothing was drawn on it. Raises InputError when the match is in doubt."""
        key = _key(os.path.abspath(photo))  # noqa: PTH100
        candidates = self._found.get(key[-1], [])
        best = max((found.fit(key) for found in candidates), default=0)
        matches = [found for found in candidates if found.fit(key) == best > 0]
        if not (matches or self._only):
            if any(not any(map(found.fit, self._photos[key[-1]])) for found in candidates):
                raise InputError(f"{candidates[0].file} has this photo's name in another folder")
            return None
        if len(matches) > 1:
            raise InputError(f"both {matches[0].file} and {matches[1].file} may belong to it")
        found = self._only or matches[0]
        if any(found.fit(other) >= best for other in self._photos[key[-1]] - {key}):
            raise InputError(f"{found.file} may belong to several photos of this name: add folders")
        with _reading(found.file):
            return found.entry.load()
