"""Lets one process at a time compile a Numba kernel, so that the others find it in the cache."""

from pathlib import Path

from filelock import FileLock
from numba.core import event

from rulermark_geometry.arrays import as_points
from rulermark_geometry.jit import kernel


class _Turns(event.Listener):
    def __init__(self, lock: Path) -> None:
        self._lock = FileLock(lock)  # the system frees it when its holder dies

    def on_start(self, event: object) -> None:
        self._lock.acquire(poll_interval=0.01)

    def on_end(self, event: object) -> None:
        self._lock.release()


def take_turns_compiling() -> None:
    """Numba holds its compiler lock from looking in the cache to saving there. Ours follows it."""
    stats = getattr(kernel(as_points), "stats", None)  # never compiled: it only names the folder
    if stats and stats.cache_path:  # with no cache, waiting would gain nothing
        turns = _Turns(Path(stats.cache_path, "compiling.lock"))
        event.register("numba:compiler_lock", turns)  # type: ignore[no-untyped-call]
