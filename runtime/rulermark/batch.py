"""Many photos on any executor, in order, with only a few in hand at a time."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from itertools import islice
from pathlib import Path

from .drawings import Drawings
from .errors import InputError, ModelError
from .folders import find_photos
from .jobs import Job, run_job
from .opening import ReaderOptions, Settings
from .profiles import RulerChoice, choose_profile
from .report import Json, blank_report

AHEAD_PER_WORKER = 8
_NO_PHOTOS_FAULT = (ModelError, BrokenExecutor, CancelledError)
StrPath = str | os.PathLike[str]


def _failed(future: Future[Json]) -> BaseException | None:
    if isinstance(error := future.exception(), _NO_PHOTOS_FAULT):
        raise error
    return error


def run_jobs(jobs: Iterable[Job], executor: Executor, ahead: int) -> Iterator[Json]:
    """One report for each job. At most `ahead` jobs are submitted and not yet given back."""
    submitted = ((job, executor.submit(run_job, job)) for job in jobs)
    pending = deque(islice(submitted, ahead))
    try:
        while pending:
            job, future = pending.popleft()
            if _failed(future):
                # The worker may have died of another photo, or of the memory that others took.
                wait([other for _, other in pending])
                future = executor.submit(run_job, job)
            if error := _failed(future):
                why = f"its worker died twice ({type(error).__name__})"
                yield blank_report(job.file, "error", why)
            else:
                yield future.result()
            pending.extend(islice(submitted, 1))
    finally:
        for _, future in pending:
            future.cancel()


def measure_all(
    paths: StrPath | Iterable[StrPath],
    executor: Executor,
    *,
    regions: StrPath | None = None,
    tick_mm: float | None = None,
    ruler: RulerChoice = None,
    depth_mm: float = 0,
    models: StrPath | None = None,
    device: str = "auto",
    ahead: int | None = None,
) -> Iterator[Json]:
    """The reports of `rulermark measure --json` for photos and folders, in order.

    Each photo is read on one thread of `executor`. `ahead` is how many may be submitted at once;
    by default, eight for each core here.
    """
    if ahead is not None and ahead < 1:
        raise InputError(f"ahead must be 1 or more, not {ahead}")
    named = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = find_photos([Path(path) for path in named])
    reader = ReaderOptions(Path(models).absolute() if models else None, 1, device)
    settings = Settings(reader, choose_profile(ruler, tick_mm), depth_mm=depth_mm)
    drawings = Drawings(Path(regions), files) if regions else None
    jobs = (
        Job(str(file), file.absolute(), settings, drawings.match(file) if drawings else None)
        for file in files
    )
    return run_jobs(jobs, executor, ahead or AHEAD_PER_WORKER * (os.cpu_count() or 1))
