"""Work that is put off until its result is wanted, or done beforehand on a spare core."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Generic, TypeVar

T = TypeVar("T")


class Later(Generic[T]):
    """Call it for the result of `job`, which is worked out once."""

    def __init__(self, job: Callable[[], T]) -> None:
        self._job, self._turn = cache(job), threading.Lock()

    def __call__(self) -> T:
        with self._turn:
            return self._job()

    def start(self) -> None:
        """In a thread: an executor would refuse work once the host's main thread has ended."""
        threading.Thread(target=self._try, name="rulermark").start()

    def _try(self) -> None:
        with suppress(Exception):  # the caller meets it again, where it can be handled
            self()
