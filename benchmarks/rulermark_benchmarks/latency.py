"""The time of a warm read and of each stage, beside one plain decode."""

import platform
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from os import cpu_count
from sys import modules
from threading import current_thread, main_thread
from time import perf_counter
from typing import Any
from unittest.mock import patch

import cpuinfo
import cv2
import numpy as np

from rulermark import Reader, assess, frames, reader, sighting
from rulermark.later import Later
from rulermark_export.render.scene import Assets
from rulermark_export.render.suites import shoot
from rulermark_export.tables import Table, quantile

from .timing import in_turns, time_ms

STAGES = {
    "decode": (reader, "load_photo"),
    "locate": (frames, "view_photo"),
    "marks": (sighting, "read_marks"),
    "valleys": (sighting, "refine"),
    "outline": (assess, "fine_outline"),
    "digits": (Later, "__call__"),  # the wait for them: with two threads they start earlier
    "pose": (assess, "fit_plane"),
}
_MOST_RENDERED_MP = 12
_NOISE = 3  # grey levels, which give an enlarged photo a camera's file size


def rendered_photo(assets: Assets, suite: str, seed: int, megapixels: float) -> bytes:
    width_px, rendered_px = (
        round((min(mp, megapixels) * 1e6 * 4 / 3) ** 0.5 / 8) * 8
        for mp in (megapixels, _MOST_RENDERED_MP)
    )
    shot = shoot(suite, 0, assets, seed, (rendered_px, rendered_px * 3 // 4))
    if width_px == rendered_px:
        return shot.jpeg(50)
    bgr = cv2.resize(shot.scene.image[..., ::-1], (width_px, width_px * 3 // 4))
    bgr = cv2.add(bgr, np.random.default_rng(seed).integers(0, 2 * _NOISE, bgr.shape, np.uint8))
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def rendered_photos(assets: Assets, seed: int, megapixels: Sequence[float]) -> dict[str, bytes]:
    photos = {f"{mp:g} MP": rendered_photo(assets, "tapes", seed, mp) for mp in megapixels}
    if 12 in megapixels:
        photos["12 MP, no ruler"] = rendered_photo(assets, "no-ruler", seed, 12)
    return photos


def _stages_ms(read: Callable[[], object], repeats: int) -> dict[str, Sequence[float]]:
    spent_ms: dict[str, list[float]] = defaultdict(lambda: [0.0] * repeats)

    def staged_ms() -> float:
        return sum(spent_ms[name][repeat] for name in STAGES)

    def timed(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            if current_thread() is not main_thread():
                return function(*arguments)
            start_s, inner_ms = perf_counter(), staged_ms()
            try:
                return function(*arguments)
            finally:
                inner_ms = staged_ms() - inner_ms
                spent_ms[name][repeat] += (perf_counter() - start_s) * 1000 - inner_ms

        return run

    with ExitStack() as stack:
        for name, (owner, attribute) in STAGES.items():
            stack.enter_context(patch.object(owner, attribute, timed(name, vars(owner)[attribute])))
        for repeat in range(repeats):
            spent_ms["other"][repeat] = time_ms(read) - staged_ms()
    return {name: spent_ms[name] for name in (*STAGES, "other")}


def machine_table(instance: Reader) -> Table:
    row: dict[str, object] = {
        "processor": cpuinfo.get_cpu_info().get("brand_raw") or platform.machine(),
        "cores": cpu_count(),
        "system": platform.system(),
        "provider": instance.provider,
        "python": platform.python_version(),
    }
    row |= {name: version(name) for name in ("rulermark", "numpy", "numba")}
    return [row | {"opencv": cv2.__version__, "onnxruntime": modules["onnxruntime"].__version__}]


def warm_tables(instance: Reader, photos: dict[str, bytes], repeats: int) -> dict[str, Table]:
    warm: Table = []
    stages: Table = []
    for name, data in photos.items():
        read = partial(instance.read, data)
        decode = partial(cv2.imdecode, np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        decodes_ms, reads_ms = in_turns(repeats, decode, read)
        warm.append(
            {
                "photo": name,
                "MB": round(len(data) / 1e6, 1),
                "status": str(read().status),
                "imdecode ms": quantile(decodes_ms, 0.5, 1),
                "read ms": quantile(reads_ms, 0.5, 1),
                "p95 ms": quantile(reads_ms, 0.95, 1),
                "ratio": round(float(np.median(reads_ms) / np.median(decodes_ms)), 2),
            }
        )
        spent_ms = _stages_ms(read, repeats)
        for label, share in (("p50", 0.5), ("p95", 0.95)):
            figures = {stage: quantile(times_ms, share, 1) for stage, times_ms in spent_ms.items()}
            stages.append({"photo": name, "ms at": label, **figures})
    return {"Warm, from encoded bytes": warm, "Warm, by stage": stages}
