"""Pairs drawings with photos by path, since cameras give the same names at every visit."""

import os
import re
import unicodedata
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shapely.errors import GEOSException

from ..errors import InputError
from ..folders import MASK_ENDING, PHOTO_SUFFIXES, photo_of, walk
from ..photo import DAMAGE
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
_DAMAGE = (*DAMAGE, GEOSException, zipfile.BadZipFile, zlib.error)


def _key(path: str | Path) -> Key:
    """A path's parts, without the name's ending, whatever the system that wrote it."""
    text = unicodedata.normalize("NFC", str(path)).casefold()
    *folders, name = [part for part in re.split(r"[\\/]", text) if part not in ("", ".", "..")]
    stem = name if Path(name).suffix[1:].isdigit() else Path(name).stem  # a DICOM UID is all name
    return (*folders, _ENDING.sub("", stem, count=1))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = (
            f"it lacks {error}" if isinstance(error, KeyError) else str(error) or "it is cut off"
        )
        raise InputError(f"cannot read the regions in {path}: {cause}") from error


@dataclass(frozen=True, eq=False)
class Match:
    """Where a photo's drawing is, if it has one. It can be sent to a worker, and loaded there."""

    file: Path | None = None
    entry: Entry | None = None
    doubt: str = ""

    def load(self) -> Drawing | None:
        """None when nothing was drawn on it. Raises InputError when the match is in doubt."""
        if self.doubt:
            raise InputError(self.doubt)
        if not (self.file and self.entry):
            return None
        with _reading(self.file):
            return self.entry.load()


def _tails(photo: Path) -> list[Key]:
    """Each ending of the photo's path, the longest first."""
    key = _key(os.path.abspath(photo_of(photo)))  # noqa: PTH100 (a link keeps its own name)
    return [key[start:] for start in range(len(key))]


class Drawings:
    """The drawings in a file or folder, for a set of photos. Raises InputError for a bad file.

    A drawing fits a photo whose path ends in one of its keys. The longest fit wins.
    """

    def __init__(self, source: Path, photos: Sequence[Path]) -> None:
        if not source.exists():
            raise InputError(f"{source} does not exist")
        self._keys = dict(_index(source.absolute(), {photo.resolve() for photo in photos}))
        if not self._keys:
            raise InputError(
                f"{source} holds no ImageJ, LabelMe, COCO, CVAT, QuPath or mask regions"
            )
        self._by_key: dict[Key, list[Match]] = defaultdict(list)
        for match, keys in self._keys.items():
            for key in keys:
                self._by_key[key].append(match)
        distinct = {photo_of(photo).absolute() for photo in photos}
        tails = (tail for photo in distinct for tail in _tails(photo))
        self._takers = Counter(tail for tail in tails if tail in self._by_key)
        self._strays = {
            keys[0][-1]: match.file
            for match, keys in self._keys.items()
            if not any(key in self._takers for key in keys)
        }
        first = next(iter(self._keys))
        unnamed = source.is_file() and first.entry and first.entry.photo is None
        self._only = first if unnamed and len(photos) == 1 else None

    def match(self, photo: Path) -> Match:
        if self._only:
            return self._only
        tails = _tails(photo)
        best = next((tail for tail in tails if tail in self._by_key), None)
        if best is None:
            stray = self._strays.get(tails[-1][-1])
            return Match(doubt=f"{stray} has this photo's name in another folder" if stray else "")
        match, *others = self._by_key[best]
        if others:
            return Match(doubt=f"both {match.file} and {others[0].file} may belong to it")
        rivals = (self._takers[k] - (k == best) for k in self._keys[match] if len(k) >= len(best))
        if any(count > 0 for count in rivals):
            advice = "add folders, or measure them apart"
            return Match(doubt=f"{match.file} may belong to several photos of this name: {advice}")
        return match

    def unmatched(self) -> list[str]:
        """The drawings that fit none of the photos, each as its file and the photo it names."""
        return [
            f"{match.file}: {match.entry.photo}" if match.entry.photo else str(match.file)
            for match, keys in self._keys.items()
            if match.entry and not any(key in self._takers for key in keys)
        ]

    def of(self, photo: Path) -> Drawing | None:
        return self.match(photo).load()


def _keys(relative: Path, entry: Entry) -> tuple[Key, ...]:
    if entry.photo is None:
        return (_key(relative),)
    named = _key(entry.photo)
    if re.match(r"[\\/]|[A-Za-z]:", entry.photo):  # from another machine: its tail may agree
        return tuple(named[-count:] for count in range(2, len(named) + 1)) or (named,)
    folders = [part for part in _key(relative)[:-1] if part not in ("annotations", "labels")]
    return ((*folders, *named), named) if folders and len(named) > 1 else ((*folders, *named),)


def _index(source: Path, photos: set[Path]) -> Iterator[tuple[Match, tuple[Key, ...]]]:
    root = source if source.is_dir() else source.parent
    for file in walk(source, _READERS) if source.is_dir() else [source]:
        reader = _READERS.get(file.suffix.lower())
        with _reading(file):
            entries = reader(file) if reader and file.resolve() not in photos else None
            for entry in entries or ():
                yield Match(file, entry), _keys(file.relative_to(root), entry)
