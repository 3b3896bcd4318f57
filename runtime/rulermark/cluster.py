"""A Dask cluster as an executor. Needs the `dask` extra."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import distributed
from distributed.comm.addressing import get_address_host_port

from .errors import InputError
from .release import release
from .workers import in_worker

P = ParamSpec("P")
T = TypeVar("T")
_CONNECT_S = 20


class Cluster(Executor):
    """`count` is how many threads its workers had at the start."""

    def __init__(self, client: Any) -> None:
        self.count = sum(client.nthreads().values())
        self._client = client
        self._executor = client.get_executor(pure=False)  # or a retry would get the first answer

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if self._client.status != "running":
            raise BrokenExecutor("the scheduler is gone")
        return cast(Future[T], self._executor.submit(in_worker, partial(fn, *args, **kwargs)))


def _state(photo: Path, models: Path | None) -> tuple[str, bool]:
    return release(models), photo.exists()


def _check_workers(client: Any, photo: Path, models: Path | None) -> None:
    """Workers that differ from us would fill the results with errors, or with other numbers."""
    own_release, exists = _state(photo, models)
    try:
        states = client.run(_state, photo, models)
    except Exception as error:
        raise InputError(f"the cluster's workers cannot run rulermark: {error!r}") from error
    for worker, (its_release, sees) in states.items():
        if its_release != own_release:
            raise InputError(f"worker {worker} has another release of rulermark, or other models")
        if exists and not sees:
            raise InputError(f"worker {worker} cannot see {photo}: it needs the same paths")


@contextmanager
def connect(address: str, photo: Path, models: Path | None) -> Iterator[Cluster]:
    """Raises InputError unless the workers there are like us, and can see `photo`."""
    for name in ("distributed", "distributed.client"):  # a lost scheduler gets our one line
        logging.getLogger(name).setLevel(logging.CRITICAL)
    open_client: Any = distributed.Client
    try:
        get_address_host_port(address)  # a client that fails on this would hang at exit
        client = open_client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_S)
        except TimeoutError as error:
            raise InputError(f"the scheduler at {address} has no workers") from error
        _check_workers(client, photo, models)
        yield Cluster(client)
