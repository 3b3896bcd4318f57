"""Lets one process at a time compile a Numba kernel, so that the others find it in the cache."""

import threading
from pathlib import Path

from filelock import FileLock
from numba.core import event

from rulermark_geometry.jit import cache_folder

_PATIENCE_S = 60  # the holder may be suspended; the worst of going on is to compile twice


class _Depth(threading.local):
    value = 0


class _Turns(event.Listener):
    def __init__(self, lock: Path) -> None:
        self._lock = FileLock(lock)  # the system frees it when its holder dies
        self._depth, self._waiting = _Depth(), True

    def on_start(self, event: object) -> None:
        self._depth.value += 1
        if self._depth.value == 1 and self._waiting:
            try:
                self._lock.acquire(_PATIENCE_S, poll_interval=0.01)
            except OSError:
                self._waiting = False

    def on_end(self, event: object) -> None:
        self._depth.value = max(0, self._depth.value - 1)
        if not self._depth.value:
            self._lock.release()


def take_turns_compiling() -> None:
    """Numba holds its compiler lock from looking in the cache to saving there. Ours follows it."""
    if folder := cache_folder():  # with no cache, waiting would gain nothing
        turns = _Turns(folder / "compiling.lock")
        event.register("numba:compiler_lock", turns)  # type: ignore[no-untyped-call]
