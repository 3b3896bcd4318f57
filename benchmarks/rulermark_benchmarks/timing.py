"""Timing by the wall clock."""

import time
from collections.abc import Callable

import numpy as np

from rulermark_geometry.arrays import Floats

Work = Callable[[], object]


def time_ms(work: Work) -> float:
    start_s = time.perf_counter()
    work()
    return (time.perf_counter() - start_s) * 1000


def in_turns(repeats: int, *works: Work) -> Floats:
    """(works, repeats) in ms, after a round to warm up. In turns, a busy moment falls on all."""
    return np.array([[time_ms(work) for work in works] for _ in range(1 + repeats)][1:]).T
