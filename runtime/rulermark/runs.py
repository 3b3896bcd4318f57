"""Joins digits into numbers, and finds the even run of numbers along a row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulermark_geometry.arrays import Floats, Ints, quantile

from .symbols import Detection

_STRIDES = (1, 10, 2, 5, 20, 50, 100, 0.5)  # how numerals may rise over one major step
_SURE = 0.45
_SHORT_RUN_SPREAD = 0.15  # major steps
_MAX_SEEDS = 30


@dataclass(frozen=True, eq=False)
class Run:
    """Numbers in a line, each at the tick that its value says."""

    values: list[int]
    boxes: Floats
    ticks: Floats  # in major steps
    stride: float  # the rise over one major step; negative when they fall
    starts_again: bool  # after 9, with no full ten between


class _Numbers(NamedTuple):
    values: Floats
    boxes: Floats
    scores: Floats


def _numbers(digits: list[Detection], axis: int, way: int) -> _Numbers:
    """Digits that stand side by side along an axis, joined, the surest first."""
    groups: list[list[Detection]] = []
    for digit in sorted(digits, key=lambda digit: way * digit.centre[axis]):
        height = digit.height
        for group in groups:
            if abs(digit.centre[axis] - group[-1].centre[axis]) > 2 * height:
                continue
            apart = np.abs(digit.centre - group[-1].centre)
            gap = apart[axis] - (digit.size[axis] + group[-1].size[axis]) / 2
            same_size = 0.7 < group[-1].height / height < 1.4
            if same_size and gap < 0.5 * height and apart[1 - axis] < 0.35 * height:
                group.append(digit)
                break
        else:
            groups.append([digit])
    values, boxes, scores = [], [], []
    for group in sorted(groups, key=lambda group: -min(digit.score for digit in group)):
        text, corners = "".join(d.symbol for d in group), np.array([d.box for d in group])
        if len(text) <= 4 and text == str(int(text)):
            values.append(int(text))
            scores.append(min(digit.score for digit in group))
            boxes.append([*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)])
    return _Numbers(np.array(values, float), np.reshape(boxes, (-1, 4)), np.array(scores))


def _credible(scores: Floats, lined: int, stride: float, reach: float) -> bool:
    """Misread digits can agree by chance, so a short or odd run needs more to stand on.

    Even two may rise by a half, which shows that half millimetres were taken for whole ones.
    """
    usual = abs(stride) in (1, 10)
    if not (usual or scores.min() > _SURE):
        return False
    if len(scores) == 2:
        return (usual or abs(stride) == 0.5) and reach <= 2 and lined <= 3
    dense = len(scores) > 4 or len(scores) > (0.4 if usual else 0.75) * (reach + 1)
    return dense and len(scores) >= lined * (0.3 if usual else 0.7)


def _starts_again(values: Floats, ticks: Floats, members: Ints, stride: float) -> bool:
    """Whether single digits count in tenths, as on a rule in hundredths of an inch.

    A tape measure also drops the tens, but prints each full ten: 8, 9, 90, 1.
    """
    if abs(stride) != 1 or values[members].max() > 9:
        return False
    counts = values[members[0]] + stride * (ticks - ticks[members[0]])
    again = (values == counts % 10) & (values != counts) & (values > 0)
    tens = (counts % 10 == 0) & (values >= 10) & (values % 10 == 0)
    return bool(len(set(counts[again])) >= (1 if len(members) > 4 else 2) and not tens.any())


def _longest(numbers: _Numbers, places: Floats) -> Run | None:
    values, boxes, scores = numbers
    middles, heights = boxes[:, [1, 3]].mean(axis=1), boxes[:, 3] - boxes[:, 1]
    strides = np.outer(_STRIDES, (1, -1)).ravel()
    best = None
    for seed in range(min(len(values), _MAX_SEEDS)):
        if best and len(best.values) == len(values):
            break
        # Numerals may stand beside their ticks, but all by about the same amount.
        steps = np.rint(places - places[seed])
        lined = np.abs(places - places[seed] - steps) < 0.22
        lined &= np.abs(middles - middles[seed]) < 0.7 * np.maximum(heights, heights[seed])
        fits = lined & (values - values[seed] == np.outer(strides, steps))
        fits &= (values[seed] % strides == 0)[:, None]
        choice = fits.sum(axis=1).argmax()
        stride, members = float(strides[choice]), np.flatnonzero(fits[choice])
        # The paper's rule: each number keeps only its best box.
        members = members[np.unique(values[members], return_index=True)[1]]
        longer = len(members) > (len(best.values) if best else 1)
        # Three numerals of another edge, or of tenths, can fit the ticks roughly.
        even = len(members) > 3 or np.ptp((places - steps)[members]) < _SHORT_RUN_SPREAD
        if (
            longer
            and even
            and _credible(scores[members], len(set(steps[lined])), stride, np.ptp(steps[members]))
        ):
            ticks = steps + round(quantile((places - steps)[members]))
            again = _starts_again(values, ticks, members, stride)
            best = Run(
                values[members].astype(int).tolist(), boxes[members], ticks[members], stride, again
            )
    return best


def find_run(digits: list[Detection], places_of: Callable[[Floats], Floats]) -> Run | None:
    """The longest run, read either way. `places_of` gives boxes their places in major steps."""
    runs = []
    for axis in (0, 1):
        line = [digit for digit in digits if digit.orientation % 2 == axis]
        for way in (1, -1) if len(line) > 1 else ():
            numbers = _numbers(line, axis, way)
            if run := _longest(numbers, places_of(numbers.boxes)):
                runs.append(run)
            if len(numbers.values) == len(line):
                break  # single digits read the same both ways
    return max(runs, key=lambda run: len(run.values), default=None)
