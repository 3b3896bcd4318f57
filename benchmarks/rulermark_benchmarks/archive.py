"""Throughput and memory of `rulermark measure --output` on a large folder."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from rulermark_export.render.scene import Assets
from rulermark_export.render.suites import shoot
from rulermark_export.tables import Table

_DISTINCT = 50
_PER_FOLDER = 500
_SAMPLE_S = 0.25


def _fill(folder: Path, assets: Assets, count: int, seed: int) -> None:
    """Links to a few rendered photos, of which one in five has no ruler."""
    for index in range(count):
        path = folder / f"{index // _PER_FOLDER:04}" / f"{index % _PER_FOLDER:03}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if index < _DISTINCT:
            shot = shoot("no-ruler" if index % 5 == 4 else "tapes", index, assets, seed)
            path.write_bytes(shot.jpeg(shot.focal_35mm))
            continue
        first = folder / "0000" / f"{index % _DISTINCT:03}.jpg"
        try:
            os.link(first, path)
        except OSError:  # the file system has no links, or allows few to one file
            shutil.copyfile(first, path)


def _memory_mb(process: psutil.Process) -> float:
    total_bytes = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            total_bytes += member.memory_info().rss
    return total_bytes / 1e6


def _run(photos: Path, output: Path, workers: int) -> tuple[float, list[tuple[int, float]]]:
    """The seconds from start to exit, and samples of the photos done and the memory in MB."""
    command = [sys.executable, "-m", "rulermark", "measure", str(photos), "--output", str(output)]
    command += ["--workers", str(workers), "--line", "100,100,200,180"]
    samples, done, offset = [], 0, 0
    with tempfile.TemporaryFile() as log:
        start_s = time.perf_counter()
        with subprocess.Popen(command, stderr=log) as child:
            process = psutil.Process(child.pid)
            while True:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_SAMPLE_S)
                    break
                with suppress(FileNotFoundError), output.open("rb") as rows:
                    rows.seek(offset)
                    done, offset = done + rows.read().count(b"\n"), rows.tell()
                samples.append((done, _memory_mb(process)))
        seconds = time.perf_counter() - start_s
        if child.returncode:
            log.seek(0)
            raise RuntimeError(f"measure failed: {log.read().decode(errors='replace')}")
    return seconds, samples


def batch_table(photos: dict[str, bytes], count: int) -> Table:
    """What one more photo costs two workers, from a run of `count` and one of twice that."""
    table: Table = []
    for name, data in photos.items():
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "photos")).mkdir()
            seconds = []
            for run in range(2):
                for index in range(count):
                    (folder / f"{run}-{index}.jpg").write_bytes(data)
                seconds.append(_run(folder, Path(scratch, f"{run}.jsonl"), 2)[0])
        each_s = (seconds[1] - seconds[0]) / count
        times = {"start ms": seconds[0] - count * each_s, "ms a photo": each_s}
        table.append({"photo": name, **{key: round(s * 1000) for key, s in times.items()}})
    return table


def archive_table(
    assets: Assets, count: int = 10_000, seed: int = 0, workers: Sequence[int] = (1, 2)
) -> Table:
    """A row for each number of one-thread workers. Memory is that of all processes together."""
    table: Table = []
    first_s = 0.0
    with tempfile.TemporaryDirectory() as folder:
        _fill(photos := Path(folder, "photos"), assets, count, seed)
        _fill(few := Path(folder, "few"), assets, min(count, 5), seed)
        _run(few, Path(folder, "few.jsonl"), 1)  # builds Numba's cache
        for number in workers:
            seconds, samples = _run(photos, output := Path(folder, f"{number}.jsonl"), number)
            first_s = first_s or seconds
            with output.open("rb") as rows:
                written = sum(1 for _ in rows)
            row: dict[str, object] = {"workers": number, "photos": written, "s": round(seconds, 1)}
            row["photos a second"] = round(written / seconds, 1)
            row["speed-up"] = round(first_s / seconds, 2)
            for low in (10, 50, 90):
                part = [mb for done, mb in samples if low <= 100 * done / count < low + 10]
                row[f"MB at {low} %"] = round(float(np.median(part))) if part else None
            table.append(row | {"peak MB": round(max((mb for _, mb in samples), default=0))})
    return table
