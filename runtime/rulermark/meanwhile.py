"""Does a second job on a spare core."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def meanwhile(job: Callable[[], T], other: Callable[[], object]) -> T:
    """Run `job` in a thread while `other` runs in this one, and return what `job` gives.

    An executor would refuse work once the host's main thread has ended.
    """
    result: Future[T] = Future()

    def work() -> None:
        try:
            result.set_result(job())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=work, name="rulermark").start()
    other()
    return result.result()
