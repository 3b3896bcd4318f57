"""Which side of a ruler's quadrilateral carries the ticks."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bytes, Floats, as_points
from .jit import kernel


@kernel
def _sign_changes(grey: Bytes, line: Floats, margin: float, about_median: bool) -> int:
    count = int(np.hypot(line[1, 0] - line[0, 0], line[1, 1] - line[0, 1])) + 2
    profile = np.empty(count)
    for index in range(count):
        x, y = line[0] + (line[1] - line[0]) * index / (count - 1)
        column, row = round(x), round(y)
        profile[index] = grey[min(max(row, 0), len(grey) - 1), min(max(column, 0), len(grey.T) - 1)]
    profile -= np.median(profile) if about_median else profile.mean()
    signs = np.sign(profile[np.abs(profile) > margin])
    return int(np.sum(signs[1:] != signs[:-1]))


def nearest_side(quad_px: Floats, line_px: Floats) -> Floats:
    """The (2, 2) side of a quadrilateral whose ends are nearest to those of a (2, 2) line."""
    sides = np.stack([quad_px, np.roll(quad_px, -1, axis=0)], axis=1)
    sides = np.concatenate([sides, sides[:, ::-1]])
    return np.asarray(sides[np.linalg.norm(sides - line_px, axis=2).sum(axis=1).argmin()])


def measuring_side(
    grey: Bytes,
    quad_px: ArrayLike,
    parts: int = 10,
    margin: float = 10,
    median_px: int = 3,
    about_median: bool = False,
) -> tuple[Floats, Floats]:
    """The graduated side of a (4, 2) quadrilateral, and the line across its ticks, each (2, 2).

    Opposite sides are cut into `parts` and joined by lines. The line that crosses its own mean
    most often, by more than `margin` grey levels after a median filter, runs through the ticks.
    The numbers are the paper's. So is `about_median`, which finds nothing on a clean print: its
    median is the ground, and nothing is lighter.
    """
    quad = as_points(quad_px, 4)
    low = np.clip(quad.min(axis=0) - median_px, 0, np.subtract(grey.shape[::-1], 1)).astype(int)
    high = np.maximum(quad.max(axis=0).astype(int) + median_px, low) + 1
    crop = np.ascontiguousarray(grey[low[1] : high[1], low[0] : high[0]])
    smooth = np.asarray(cv2.medianBlur(crop, median_px), np.uint8)
    lines = [
        np.array([a + (d - a) * part / parts, b + (c - b) * part / parts])
        for a, b, c, d in (quad, np.roll(quad, 1, axis=0))
        for part in range(1, parts)
    ]
    line = max(
        lines, key=lambda line: _sign_changes(smooth, line - low, float(margin), about_median)
    )
    return nearest_side(quad, line), line
