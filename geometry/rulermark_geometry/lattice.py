"""Counts ticks: gives each its place in an even row, though some are missing and some are false."""

import numpy as np

from .arrays import Floats
from .jit import kernel

_TOLERANCE = 0.2  # of a pitch


@kernel
def _grow(
    places: Floats, counts: Floats, seed: int, way: int, pitch: float, max_gap: int, memory: int
) -> None:
    """Count on from `seed`, letting the pitch drift."""
    chain = [seed]
    while True:
        last, oldest = chain[-1], chain[max(0, len(chain) - 1 - memory)]
        if abs(counts[last] - counts[oldest]) >= min(2, memory):
            pitch = (places[last] - places[oldest]) / (counts[last] - counts[oldest])
        # A pitch is good for a gap of about twice the stretch that it was taken from.
        reach = min(max_gap, max(2, 2 * abs(counts[last] - counts[oldest])))
        best, best_steps, best_miss = -1, 0, 0.0
        index = last + way
        while 0 <= index < len(places):
            distance = abs(places[index] - places[last]) / pitch
            steps = round(distance)
            # Passing over several marks in a row means that the pitch is wrong, not the marks.
            if steps > reach or abs(index - last) > 3 or (best >= 0 and steps > best_steps):
                break
            miss = abs(distance - steps)
            if steps >= 1 and miss < _TOLERANCE and (best < 0 or miss < best_miss):
                best, best_steps, best_miss = index, steps, miss
            index += way
        if best < 0:
            return
        counts[best] = counts[last] + way * best_steps
        chain.append(best)


@kernel
def _count(places: Floats, max_gap: int, memory: int) -> Floats:
    best, best_score = np.full(len(places), np.nan), 0.0
    for seed in range(len(places) - 1):
        pitch = places[seed + 1] - places[seed]
        if pitch <= 0 or best[seed + 1] - best[seed] == 1:
            continue
        counts = np.full(len(places), np.nan)
        counts[seed] = 0
        _grow(places, counts, seed, 1, pitch, max_gap, memory)
        for ahead in range(seed, len(places)):
            if 1 <= counts[ahead] <= memory:  # one step may be off
                pitch = (places[ahead] - places[seed]) / counts[ahead]
        _grow(places, counts, seed, -1, pitch, max_gap, memory)
        # Only unbroken steps score, so that half the true pitch cannot win.
        score, last = 0.0, np.nan
        for count in counts:
            if np.isfinite(count):
                score, last = score + (count - last == 1) + 0.1 * np.isfinite(last), count
        if score > best_score + 1e-6:
            best, best_score = counts, score
    return best


def count_ticks(places: Floats, max_gap: int = 4, memory: int = 4) -> Floats:
    """Whole numbers for sorted places along a row, from 0; NaN for those that fit no count.

    The pitch may drift: it is taken from the last `memory` steps. Up to `max_gap - 1` ticks may be
    missing in a run.

    >>> count_ticks(np.array([10.0, 20, 30, 34, 50, 60])).tolist()
    [0.0, 1.0, 2.0, nan, 4.0, 5.0]
    """
    counts = _count(np.array(places, np.float64), max_gap, memory)
    return counts - np.nanmin(counts) if np.isfinite(counts).any() else counts
