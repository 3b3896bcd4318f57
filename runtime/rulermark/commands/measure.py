"""`rulermark measure`."""

import argparse
import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, closing, nullcontext
from typing import Any

from ..errors import InputError
from ..extras import require
from ..jobs import Job, run_job
from ..report import PLANE_NOTE, Json
from ..study import Listed
from ..terminal import printable
from . import table
from .plan import Plan

_FEW_PHOTOS = 8  # these are read before a pool would have started


def _reports(
    options: argparse.Namespace,
    plan: Plan,
    photos: list[Listed],
    job: Callable[[Listed, int | None], Job],
) -> Generator[Json, None, None]:
    if not (photos and (options.scheduler or options.workers or len(photos) > _FEW_PHOTOS)):
        yield from (run_job(job(photo, None)) for photo in photos)
        return
    from ..batch import AHEAD_PER_WORKER, run_jobs

    executor: Any
    if options.scheduler:
        require("dask", "distributed")
        from ..cluster import connect

        sample = next((photo for photo in photos if photo.path.is_file()), photos[0])
        executor = connect(options.scheduler, sample.path.absolute(), plan.settings.reader.models)
    else:
        from ..workers import Workers

        executor = Workers(options.workers)
    with executor as pool:
        try:
            jobs = (job(photo, 1) for photo in photos)
            yield from run_jobs(jobs, pool, AHEAD_PER_WORKER * pool.count)
        except (BrokenExecutor, CancelledError) as error:
            raise InputError(f"the run stopped: {str(error) or 'the workers are gone'}") from error


class _Screen:
    """Prints reports, under a progress bar when there is a terminal to watch it on."""

    def __init__(self, options: argparse.Namespace, photos: list[Listed], done: int) -> None:
        self._json, self._table = options.json, not (options.json or options.output)
        self._bar: Any = None
        self._measured = False
        if self._table:
            names = ["file", *(photo.file for photo in photos)]
            self._width = min(60, max(len(printable(name)) for name in names))
            print(table.heading(self._width))
        if len(photos) > 1 and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=done + len(photos), initial=done, unit="photo", smoothing=0.02)

    def show(self, result: Json) -> None:
        self._measured |= bool(result["measurements"])
        failed = result["status"] == "error"
        if failed or self._json or self._table:
            with self._bar.external_write_mode() if self._bar else nullcontext():
                self._print(result)
        if self._bar:
            self._bar.update()

    def _print(self, result: Json) -> None:
        if result["status"] == "error":
            line = "rulermark: {file}: {message}".format(**result)
            print(printable(line), file=sys.stderr)
        if self._json:
            print(json.dumps(result), flush=True)
        elif self._table:
            print("\n".join(table.rows(result, self._width)), flush=True)

    def close(self) -> None:
        if self._bar:
            self._bar.close()
        if self._measured and self._table:
            print(f"\n{PLANE_NOTE}", flush=True)


def run(options: argparse.Namespace) -> int:
    plan, output, counts = Plan(options), None, Counter[str]()
    photos, stamps = plan.study.photos, deque[str]()

    def job(photo: Listed, threads: int | None) -> Job:
        if output:  # before it is read, so that a change meanwhile is noticed next time
            stamps.append(output.stamp(photo))
        return plan.job(photo, threads)

    with ExitStack() as stack:
        if options.output:
            from .output import open_output

            output = stack.enter_context(open_output(options, plan))
            photos, counts = output.todo, output.done
            if counts:
                note = f"{options.output} has {counts.total()} photos; {len(photos)} to go"
                print(printable(note), file=sys.stderr)
        screen = stack.enter_context(closing(_Screen(options, photos, counts.total())))
        reports = stack.enter_context(closing(_reports(options, plan, photos, job)))
        for photo, result in zip(photos, reports, strict=True):
            if options.manifest:
                result["manifest"] = dict(zip(plan.study.columns, photo.values, strict=True))
            if output:
                output.add(photo, stamps.popleft(), result)
            counts[table.outcome(result)] += 1
            screen.show(result)
    if counts.total() > 1 or output:
        print(table.counts(counts), file=sys.stderr)
    return int(counts["error"] > 0)
