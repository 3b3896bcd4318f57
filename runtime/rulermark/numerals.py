"""Reads what is printed beside a row: its run of numerals, and its unit legend."""

from dataclasses import dataclass, field, replace

import numpy as np

from rulermark_geometry.arrays import Bytes, Floats
from rulermark_geometry.sampling import sample_strip

from .kinds import BODILESS_KINDS, INCH_KINDS, RowKind
from .networks import Networks
from .preprocess import DIGIT_MULTIPLE_PX, DIGIT_PX_PER_STEP
from .refine import Row
from .results import Numeral
from .runs import find_run
from .symbols import Detection, detect_symbols

_DIGIT_FLOOR = 0.25
_LEGEND_FLOOR = 0.5
# In steps from the row: (behind the ticks' roots, towards their tips and beyond).
_REACH = {RowKind.METRIC: (2, 14), RowKind.EIGHTHS: (2, 9), RowKind.TENTHS: (2, 9)}
_REACH_BOTH_WAYS = (13, 14)
_LOOKS = ((1, False), (1, True), (0.6, False))  # (zoom, closely)
_MAX_STEPS = 130


@dataclass(frozen=True, eq=False)
class Print:
    """Numerals in an even run along a row, and the legends by it."""

    numerals: tuple[Numeral, ...] = ()
    places: tuple[float, ...] = ()  # of each numeral's tick, in major steps
    stride: float | None = None  # their rise over one major step; negative when they fall
    starts_again: bool = False  # after 9, with no full number between
    legends: dict[str, float] = field(default_factory=dict)  # the belief in each
    at_each_tick: str | None = None  # the legend that every major tick has, as in 1cm 2cm 3cm


def _legends(words: list[Detection], places: Floats) -> Print:
    """The units that are printed. A weak find yields to a much stronger one."""
    beliefs, at_each_tick = {}, None
    for unit in sorted({word.symbol for word in words}):
        scores = np.array([word.score * (word.symbol == unit) for word in words])
        beliefs[unit] = scores.max()
        gaps = np.diff(np.sort(places[scores > 0.8 * _LEGEND_FLOOR]))
        if np.count_nonzero(np.abs(gaps - 1) < 0.15) >= 2:
            beliefs[unit], at_each_tick = 1, unit
    floor = max(_LEGEND_FLOOR, 0.65 * max(beliefs.values(), default=0))
    legends = {unit: belief for unit, belief in beliefs.items() if belief > floor}
    return Print(legends=legends, at_each_tick=at_each_tick)


def _read_at(networks: Networks, rgb: Bytes, row: Row, zoom: float, closely: bool) -> Print:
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
    found = detect_symbols(networks, strip, closely)

    def places_of(boxes: Floats) -> Floats:
        columns = boxes.reshape(-1, 4)[:, ::2].mean(axis=1)
        return row.place.inverse(np.interp(columns, np.arange(len(s_px)), s_px))

    words = [item for item in found if not item.symbol.isdigit()]
    printed = _legends(words, places_of(np.array([item.box for item in words])))
    digits = [item for item in found if item.symbol.isdigit() and item.score > _DIGIT_FLOOR]
    if (run := find_run(digits, places_of)) is None:
        return printed
    x, y = run.boxes[:, [0, 2, 2, 0]], run.boxes[:, [1, 1, 3, 3]]
    columns = np.clip(np.rint(x), 0, len(s_px) - 1).astype(int)
    boxes_px = tops_px[columns] + across_px[columns] * y[..., None]
    numerals = map(Numeral, run.values, boxes_px, marks.track.points(row.place(run.ticks)))
    return replace(
        printed,
        numerals=tuple(numerals),
        places=tuple(run.ticks.tolist()),
        stride=run.stride,
        starts_again=run.starts_again,
    )


def read_print(networks: Networks, rgb: Bytes, row: Row) -> Print:
    """Until a run is read, it looks again: closer for small print, then wider for large."""
    best = Print()
    for zoom, closely in _LOOKS:
        printed = _read_at(networks, rgb, row, zoom, closely)
        longer = max(best, printed, key=lambda item: len(item.numerals))
        at_each_tick = best.at_each_tick or printed.at_each_tick
        again = best.starts_again or printed.starts_again
        legends = best.legends or printed.legends
        best = replace(longer, starts_again=again, legends=legends, at_each_tick=at_each_tick)
        needs_legend = row.marks.kind in (*INCH_KINDS, RowKind.SPARSE) and not best.legends
        # Single digits may yet turn out to start again, so more of those are wanted.
        most = 3 if any(numeral.value > 9 for numeral in best.numerals) else 6
        enough = len(best.numerals) >= np.clip(0.55 * np.ptp(row.ticks.values_mm), 3, most)
        if (enough and not needs_legend) or row.marks.kind in BODILESS_KINDS:
            break
    return best
