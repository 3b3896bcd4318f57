"""Worker processes that outlive a crash, and keep out of each other's way."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from typing import Any, ParamSpec, TypeVar

from .terminal import quieten

P = ParamSpec("P")
T = TypeVar("T")


class WorkerDied(RuntimeError):
    """The process that ran a task ended before it answered."""


def usable_cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


@cache
def _prepare() -> None:
    quieten()
    import cv2
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    from .compiling import take_turns_compiling

    cv2.setNumThreads(1)
    threadpool_limits(1)
    take_turns_compiling()


def in_worker(work: Callable[[], T]) -> T:
    """Runs `work` in a process that is ours to set up: one thread for OpenCV and for BLAS."""
    _prepare()
    return work()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or each worker starts a thread for every core
    threading.Thread(target=_end_with_parent, daemon=True).start()


class Workers(ThreadPoolExecutor):
    """An executor of `count` processes, by default one for each core.

    A process that dies fails only its own task, with WorkerDied, and is replaced. For that, each
    is a pool of one, with a thread that waits on it.
    """

    def __init__(self, count: int | None = None) -> None:
        self.count = count or usable_cores()
        super().__init__(self.count)
        self._pools: dict[int, ProcessPoolExecutor] = {}

    def _run(self, work: Callable[[], T]) -> T:
        if (thread := threading.get_ident()) not in self._pools:
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)
            self._pools[thread] = pool
            try:
                pool.submit(_prepare).result()
            except Exception as error:
                self._pools.pop(thread).shutdown()
                raise BrokenExecutor(f"a worker could not start: {error}") from error
        try:
            return self._pools[thread].submit(work).result()
        except BrokenExecutor as error:
            self._pools.pop(thread).shutdown()
            raise WorkerDied from error

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        work: Callable[[], Any] = partial(fn, *args, **kwargs)
        return super().submit(self._run, work)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        for pool in list(self._pools.values()) if wait else ():  # else tasks may still need them
            pool.shutdown()
