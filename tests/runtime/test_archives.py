"""Many photos: workers, clusters, and runs that are killed."""

import csv
import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import psutil
import pytest
import threadpoolctl
from PIL import Image

from rulermark import ModelError, Workers, measure_all
from rulermark.batch import run_jobs
from rulermark.cli import main
from rulermark.drawings import Match
from rulermark.drawings.drawing import Entry
from rulermark.jobs import Job
from rulermark.opening import ReaderOptions, Settings

EXAMPLES = Path(__file__).parents[2] / "examples"
COUNT = 24


@pytest.fixture
def folder(tmp_path, reader):
    """Every fourth photo has a ruler."""
    reader.read(EXAMPLES / "tape.jpg")  # so that no child has to compile
    for number in range(COUNT):
        (path := tmp_path / "study" / str(number // 10) / f"{number:02}.jpg").parent.mkdir(
            parents=True, exist_ok=True
        )
        if number % 4:
            Image.new("RGB", (200, 150), "pink").save(path)
        else:
            shutil.copy(EXAMPLES / "tape.jpg", path)
    return tmp_path / "study"


def expected(folder):
    files = sorted(folder.rglob("*.jpg"))
    return [(str(file), "no_ruler" if int(file.stem) % 4 else "ok") for file in files]


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [(row["file"], row["status"]) for row in csv.DictReader(file)]


def until(condition):
    for _ in range(30_000):
        if condition():
            return
        time.sleep(0.004)
    pytest.fail("it never happened")


def started(out, *arguments):
    """The command, once it has written its first rows."""
    command = [sys.executable, "-m", "rulermark", "measure", *arguments, "--output", out]
    child = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
    until(lambda: child.poll() is not None or (out.exists() and len(rows(out)) >= 2))
    return child


def test_a_killed_run_leaves_no_worker_and_resumes(folder, tmp_path, capsys):
    child = started(out := tmp_path / "out.csv", folder, "--workers", "1")
    child.suspend()
    workers, call = child.children(), ["measure", str(folder), "-o", str(out)]
    with pytest.raises(SystemExit, match="2"):
        main(call)
    assert "another run" in capsys.readouterr().err
    child.kill()
    child.communicate(timeout=60)  # the pipe closes when the last worker has gone
    assert workers
    assert 2 <= len(first := rows(out)) < COUNT
    assert main([*call, "--json"]) == 0
    said = capsys.readouterr()
    assert rows(out) == expected(folder)
    assert len(said.out.splitlines()) == COUNT - len(first)
    assert said.err.split()[-7:] == ["24", "in", "all", "18", "no_ruler", "6", "ok"]


def jobs_with_a_killer(folder):
    settings = Settings(ReaderOptions(threads=1))
    jobs = [Job(file, Path(file), settings) for file, _ in expected(folder)[:4]]
    crash = Match(folder, Entry(None, partial(os._exit, 9)))
    return [*jobs[:2], Job("killer", jobs[1].path, settings, crash), *jobs[2:]]


def test_a_photo_that_kills_its_worker_costs_only_itself(folder):
    with Workers(2) as workers:
        results = list(run_jobs(jobs_with_a_killer(folder), workers, 8))
        assert workers.submit(cv2.getNumThreads).result() == 1
        pools = workers.submit(threadpoolctl.threadpool_info).result()
    assert {pool["num_threads"] for pool in pools} == {1}
    assert [r["status"] for r in results] == ["ok", "no_ruler", "error", "no_ruler", "no_ruler"]
    assert "died" in results[2]["message"]


class Watched(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(2)
        self.sizes = []

    def submit(self, work, *arguments):
        self.sizes.append(len(pickle.dumps((work, arguments))))
        return super().submit(work, *arguments)


def test_any_executor_gets_a_few_paths_at_a_time(folder, tmp_path, capsys):
    (regions := tmp_path / "regions" / "0").mkdir(parents=True)
    shutil.copy(EXAMPLES / "tape.json", regions / "00.json")
    with Watched() as executor:
        results = []
        for result in measure_all(folder, executor, regions=regions.parent, ahead=3):
            assert len(executor.sizes) - len(results) <= 3
            results.append(result)
        with pytest.raises(ModelError):
            list(measure_all([folder], executor, models=tmp_path))
    assert [(r["file"], r["status"]) for r in results] == expected(folder)
    assert max(executor.sizes) < 2000
    main(["measure", results[0]["file"], "--regions", str(regions), "--json"])
    alone = json.loads(capsys.readouterr().out)["measurements"][0]["area_mm2"]
    assert results[0]["measurements"][0]["area_mm2"] == pytest.approx(alone)
    assert alone["value"] == pytest.approx(146, rel=0.02)


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_that_loses_a_worker(folder, tmp_path):
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": str(tmp_path),
    }
    # Dask then blames every photo that the worker had been given.
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, **local
        ) as cluster,
    ):
        out = tmp_path / "out.csv"
        child = started(out, folder, "--scheduler", cluster.scheduler_address)
        child.suspend()
        assert len(rows(out)) < COUNT
        psutil.Process(cluster.workers[0].pid).kill()
        child.resume()
        said = child.communicate(timeout=120)[1]
        assert child.returncode == 0, said
    assert rows(out) == expected(folder)


COMPILE = """
import sys
from rulermark.compiling import take_turns_compiling
from rulermark_geometry import convex_hull
from numba.core import event
take_turns_compiling()
print(flush=True)
sys.stdin.read()
with event.install_recorder("numba:compile") as compiled:
    convex_hull([(0, 0), (0, 1), (1, 0), (1, 1)])
print(bool(compiled.buffer))
"""


def test_on_a_cold_cache_only_one_process_compiles(tmp_path):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options["env"] = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    children = [subprocess.Popen([sys.executable, "-c", COMPILE], **options) for _ in range(2)]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.close()
    assert sorted(child.stdout.read() for child in children) == ["False\n", "True\n"]
    assert [child.wait() for child in children] == [0, 0]


def test_one_photo_imports_nothing_for_batches_or_dicom():
    script = f"""
import sys
from rulermark.cli import main
main(["measure", {str(EXAMPLES / "tape.jpg")!r}])
print({{"rulermark.batch", "rulermark.workers", "concurrent.futures.process", "tqdm", "filelock",
    "threadpoolctl", "distributed", "pydicom", "pillow_heif", "tifffile"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")
