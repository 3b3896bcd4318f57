"""Where a person's work is kept: beside the photo, or in their own folder if that is read-only."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...folders import RECORD
from ...record import Record

BESIDE = ".rulermark"


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def private_folder(path: Path) -> Path:
    """Made if need be, for its owner alone."""
    path.mkdir(0o700, parents=True, exist_ok=True)
    return path


class Store:
    """A file's name holds its photo's hash.

    So work never meets a changed photo, and `rulermark measure --save` never writes over it.
    """

    def __init__(self, own_folder: Path) -> None:
        self._own_folder = own_folder

    def _places(self, photo: Path, sha256: str) -> tuple[Path, Path]:
        name = f"{photo.name[-50:]}.{sha256[:12]}{RECORD}"  # within any file system's limit
        return photo.parent / BESIDE / name, self._own_folder / name

    def find(self, photo: Path, sha256: str) -> Path | None:
        """The latest work on this photo. A folder may have been read-only at one time only."""
        times_ns = {}
        for path in self._places(photo, sha256):
            with suppress(OSError):
                times_ns[path] = path.stat().st_mtime_ns
        return max(times_ns, key=times_ns.__getitem__, default=None)

    def save(self, photo: Path, record: Record) -> None:
        beside, own = self._places(photo, record.photo_sha256)
        try:
            beside.parent.mkdir(exist_ok=True)
            _save(record, beside, Path("..", photo.name))
        except OSError:
            try:
                private_folder(own.parent)
                _save(record, own, photo)
            except OSError as error:
                raise InputError(f"cannot write to {own.parent}: {error.strerror}") from error
            written, older = own, beside
        else:
            written, older = beside, own
        if self.find(photo, record.photo_sha256) == older:  # a file server's clock may be off
            later_ns = older.stat().st_mtime_ns + 2 * 10**9  # FAT counts time in steps of 2 s
            os.utime(written, ns=(later_ns, later_ns))


def _save(record: Record, path: Path, photo: Path) -> None:
    text = photo.as_posix().encode(errors="replace").decode()  # JSON holds only Unicode
    replace(record, photo=text).save(path)
