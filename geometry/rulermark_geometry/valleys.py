"""The valleys of a grey profile, to a fraction of a sample."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints
from .jit import kernel


@kernel
def _wall(profile: Floats, start: int, way: int, reach: int) -> float:
    """The highest value passed before the profile falls below where it started."""
    top = profile[start]
    for distance in range(1, reach + 1):
        index = start + way * distance
        if not (0 <= index < len(profile) and profile[index] >= profile[start]):
            break
        top = max(top, profile[index])
    return float(top)


@kernel
def _crossing(profile: Floats, index: int, way: int, level: float) -> float:
    while profile[index + way] < level:
        index += way
    return float(index + way * (level - profile[index]) / (profile[index + way] - profile[index]))


@kernel
def _valleys(profile: Floats, min_depth: float, reach: int) -> tuple[Floats, Floats]:
    places, depths = np.empty(len(profile) // 2), np.empty(len(profile) // 2)
    count = 0
    for first in range(1, len(profile) - 1):
        if not profile[first] < profile[first - 1]:
            continue
        last = first
        while last < len(profile) - 2 and profile[last + 1] == profile[first]:
            last += 1
        if not profile[last + 1] > profile[first]:
            continue
        bottom = (first + last) // 2
        depth = min(_wall(profile, bottom, -1, reach), _wall(profile, bottom, 1, reach))
        depth -= profile[bottom]
        level = profile[bottom] + depth / 2
        if depth >= min_depth and level > profile[bottom]:
            left, right = (
                _crossing(profile, bottom, -1, level),
                _crossing(profile, bottom, 1, level),
            )
            places[count], depths[count] = (left + right) / 2, depth
            count += 1
    return places[:count], depths[:count]


def find_valleys(
    profile: ArrayLike, min_depth: float = 30, reach: int | None = None
) -> tuple[Floats, Floats]:
    """The places and depths of the valleys of a 1-D profile. NaN marks a gap.

    A valley's depth is taken below the lower of its two walls, sought within `reach` samples.
    Its place is the middle of its width at half depth, which holds for flat-bottomed ticks too.
    The default depth is the paper's.

    >>> find_valleys([200, 200, 100, 100, 200, 190, 200])
    (array([2.5]), array([100.]))
    """
    values = np.array(profile, np.float64)
    if values.ndim != 1:
        raise ValueError(f"a profile has one dimension, got shape {values.shape}")
    return _valleys(values, float(min_depth), len(values) if reach is None else reach)


def tick_valleys(profile: Floats, pitch: float, light_ticks: bool = False) -> tuple[Floats, Floats]:
    """The places of ticks about `pitch` samples apart, and their strengths from 0 to 1.

    Each is judged beside its neighbours, not by a fixed depth, so light may be uneven.
    """
    places, depths = find_valleys(-profile if light_ticks else profile, 0.5, round(pitch * 0.6) + 1)
    bounds = (np.searchsorted(places, places + way * 2.6 * pitch) for way in (-1, 1))
    strengths = depths / _local_depths(depths, *bounds)
    return places[strengths > 0.3], np.minimum(strengths[strengths > 0.3], 1)


@kernel
def _local_depths(depths: Floats, firsts: Ints, ends: Ints) -> Floats:
    """The third greatest depth near each valley: one hair or edge does not hide the ticks."""
    local = np.empty(len(depths))
    for index in range(len(depths)):
        top = second = third = 0.0
        for near in range(firsts[index], ends[index]):
            depth = depths[near]
            top, second, third = (
                max(top, depth),
                max(second, min(top, depth)),
                max(third, min(second, depth)),
            )
        local[index] = third or second or top
    return local
