"""Strips cut from a grey photo along a path, touching only the pixels that they need."""

import math

import numpy as np

from .arrays import Bytes, Floats, Picture
from .jit import kernel

_BITS = 16  # of a pixel's fraction: whole numbers step and round faster than floats


@kernel
def _nearest(pixels: Bytes, width: int, x: int, y: int) -> int:
    # Unsigned, so that Numba need not allow for a negative index.
    return int(pixels[np.uint64((y >> _BITS) * width + (x >> _BITS))])


@kernel
def _between(pixels: Bytes, width: int, x: int, y: int) -> int:
    one, fx, fy = 1 << _BITS, x & ((1 << _BITS) - 1), y & ((1 << _BITS) - 1)
    a, b = _nearest(pixels, width, x, y), _nearest(pixels, width, x + one, y)
    c, d = _nearest(pixels, width, x, y + one), _nearest(pixels, width, x + one, y + one)
    return (a * one + fx * (b - a)) * (one - fy) + (c * one + fx * (d - c)) * fy


@kernel
def _sample(
    image: Bytes, centres: Floats, along: Floats, across: Floats, rows: int, taps: tuple[int, int]
) -> Picture:
    (height, width), pixels, one = image.shape, image.ravel(), 1 << _BITS
    strip = np.full((rows, len(centres)), np.nan, np.float32)
    coarse = taps[0] > 2  # the mean of many nearest pixels is as good, and quicker
    scale = 1 / (taps[0] * taps[1] * (1 if coarse else one * one))
    for column in range(len(centres)):
        ux, uy = along[column, 0] / taps[0], along[column, 1] / taps[0]
        vx, vy = across[column, 0] / taps[1], across[column, 1] / taps[1]
        x0 = centres[column, 0] - (ux * (taps[0] - 1) + vx * (rows * taps[1] - 1)) / 2
        y0 = centres[column, 1] - (uy * (taps[0] - 1) + vy * (rows * taps[1] - 1)) / 2
        if not abs(x0) + abs(y0) + (abs(ux) + abs(uy) + abs(vx) + abs(vy)) * rows < 1e12:
            continue
        x, y = round(x0 * one), round(y0 * one)
        xi, yi, xj, yj = round(ux * one), round(uy * one), round(vx * one), round(vy * one)
        # Where a sample's first tap may lie, for all of its taps to be in the photo.
        left = -min(xi, 0) * (taps[0] - 1) - min(xj, 0) * (taps[1] - 1)
        top = -min(yi, 0) * (taps[0] - 1) - min(yj, 0) * (taps[1] - 1)
        right = (width - 1) * one - max(xi, 0) * (taps[0] - 1) - max(xj, 0) * (taps[1] - 1)
        bottom = (height - 1) * one - max(yi, 0) * (taps[0] - 1) - max(yj, 0) * (taps[1] - 1)
        dx, dy, first, last = taps[1] * xj, taps[1] * yj, rows, 0
        for row in range(rows):
            if left <= x + row * dx < right and top <= y + row * dy < bottom:
                first, last = min(first, row), row + 1
        if first == rows:
            continue
        totals = np.zeros(last - first, np.int64)
        for tap in range(taps[0] * taps[1]):
            i, j = tap % taps[0], tap // taps[0]
            tx, ty = x + first * dx + i * xi + j * xj, y + first * dy + i * yi + j * yj
            if coarse:
                tx, ty = tx + one // 2, ty + one // 2
                for row in range(len(totals)):
                    totals[row] += _nearest(pixels, width, tx + row * dx, ty + row * dy)
            else:
                for row in range(len(totals)):
                    totals[row] += _between(pixels, width, tx + row * dx, ty + row * dy)
        for row, total in enumerate(totals):
            strip[first + row, column] = total * scale
    return strip


def sample_strip(
    grey: Bytes, centres_px: Floats, along_px: Floats, across_px: Floats, rows: int
) -> Picture:
    """Cut a (rows, N) strip from a grey image. Samples outside the image are NaN.

    Column i is centred on `centres_px[i]`. `along_px` and `across_px`, (2,) or (N, 2), are the
    steps from one column and one row to the next. Long steps are averaged, against aliasing.
    """
    if grey.ndim != 2 or grey.dtype != np.uint8:
        raise ValueError(f"need an (H, W) uint8 image, not {grey.shape} {grey.dtype}")
    centres, along, across = paths = np.empty((3, len(centres_px), 2))
    paths[0], paths[1], paths[2] = centres_px, along_px, across_px
    taps = (
        min(5, max(1, round(math.hypot(*along[0]) / 1.05))),
        min(2, math.ceil(math.hypot(*across[0]) / 2.5)),
    )
    frozen = np.ascontiguousarray(grey).view()
    frozen.flags.writeable = False  # one compiled kernel then serves read-only input too
    return _sample(frozen, centres, along, across, rows, taps)
