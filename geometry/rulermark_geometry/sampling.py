"""Grey strips cut from a colour photo along a path, touching only the pixels that they need."""

import math

import numpy as np

from .arrays import Bytes, Floats, Picture
from .jit import kernel

_ONE, _TWO = np.uint64(1), np.uint64(2)


@kernel
def _grey(pixels: Bytes, index: int) -> float:
    at = np.uint64(3 * index)  # unsigned, so that Numba need not allow for a negative index
    return float(77 * pixels[at] + 150 * pixels[at + _ONE] + 29 * pixels[at + _TWO]) / 256


@kernel
def _sample(
    image: Bytes, centres: Floats, along: Floats, across: Floats, rows: int, taps: tuple[int, int]
) -> Picture:
    (height, width), pixels = image.shape[:2], image.ravel()
    strip = np.empty((rows, len(centres)), np.float32)
    for column in range(len(centres)):
        x0, y0 = centres[column, 0], centres[column, 1]
        ux, uy, vx, vy = along[column, 0], along[column, 1], across[column, 0], across[column, 1]
        for row in range(rows):
            total = 0.0
            for j in range(taps[1]):
                v = row - rows / 2 + (j + 0.5) / taps[1]
                for i in range(taps[0]):
                    u = (i + 0.5) / taps[0] - 0.5
                    x, y = x0 + u * ux + v * vx, y0 + u * uy + v * vy
                    if not (0 <= x < width - 1 and 0 <= y < height - 1):
                        total = np.nan
                        continue
                    if taps[0] > 2:  # the mean of many nearest pixels is as good, and quicker
                        total += _grey(pixels, int(y + 0.5) * width + int(x + 0.5))
                        continue
                    left, top = int(x), int(y)
                    fx, fy = x - left, y - top
                    at = top * width + left
                    a, b = _grey(pixels, at), _grey(pixels, at + 1)
                    c, d = _grey(pixels, at + width), _grey(pixels, at + width + 1)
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
    if image.shape[2:] != (3,) or image.dtype != np.uint8:
        raise ValueError(f"need an (H, W, 3) uint8 image, not {image.shape} {image.dtype}")
    centres, along, across = (
        np.array(a, np.float64, order="C")
        for a in np.broadcast_arrays(centres_px, along_px, across_px)
    )
    taps = (
        min(5, max(1, round(math.hypot(*along[0]) / 1.05))),
        min(2, math.ceil(math.hypot(*across[0]) / 2.5)),
    )
    frozen = np.ascontiguousarray(image).view()
    frozen.flags.writeable = False  # one compiled kernel then serves read-only input too
    return _sample(frozen, centres, along, across, rows, taps)
