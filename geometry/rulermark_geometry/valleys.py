"""The valleys of a grey profile, to a fraction of a sample."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints
from .jit import kernel

_ONE = np.uint64(1)  # unsigned, so that Numba need not allow for a negative index


@kernel
def _swings(profile: Floats, min_depth: float) -> tuple[Ints, Floats]:
    """The bottoms between a fall and a rise of `min_depth`, and the lower wall of each.

    Ripples cost no branch this way. A wall is the highest value passed before the profile falls
    below the bottom, so each bottom waits on a stack for a lower one, or for a gap.
    """
    size, most = np.uint64(len(profile)), len(profile) // 2 + 1
    indices, greys = np.empty((2, most), np.int64), np.empty((3, most))
    bottoms, stack, walls, lows, tops = indices[0], indices[1], greys[0], greys[1], greys[2]
    index, count, last = np.uint64(0), 0, -1
    while index < size:
        top = -np.inf
        while index < size and profile[index] > top - min_depth:
            top = max(top, profile[index])
            index += _ONE
        low, bottom = np.inf, index
        while index < size and profile[index] < low + min_depth:
            bottom = index if profile[index] < low else bottom
            low = min(low, profile[index])
            index += _ONE
        if index == size or not np.isfinite(profile[index] + low):
            index, low = index + _ONE, -np.inf
        while last >= 0 and lows[last] > low:
            walls[stack[last]] = min(walls[stack[last]], top)
            top = max(top, tops[last])
            last -= 1
        if low > -np.inf:
            level = last >= 0 and lows[last] == low
            bottoms[count], walls[count] = bottom, max(top, walls[stack[last]]) if level else top
            last += 1
            stack[last], lows[last], tops[last] = count, low, top
            count += 1
    return bottoms[:count], walls[:count]


@kernel
def _highest(profile: Floats, first: int, last: int) -> float:
    top = -np.inf
    for index in range(max(first, 0), min(last + 1, len(profile))):
        top = profile[index] if profile[index] > top else top
    return top


@kernel
def _valleys(profile: Floats, min_depth: float, reach: int) -> tuple[Floats, Floats]:
    bottoms, depths = _swings(profile, min_depth)
    places, count = np.empty(len(bottoms)), 0
    for index, bottom in enumerate(bottoms):
        wall, low = depths[index], profile[bottom]
        if reach < len(profile):
            end = bottom
            while end + 1 < len(profile) and profile[end + 1] == low:
                end += 1
            middle = (bottom + end) // 2
            wall = min(wall, _highest(profile, middle - reach, middle))
            wall = min(wall, _highest(profile, middle, middle + reach))
        level = (low + wall) / 2
        if wall - low >= min_depth and wall >= level > low:
            left = right = np.uint64(bottom)
            while profile[left] < level:
                left -= _ONE
            while profile[right] < level:
                right += _ONE
            inward = (profile[left] - level) / (profile[left] - profile[left + _ONE])
            inward -= (profile[right] - level) / (profile[right] - profile[right - _ONE])
            places[count], depths[count] = (left + right + inward) / 2, wall - low
            count += 1
    return places[:count], depths[:count]


def find_valleys(
    profile: ArrayLike, min_depth: float = 30, reach: int | None = None
) -> tuple[Floats, Floats]:
    """The places and depths of the valleys of a 1-D profile. NaN marks a gap.

    A valley's depth is taken below the lower of its two walls, sought within `reach` samples.
    Its place is the middle of its width at half depth, which holds for flat-bottomed ticks too.
    Equal bottoms with no rise of `min_depth` between them are one valley. The default depth is
    the paper's.

    >>> find_valleys([200, 200, 100, 100, 200, 190, 200])
    (array([2.5]), array([100.]))
    """
    values = np.array(profile, np.float64)
    if values.ndim != 1:
        raise ValueError(f"a profile has one dimension, got shape {values.shape}")
    least = float(min_depth) if min_depth > 1e-9 else 1e-9
    return _valleys(values, least, len(values) if reach is None else reach)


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
