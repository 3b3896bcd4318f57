"""The photos under review: their readings, and the work saved on them."""

import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Self

from ...errors import InputError
from ...files import read_bytes, write_atomically
from ...folders import find_photos
from ...photo import load_photo
from ...reader import Reader
from ...record import MAX_RECORD_BYTES, Record
from .store import Store, private_folder, short_hash
from .tiles import Pyramid
from .wording import urgency

MAX_PHOTOS = 5000
_UNREAD = 100  # an urgency after all others
Stamp = tuple[int, int]


class Conflict(Exception):
    """The photo or the work on it has changed since the page loaded it."""


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot open the file: {error.strerror}") from error
    return status.st_mtime_ns, status.st_size


@dataclass(frozen=True)
class Work:
    record: Record
    revision: str  # changes whenever the photo or the saved file does
    saved_at: Path | None = None


@dataclass(eq=False)
class Item:
    path: Path
    root: Path  # no link may lead out of it
    dropped: bool
    work: Work | None = None
    error: str | None = None
    urgency: int = _UNREAD  # set once, so that the list holds still while a person goes down it
    hashed: tuple[Stamp, str] | None = None
    lock: threading.RLock = field(default_factory=threading.RLock)

    @cached_property
    def name(self) -> str:
        return self.path.relative_to(self.root).as_posix()

    @cached_property
    def key(self) -> str:
        """The page names a photo by this, and never by a path."""
        return short_hash(os.fsencode(self.path))

    @property
    def inside(self) -> bool:
        return Path(os.path.realpath(self.path)).is_relative_to(self.root)


class Album:
    """A folder's photos and those dropped on its page. While entered, it reads ahead."""

    def __init__(self, reader: Reader, folder: Path | None, home: Path) -> None:
        if folder and not folder.is_dir():
            raise InputError(f"{folder} is not a folder")
        self.reader, self.folder = reader, folder and folder.resolve()
        self._store = Store(home / "work")
        # Kept by folder, so that one patient's photos do not turn up among another's.
        self._drops = home.resolve() / "dropped" / short_hash(os.fsencode(self.folder or ""))
        self._items: dict[str, Item] = {}
        self._decoded = lru_cache(2)(lambda path, _: Pyramid(load_photo(path)))
        self._adding, self._closing = threading.Lock(), threading.Event()
        self._ahead = threading.Thread(target=self._read_ahead, daemon=True)
        if self.folder:
            for path in find_photos([self.folder]):
                self._list(Item(path, self.folder, dropped=False))
        for path in sorted(self._drops.glob("[!.]*")):
            self._list(Item(path, self._drops, dropped=True))

    def __enter__(self) -> Self:
        self._ahead.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._ahead.join()

    def _list(self, item: Item) -> Item:
        if len(self._items) >= MAX_PHOTOS:
            raise InputError(
                f"the page takes {MAX_PHOTOS} photos: open a subfolder, or use `rulermark measure`"
            )
        return self._items.setdefault(item.key, item) if item.inside else item

    def _read_ahead(self) -> None:
        for item in self.items():
            if self._closing.is_set():
                return
            with suppress(Exception):  # the item keeps it, and one photo must not stop the rest
                self.work(item, ahead=True)

    def items(self) -> list[Item]:
        """The doubtful first, then the sure, then those decided in an earlier sitting."""
        return sorted(self._items.values(), key=lambda item: item.urgency)

    def get(self, key: str) -> Item | None:
        return self._items.get(key)

    def pyramid(self, item: Item) -> Pyramid:
        """The pixels of the photo that `work` last described."""
        with item.lock:
            stamp = self._photo_stamp(item)
            if not item.hashed or item.hashed[0] != stamp:
                raise Conflict("the photo has changed since it was opened")
            return self._decoded(item.path, stamp)

    @staticmethod
    def _photo_stamp(item: Item) -> Stamp:
        if not item.inside:
            raise InputError("it is a link to a file outside the folder")
        return _stamp(item.path)

    def work(self, item: Item, ahead: bool = False) -> Work:
        """What was saved, or else a new reading. Reading `ahead` spares the pixels in use."""
        with item.lock:
            try:
                item.work, item.error = self._current(item, ahead), None
            except Exception as error:
                item.work, item.error, item.urgency = None, str(error) or repr(error), 0
                raise
            if item.urgency == _UNREAD:
                item.urgency = urgency(item.work.record)
            return item.work

    def _current(self, item: Item, ahead: bool) -> Work:
        stamp, photo = self._photo_stamp(item), None
        if not item.hashed or item.hashed[0] != stamp:
            photo = load_photo(item.path) if ahead else self._decoded(item.path, stamp).photo
            item.hashed = stamp, photo.sha256()
        sha256 = item.hashed[1]
        saved_at = self._store.find(item.path, sha256)
        # By content: on a memory card, two saves may have one time and one size.
        saved = read_bytes(saved_at, MAX_RECORD_BYTES) if saved_at else b""
        revision = short_hash(sha256.encode() + saved)
        if item.work and item.work.revision == revision:
            return item.work
        if saved_at is None:
            reading = self.reader.read(photo or self.pyramid(item).photo)
            return Work(Record(reading, "", sha256, self.reader.model_hashes), revision)
        try:
            record = Record.load(saved_at)
            if record.photo_sha256 != sha256:
                raise InputError("it belongs to another photo")
        except InputError as error:
            raise InputError(f"to start again, move {saved_at} away: {error}") from error
        return Work(record, revision, saved_at)

    def change(self, item: Item, revision: str, edit: Callable[[Record], Record]) -> Work:
        """Save an edit of the work that the page last saw. Raises Conflict if there is newer."""
        with item.lock:
            work = self.work(item)
            if work.revision != revision:
                raise Conflict("the photo or its work was changed in another window or program")
            self._store.save(item.path, edit(work.record))
            return self.work(item)

    def add(self, name: str, data: bytes) -> Item:
        """Keep a copy of a dropped photo, since a browser does not tell where it came from."""
        with self._adding:
            path = self._free_path(name, data)
            item = self._list(Item(path, self._drops, dropped=True))
            if not path.exists():
                try:
                    self._keep(path, data)
                    self.work(item)
                except InputError:
                    self.remove(item)
                    raise
            self.work(item)
        return item

    def _keep(self, path: Path, data: bytes) -> None:
        try:
            private_folder(self._drops)
            with write_atomically(path) as file:
                file.write(data)
        except OSError as error:
            raise InputError(f"cannot write to {self._drops}: {error.strerror}") from error

    def _free_path(self, name: str, data: bytes) -> Path:
        safe = re.sub(r"[^\w .,()+=-]", "_", PureWindowsPath(name).name[-50:]).strip(". ")
        given = Path(safe or "photo")
        for number in count(1):
            path = self._drops / f"{given.stem}{f' ({number})' * (number > 1)}{given.suffix}"
            if not path.exists() or path.read_bytes() == data:
                break
        return path

    def remove(self, item: Item) -> None:
        """Delete the copy of a dropped photo, and the work on it."""
        if not item.dropped:
            raise InputError("only the copy of a dropped photo can be removed")
        with item.lock:
            if item.work and item.work.saved_at:
                item.work.saved_at.unlink(missing_ok=True)
            if item.path.exists():
                item.path.unlink()
            self._items.pop(item.key, None)
