"""Time for each stage, warm and cold, and peak memory, beside one plain decode."""

import json
import platform
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from os import cpu_count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from rulermark import Reader, assess, reader, search, sighting
from rulermark_export.render.scene import Assets
from rulermark_export.render.suites import shoot
from rulermark_geometry import min_bounding_quad

from .tables import Table, quantile

_SIZES_PX = {"0.3 MP": (640, 480), "2 MP": (1632, 1224), "12 MP": (4000, 3000)}
_STAGES = {
    "decode": (reader, "load_photo"),
    "locate": (search, "whole_view"),
    "marks": (sighting, "read_marks"),
    "valleys": (sighting, "refine"),
    "outline": (assess, "fine_outline"),
    "digits": (sighting, "read_print"),
    "pose": (assess, "fit_plane"),
}
# VmHWM, since a child's ru_maxrss starts from its parent's.
_COLD = """
import json, pathlib, re, sys, time
times = [time.perf_counter()]
from rulermark import Reader
times.append(time.perf_counter())
reader = Reader(threads=int(sys.argv[2]) or None)
times.append(time.perf_counter())
reader.read(sys.argv[1])
times.append(time.perf_counter())
for _ in range(3):
    reader.read(sys.argv[1])
status = pathlib.Path("/proc/self/status")
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) if status.exists() else None
print(json.dumps([times, peak_kb]))
"""


def _ms(work: Callable[[], object]) -> float:
    start_s = time.perf_counter()
    work()
    return (time.perf_counter() - start_s) * 1000


def rendered_photos(assets: Assets, seed: int) -> dict[str, bytes]:
    photos = {
        name: shoot("tapes", 0, assets, seed, size).jpeg(50) for name, size in _SIZES_PX.items()
    }
    return photos | {
        "12 MP, no ruler": shoot("no-ruler", 0, assets, seed, _SIZES_PX["12 MP"]).jpeg()
    }


def _stages(read: Callable[[], object], repeats: int) -> dict[str, object]:
    spent_ms: dict[str, list[float]] = defaultdict(lambda: [0.0] * repeats)

    def timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        start_s = time.perf_counter()
        try:
            return function(*arguments)
        finally:
            spent_ms[name][repeat] += (time.perf_counter() - start_s) * 1000

    with ExitStack() as stack:
        for name, (module, attribute) in _STAGES.items():
            wrapped = partial(timed, name, getattr(module, attribute))
            stack.enter_context(patch.object(module, attribute, wrapped))
        for repeat in range(repeats):
            spent_ms["all"][repeat] = _ms(read)
    spent_ms["other"] = list(
        np.subtract(spent_ms["all"], np.sum([spent_ms[n] for n in _STAGES], axis=0))
    )
    return {name: quantile(spent_ms[name], 0.5, 1) for name in (*_STAGES, "other")}


def _cold(data: bytes, threads: int | None) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "photo")).write_bytes(data)
        command = [sys.executable, "-c", _COLD, str(path), str(threads or 0)]
        times_s, peak_kb = json.loads(
            subprocess.run(command, capture_output=True, check=True).stdout
        )
    names = ("import ms", "Reader() ms", "first read ms")
    spans: dict[str, object] = {
        n: round(s * 1000) for n, s in zip(names, np.diff(times_s), strict=True)
    }
    return spans | {"peak MB": peak_kb and round(peak_kb / 1000)}


def _quad_ms(edges: int) -> float | None:
    angles = np.sort(np.random.default_rng(0).uniform(0, 2 * np.pi, edges))
    work = partial(min_bounding_quad, np.stack([300 * np.cos(angles), 80 * np.sin(angles)], axis=1))
    return quantile([_ms(work) for _ in range(50)], 0.5, 3)


def tables(photos: dict[str, bytes], repeats: int, threads: int | None) -> dict[str, Table]:
    instance = Reader(threads=threads)
    warm: Table = []
    stages: Table = []
    cold: Table = []
    for name, data in photos.items():
        read = partial(instance.read, data)
        decode = partial(cv2.imdecode, np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        status = read().status
        # In turns, so that a busy moment falls on both.
        pairs: Sequence[tuple[float, float]] = [(_ms(decode), _ms(read)) for _ in range(repeats)]
        decodes_ms, reads_ms = zip(*pairs, strict=True)
        warm.append(
            {
                "photo": name,
                "MB": round(len(data) / 1e6, 1),
                "status": str(status),
                "imdecode ms": quantile(decodes_ms, 0.5, 1),
                "read ms": quantile(reads_ms, 0.5, 1),
                "p95 ms": quantile(reads_ms, 0.95, 1),
                "ratio": round(float(np.median(reads_ms) / np.median(decodes_ms)), 2),
            }
        )
        stages.append({"photo": name} | _stages(read, repeats))
        cold.append({"photo": name} | _cold(data, threads))
    machine: dict[str, object] = {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": cpu_count(),
    }
    versions = {name: version(name) for name in ("numpy", "numba")} | {"opencv": cv2.__version__}
    return {
        "Machine": [machine | versions | {"onnxruntime": sys.modules["onnxruntime"].__version__}],
        "Warm, from encoded bytes (medians)": warm,
        "Warm, by stage (median ms)": stages,
        "A new process, with Numba's cache built": cold,
        "Bounding quadrilateral": [{"hull edges": n, "median ms": _quad_ms(n)} for n in (60, 100)],
    }
