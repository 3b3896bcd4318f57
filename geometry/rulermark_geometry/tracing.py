"""Follows each tick across a strip, to find where it ends and how it leans."""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Picture
from .jit import kernel


class Traces(NamedTuple):
    """One value for each tick, in samples of the strip; NaN where it could not be followed."""

    roots: Floats  # the row at which it starts
    tips: Floats  # the row at which it ends
    slopes: Floats  # columns for each row
    spreads: Floats  # the sum of squared row distances behind each slope: its weight


@kernel
def _at(line: Picture, x: float) -> float:
    if not 0 <= x < len(line) - 1:
        return np.nan
    left = int(x)
    return float(line[left] + (x - left) * (line[left + 1] - line[left]))


@kernel
def _cross_section(line: Picture, x: float, flank: float) -> tuple[float, float]:
    """How dark a line is near x beside its darker flank, and where that darkness is centred."""
    left, right = _at(line, x - flank), _at(line, x + flank)
    if not np.isfinite(left + right):
        return 0.0, x
    mass, moment, deepest = 1e-9, 0.0, 0.0
    for step in range(-4, 5):
        offset = step * flank / 5
        value = _at(line, x + offset)
        dark = max(left + (right - left) * (step + 5) / 10 - value, 0.0)
        mass, moment = mass + dark**2, moment + dark**2 * offset
        if abs(step) <= 2:
            deepest = max(deepest, min(left, right) - value)
    return deepest, x + moment / mass


@kernel
def _trace(strip: Picture, columns: Floats, middle: int, flank: float) -> Floats:
    rows = len(strip)
    traces = np.full((4, len(columns)), np.nan)
    darks, centres = np.empty(rows), np.empty(rows)
    for tick, column in enumerate(columns):
        for way in (-1, 1):
            x = column
            for row in range(middle, rows if way > 0 else -1, way):
                darks[row], centres[row] = _cross_section(strip[row], x, flank)
                x += 0.4 * (centres[row] - x) * (darks[row] > 0.4 * darks[middle])
        level = 0.45 * np.median(darks[middle - 2 : middle + 3])
        if level <= 0:
            continue
        for end, way in enumerate((-1, 1)):
            row = middle
            # One faint row is passed over, as where another line crosses the tick.
            while 1 < row < rows - 2 and max(darks[row + way], darks[row + 2 * way]) > level:
                row += way
            fall = darks[row] - darks[row + way]
            part = (darks[row] - level) / fall if fall > 0 else 0.0
            traces[end, tick] = row + way * min(max(part, 0.0), 1.0)
        first, last = int(traces[0, tick] + 2.5), int(traces[1, tick] - 0.5)
        if last - first >= 2:
            offsets = np.arange(first, last + 1) - (first + last) / 2
            traces[3, tick] = np.sum(offsets**2)
            traces[2, tick] = np.sum(offsets * centres[first : last + 1]) / traces[3, tick]
    return traces


def trace_ticks(strip: Picture, columns: Floats, middle: int, flank: float) -> Traces:
    """Follow dark ticks that cross row `middle` at `columns`, with clear ground `flank` away."""
    picture = np.array(strip, np.float32, order="C")
    return Traces(*_trace(picture, np.array(columns, np.float64), middle, float(flank)))
