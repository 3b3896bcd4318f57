"""A file that grows by whole rows, with a list of them beside it, so that a run can resume.

Each row is listed before it is written, so after a kill only the last can be missing or cut
short. Any other difference is someone's edit, and is never written over.
"""

import os
import zlib
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec
from filelock import FileLock, Timeout

from .errors import InputError
from .files import write_atomically

JOURNAL_VERSION = 1


class Row(msgspec.Struct, frozen=True, array_like=True):
    key: str
    stamp: str  # of what it was made from
    outcome: str
    length: int
    crc: int


class _Head(msgspec.Struct):
    version: int
    settings: str


def _line(item: Row | _Head) -> bytes:
    return msgspec.json.encode(item) + b"\n"


def _append(file: BinaryIO, data: bytes) -> None:
    """All of it or none, and on the disk before anything that follows."""
    start = file.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[file.write(data) :]
        os.fsync(file.fileno())
    except OSError:
        file.truncate(start)
        raise


class Journal:
    """`rows` are those that earlier runs wrote. Open it with `open_journal`."""

    def __init__(self, path: Path, header: bytes, settings: str) -> None:
        self._path, self._header = path, header
        self._head = _line(_Head(JOURNAL_VERSION, settings))
        self._list = path.with_name(f"{path.name}.progress")
        self._next = path.with_name(f"{path.name}.progress.next")
        self.rows: list[Row] = []
        if path.exists():
            self._resume()
        else:
            self._replace([], iter(()))

    def _refusal(self, why: str) -> InputError:
        return InputError(f"{self._path} {why}, and is not written over: give another --output")

    def _whole_rows(self, listing: Path) -> list[Row] | None:
        """None unless the file holds just the listed rows, of which the last may be cut short."""
        with listing.open("rb") as lines, self._path.open("rb") as file:
            if lines.readline() != self._head:
                raise self._refusal("is from a run with other options, columns or models")
            decode = msgspec.json.Decoder(Row).decode
            try:
                rows = [decode(line) for line in lines if line.endswith(b"\n")]
            except ValueError:
                return None
            if file.read(len(self._header)) != self._header:
                return None
            left = self._path.stat().st_size - len(self._header)
            for row in rows:
                if row is rows[-1] and left < row.length:
                    return rows[:-1]
                if not 0 <= row.length <= left or zlib.crc32(file.read(row.length)) != row.crc:
                    return None
                left -= row.length
            return None if left else rows

    def _resume(self) -> None:
        listings = [path for path in (self._list, self._next) if path.exists()]
        if not listings:
            raise self._refusal(f"exists without its {self._list.name}")
        for listing in reversed(listings):
            if (rows := self._whole_rows(listing)) is not None:
                self.rows = rows
                os.truncate(self._path, len(self._header) + sum(row.length for row in rows))
                os.truncate(listing, len(self._head) + sum(len(_line(row)) for row in rows))
                listing.replace(self._list)
                self._next.unlink(missing_ok=True)
                return
        raise self._refusal("has been changed since it was written")

    def _replace(self, rows: list[Row], contents: Iterator[bytes]) -> None:
        """At every moment, one of the two lists describes the file."""
        with write_atomically(self._next) as file:
            file.writelines([self._head, *map(_line, rows)])
        with write_atomically(self._path) as file:
            file.write(self._header)
            file.writelines(contents)
        self._next.replace(self._list)
        self.rows = rows

    def drop(self, keys: Container[str]) -> None:
        def contents() -> Iterator[bytes]:
            with self._path.open("rb") as file:
                file.seek(len(self._header))
                for row in self.rows:
                    data = file.read(row.length)
                    if row.key not in keys:
                        yield data

        if len(kept := [row for row in self.rows if row.key not in keys]) < len(self.rows):
            self._replace(kept, contents())

    def add(self, key: str, stamp: str, outcome: str, data: bytes) -> None:
        row = Row(key, stamp, outcome, len(data), zlib.crc32(data))
        for path, content in ((self._list, _line(row)), (self._path, data)):
            with path.open("r+b", buffering=0) as file:
                _append(file, content)


@contextmanager
def open_journal(path: Path, header: bytes, settings: str) -> Iterator[Journal]:
    """Starts the file with `header`, or resumes it if it was started with the same `settings`."""
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_name(f".{path.name}.lock"), blocking=False))
            journal = Journal(path, header, settings)
        except Timeout as error:
            raise InputError(f"another run is writing {path}") from error
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        yield journal
