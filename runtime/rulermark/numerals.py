"""Reads what is printed beside a row: its run of numerals, and its unit legend."""

from dataclasses import dataclass, replace

import numpy as np

from rulermark_geometry.arrays import Bytes, Floats
from rulermark_geometry.sampling import sample_strip

from .kinds import BODILESS_KINDS, INCH_KINDS, RowKind
from .networks import Networks
from .preprocess import DIGIT_MULTIPLE_PX, DIGIT_PX_PER_STEP
from .refine import Row
from .results import Numeral
from .symbols import Detection, detect_symbols

_DIGIT_FLOOR = 0.25
_LEGEND_FLOOR = 0.4
# In steps from the row: (behind the ticks' roots, towards their tips and beyond).
_REACH = {RowKind.METRIC: (2, 11.5), RowKind.EIGHTHS: (2, 9), RowKind.TENTHS: (2, 9)}
_REACH_BOTH_WAYS = (13, 14)
_ZOOMS = (1, 0.6, 1.5)
_MAX_STEPS = 170
_STRIDES = (1, 10, 2, 5, 20, 50, 100, 0.5)  # how numerals may rise over one major step


@dataclass(frozen=True, eq=False)
class Print:
    """Numerals in an even run along a row, and the legends by it."""

    numerals: tuple[Numeral, ...] = ()
    places: tuple[float, ...] = ()  # of each numeral's tick, in major steps
    stride: float | None = None  # their rise over one major step; negative when they fall
    starts_again: bool = False  # after 9, with no full number between
    legends: frozenset[str] = frozenset()
    at_each_tick: str | None = None  # the legend that every major tick has, as in 1cm 2cm 3cm


@dataclass(frozen=True, eq=False)
class _Number:
    value: int
    box: Floats
    score: float
    orientation: int


def _join(digits: list[Detection]) -> list[_Number]:
    """Join digits that stand side by side in their direction of reading."""
    numbers: list[_Number] = []
    for orientation in sorted({digit.orientation for digit in digits}):
        axis = orientation % 2
        way = (1 if orientation % 4 < 2 else -1) * (-1 if orientation >= 4 else 1)
        groups: list[list[Detection]] = []
        line = (digit for digit in digits if digit.orientation == orientation)
        for digit in sorted(line, key=lambda digit: way * digit.centre[axis]):
            height = digit.size[1 - axis]
            for group in groups:
                apart = np.abs(digit.centre - group[-1].centre)
                gap = apart[axis] - (digit.size[axis] + group[-1].size[axis]) / 2
                same_size = 0.7 < group[-1].size[1 - axis] / height < 1.4
                if same_size and gap < 0.5 * height and apart[1 - axis] < 0.35 * height:
                    group.append(digit)
                    break
            else:
                groups.append([digit])
        for group in groups:
            boxes = np.array([digit.box for digit in group])
            box = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
            value = int("".join(digit.symbol for digit in group))
            if len(group) <= 4:
                numbers.append(_Number(value, box, min(d.score for d in group), orientation))
    return numbers


def _run(numbers: list[_Number], places: Floats) -> tuple[list[int], Floats, float]:
    """The longest even run: its members, every number's tick, and the stride (0 for none)."""
    values = np.array([number.value for number in numbers], float)
    boxes = np.array([number.box for number in numbers])
    middles, heights = boxes[:, [1, 3]].mean(axis=1), boxes[:, 3] - boxes[:, 1]
    best: tuple[list[int], Floats, float] = [], places, 0
    for seed in range(min(len(numbers), 30)):
        # Numerals may stand beside their ticks, but all by about the same amount.
        steps = np.rint(places - places[seed])
        lined = np.abs(places - places[seed] - steps) < 0.22
        lined &= np.abs(middles - middles[seed]) < 0.7 * np.maximum(heights, heights[seed])
        for stride in (sign * size for size in _STRIDES for sign in (1, -1)):
            fits = np.flatnonzero(lined & (values - values[seed] == stride * steps))
            # The paper's rule: each number keeps only its best box.
            members = fits[np.unique(values[fits], return_index=True)[1]].tolist()
            if len(members) > len(best[0]):
                first = round(np.median((places - steps)[members]))
                best = members, first + steps, stride
    return best


def _starts_again(numbers: list[_Number], ticks: Floats, members: list[int], stride: float) -> bool:
    """Whether single digits count in tenths, as on a rule in hundredths of an inch.

    A tape measure also drops the tens, but prints each full ten: 8, 9, 90, 1.
    """
    seed = numbers[members[0]]
    if abs(stride) != 1 or max(numbers[member].value for member in members) > 9:
        return False
    counts = seed.value + stride * (ticks - ticks[members[0]])
    values = np.array([number.value for number in numbers])
    again = (values == counts % 10) & (values != counts) & (values > 0)
    tens = (counts % 10 == 0) & (values >= 10) & (values % 10 == 0)
    return bool(len(set(counts[again])) >= 2 and not tens.any())


def _legends(words: list[Detection], places: Floats) -> Print:
    """The units that are printed. A weak find yields to a much stronger one."""
    beliefs, at_each_tick = {}, None
    for unit in sorted({word.symbol for word in words}):
        scores = np.array([word.score * (word.symbol == unit) for word in words])
        beliefs[unit] = scores.max()
        gaps = np.diff(np.sort(places[scores > _DIGIT_FLOOR]))
        if np.count_nonzero(np.abs(gaps - 1) < 0.15) >= 2:
            beliefs[unit], at_each_tick = 1, unit
    floor = max(_LEGEND_FLOOR, 0.65 * max(beliefs.values(), default=0))
    legends = frozenset(unit for unit, belief in beliefs.items() if belief > floor)
    return Print(legends=legends, at_each_tick=at_each_tick)


def _read_at(networks: Networks, rgb: Bytes, row: Row, zoom: float) -> Print:
    marks, step_px = row.marks, row.marks.track.step_px / zoom
    pitch_px = step_px / DIGIT_PX_PER_STEP
    behind, ahead = (
        steps * DIGIT_PX_PER_STEP for steps in _REACH.get(marks.kind, _REACH_BOTH_WAYS)
    )
    rows = int(np.ceil((behind + ahead) / DIGIT_MULTIPLE_PX)) * DIGIT_MULTIPLE_PX
    start_px, end_px = np.add(marks.track.span_px, (-8 * step_px, 8 * step_px))
    s_px = replace(marks.track, span_px=(start_px, end_px)).columns(pitch_px, DIGIT_MULTIPLE_PX)
    half = int(_MAX_STEPS * DIGIT_PX_PER_STEP / DIGIT_MULTIPLE_PX) * DIGIT_MULTIPLE_PX // 2
    if len(s_px) > 2 * half:  # legends stand at the ends, so a long rule gives up its middle
        s_px = np.concatenate([s_px[:half], s_px[-half:]])
    across_px = marks.tick_vectors(s_px) / np.abs(marks.tick(s_px))[:, None] * pitch_px
    tops_px = marks.track.points(s_px) - across_px * behind
    along_px = marks.track.direction * pitch_px
    strip = sample_strip(rgb, tops_px + across_px * (rows - 1) / 2, along_px, across_px, rows)
    found = detect_symbols(networks, strip)

    def places_of(boxes: list[Floats]) -> Floats:
        columns = [box[::2].mean() for box in boxes]
        return row.place.inverse(np.interp(columns, np.arange(len(s_px)), s_px))

    words = [item for item in found if not item.symbol.isdigit()]
    printed = _legends(words, places_of([item.box for item in words]))
    numbers = _join([item for item in found if item.symbol.isdigit() and item.score > _DIGIT_FLOOR])
    if len(numbers) < 2:
        return printed
    numbers.sort(key=lambda number: -number.score)
    members, ticks, stride = _run(numbers, places_of([number.box for number in numbers]))
    # Two numerals can agree by chance, so they count only in the likeliest strides. One of those
    # is a half, which shows that half millimetres were taken for whole ones.
    pair = len(members) == 2 and abs(stride) in (1, 10, 0.5) and np.ptp(ticks[members]) <= 2
    if len(members) < 3 and not pair:
        return printed

    def numeral(member: int) -> Numeral:
        x, y = numbers[member].box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2).T
        column = np.clip(np.rint(x), 0, len(s_px) - 1).astype(int)
        tick_px = marks.track.points(row.place(ticks[[member]]))[0]
        return Numeral(
            numbers[member].value, tops_px[column] + across_px[column] * y[:, None], tick_px
        )

    return replace(
        printed,
        numerals=tuple(numeral(member) for member in members),
        places=tuple(ticks[members].tolist()),
        stride=stride,
        starts_again=_starts_again(numbers, ticks, members, stride),
    )


def read_print(networks: Networks, rgb: Bytes, row: Row) -> Print:
    """Until a run is read, the strip is cut again: wider for large print, then closer for small."""
    best = Print()
    for zoom in _ZOOMS:
        printed = _read_at(networks, rgb, row, zoom)
        longer = max(best, printed, key=lambda item: len(item.numerals))
        at_each_tick = best.at_each_tick or printed.at_each_tick
        best = replace(longer, legends=best.legends or printed.legends, at_each_tick=at_each_tick)
        needs_legend = row.marks.kind in (*INCH_KINDS, RowKind.SPARSE) and not best.legends
        if (best.numerals and not needs_legend) or row.marks.kind in BODILESS_KINDS:
            break
    return best
