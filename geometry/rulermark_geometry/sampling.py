"""Grey strips cut from a colour photo along a path, touching only the pixels that they need."""

import math

import numpy as np

from .arrays import Bytes, Floats, Picture
from .jit import kernel


@kernel
def _grey(image: Bytes, x: int, y: int) -> float:
    return float(0.299 * image[y, x, 0] + 0.587 * image[y, x, 1] + 0.114 * image[y, x, 2])


@kernel
def _sample(
    image: Bytes, centres: Floats, along: Floats, across: Floats, rows: int, taps: tuple[int, int]
) -> Picture:
    height, width = image.shape[:2]
    strip = np.empty((rows, len(centres)), np.float32)
    for column in range(len(centres)):
        for row in range(rows):
            total = 0.0
            for j in range(taps[1]):
                v = row - rows / 2 + (j + 0.5) / taps[1]
                for i in range(taps[0]):
                    u = (i + 0.5) / taps[0] - 0.5
                    x = centres[column, 0] + u * along[column, 0] + v * across[column, 0]
                    y = centres[column, 1] + u * along[column, 1] + v * across[column, 1]
                    if not (0 <= x < width - 1 and 0 <= y < height - 1):
                        total = np.nan
                        continue
                    left, top = int(x), int(y)
                    fx, fy = x - left, y - top
                    a, b = _grey(image, left, top), _grey(image, left + 1, top)
                    c, d = _grey(image, left, top + 1), _grey(image, left + 1, top + 1)
                    total += (a + fx * (b - a)) * (1 - fy) + (c + fx * (d - c)) * fy
            strip[row, column] = total / (taps[0] * taps[1])
    return strip


def sample_strip(
    image: Bytes, centres_px: Floats, along_px: Floats, across_px: Floats, rows: int
) -> Picture:
    """Cut a (rows, N) grey strip from an RGB image. Samples outside the image are NaN.

    Column i is centred on `centres_px[i]`. `along_px` and `across_px`, (2,) or (N, 2), are the
    steps from one column and one row to the next. Long steps are averaged, against aliasing.
    """
    centres, along, across = (
        np.array(a, np.float64, order="C")
        for a in np.broadcast_arrays(centres_px, along_px, across_px)
    )
    taps = (
        min(6, math.ceil(math.hypot(*along[0]) / 1.4)),
        min(2, math.ceil(math.hypot(*across[0]) / 2.5)),
    )
    frozen = np.ascontiguousarray(image).view()
    frozen.flags.writeable = False  # one compiled kernel then serves read-only input too
    return _sample(frozen, centres, along, across, rows, taps)
