"""Our parts, timed beside what they replace: the paper's networks and search, and SciPy."""

from collections.abc import Callable
from functools import partial
from itertools import chain, combinations
from pathlib import Path

import cv2
import numpy as np
from scipy.signal import find_peaks  # type: ignore[import-untyped]

from rulermark import InputError, Reader
from rulermark.networks import Networks
from rulermark.paper_networks import digit_boxes, ruler_mask
from rulermark.preprocess import paper_zoom
from rulermark_export.tables import Table
from rulermark_geometry import convex_hull, find_valleys, min_bounding_quad
from rulermark_geometry.arrays import Bytes, Floats

from .timing import Work, in_turns

_PAPER_SIDES_PX = (800, 900)


def exhaustive_quad(points: Floats, picks: np.ndarray) -> Floats:
    """The paper's search, over `picks`: every four of the hull's edges, in rising order."""
    hull = convex_hull(points)
    lines = np.cross(*(np.c_[p, np.ones(len(p))] for p in (hull, np.roll(hull, -1, axis=0))))
    angles = np.arctan2(lines[:, 1], lines[:, 0])
    lines, angles = lines[np.argsort(angles)], np.sort(angles)
    turns = np.diff(angles[picks], append=angles[picks[:, :1]] + 2 * np.pi)
    closed = picks[turns.max(axis=1) < np.pi - 1e-9]
    crossings = np.cross(lines[:, None], lines)[closed, np.roll(closed, -1, axis=1)]
    corners = crossings[..., :2] / crossings[..., 2:]
    first, second = (corners[:, i + 2] - corners[:, i] for i in (0, 1))
    return np.asarray(corners[np.abs(np.linalg.det(np.stack([first, second], 1))).argmin()])


def every_four(count: int) -> np.ndarray:
    return np.fromiter(chain.from_iterable(combinations(range(count), 4)), int).reshape(-1, 4)


def _figures(work: str, against: str, ours_ms: float, theirs_ms: float) -> dict[str, object]:
    return {
        "work": work,
        "against": against,
        "ours ms": round(float(ours_ms), 2),
        "theirs ms": round(float(theirs_ms), 2),
        "times faster": round(float(theirs_ms / ours_ms), 1),
    }


def _row(work: str, against: str, repeats: int, ours: Work, theirs: Work) -> dict[str, object]:
    return _figures(work, against, *np.median(in_turns(repeats, ours, theirs), axis=1))


def geometry_table(repeats: int) -> Table:
    rng = np.random.default_rng(0)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 60))
    points = np.stack([300 * np.cos(angles), 80 * np.sin(angles)], axis=1)
    # The list of fours is made beforehand, in the search's favour.
    quads = partial(min_bounding_quad, points), partial(exhaustive_quad, points, every_four(60))
    rows = [_row("quadrilateral, 60 edges", "exhaustive search in NumPy", repeats, *quads)]
    for ticks in (40, 150):
        shape = 100, 8 * ticks
        dark = np.cos(np.arange(shape[1]) * np.pi / 8) ** 6
        profiles = 200 - 120 * dark + rng.normal(0, 4, shape)
        ours = partial(_each, find_valleys, profiles)
        theirs = partial(_each, partial(find_peaks, prominence=30), -profiles)
        rows.append(_row(f"100 profiles, {ticks} ticks", "find_peaks", repeats, ours, theirs))
    return rows


def _each(find: Callable[[Floats], object], profiles: Floats) -> None:
    for profile in profiles:
        find(profile)


def networks_table(reader: Reader, photos: list[Bytes], folder: Path, threads: int | None) -> Table:
    """The median of whole reads, beside the two networks alone, at the paper's input sizes."""
    networks = Networks(folder, threads)
    if not {"maskrcnn", "retinanet"} <= {entry.arch for entry in networks.entries.values()}:
        raise InputError(f"{folder} must hold an exported maskrcnn and retinanet")
    rgb = photos[0]
    zooms = (paper_zoom(rgb.shape[:2], side_px) for side_px in _PAPER_SIDES_PX)
    small, large = (np.asarray(cv2.resize(rgb, None, fx=z, fy=z), np.uint8) for z in zooms)

    def theirs() -> object:
        return ruler_mask(networks, small), digit_boxes(networks, large)

    theirs_ms, *ours_ms = in_turns(5, theirs, *(partial(reader.read, rgb) for rgb in photos))
    medians_ms = float(np.median(ours_ms)), float(np.median(theirs_ms))
    return [_figures(f"{len(photos)} decoded 2 MP photos", "Mask R-CNN and RetinaNet", *medians_ms)]
