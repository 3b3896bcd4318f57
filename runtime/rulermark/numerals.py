"""Reads what is printed beside a row: its run of numerals, and its unit legend."""

from dataclasses import dataclass, field, replace

import numpy as np

from rulermark_geometry.arrays import Floats, Picture, quantile

from .kinds import BODILESS_KINDS, INCH_KINDS, INCH_MM, RowKind
from .networks import Networks
from .photo import Photo
from .preprocess import DIGIT_MULTIPLE_PX, DIGIT_PX_PER_STEP
from .refine import Row
from .results import Numeral
from .runs import find_run
from .symbols import Detection, detect_symbols, look_closer

_DIGIT_FLOOR = 0.25
_LEGEND_FLOOR, _SURE_LEGEND = 0.5, 0.68
# In steps from the row: (behind the ticks' roots, towards their tips and beyond).
_REACH = {RowKind.METRIC: (2, 14), RowKind.EIGHTHS: (2, 9), RowKind.TENTHS: (2, 9)}
_REACH_BOTH_WAYS = (13, 14)
_WIDER, _FINER = 0.6, 2
_WORTH_A_LOOK = 0.015  # of belief in inches
_TALLEST_INCH_NUMERAL_MM, _FURTHEST_LEGEND_MM = 7, 22
_MAX_STEPS = 130


@dataclass(frozen=True, eq=False)
class Print:
    """Numerals in an even run along a row, and the legends by it."""

    numerals: tuple[Numeral, ...] = ()
    places: tuple[float, ...] = ()  # of each numeral's tick, in major steps
    stride: float | None = None  # their rise over one major step; negative when they fall
    height: float | None = None  # in major steps
    starts_again: bool = False  # after 9, with no full number between
    legends: dict[str, float] = field(default_factory=dict)  # the belief in each
    at_each_tick: str | None = None  # the legend that every major tick has, as in 1cm 2cm 3cm

    def surely(self, *units: str) -> bool:
        """Whether a legend names one of these, and is not faint."""
        return any(self.legends.get(unit, 0) >= _SURE_LEGEND for unit in units)

    @property
    def unlike_inches(self) -> bool:
        """In tens, past a yard, or in print too large for an inch between numerals."""
        values = [numeral.value for numeral in self.numerals]
        if self.stride in (10, -10) and all(value % 10 == 0 for value in values):
            return True
        large = (self.height or 0) * INCH_MM > _TALLEST_INCH_NUMERAL_MM
        return len(values) >= 3 and (large or min(values) > 40)

    @property
    def zero(self) -> float | None:
        """The place that the numerals count from."""
        return self.places[0] - self.numerals[0].value / self.stride if self.stride else None


def _legends(words: list[Detection], places: Floats) -> Print:
    """The units that are printed. A weak find yields to a much stronger one."""
    beliefs, at_each_tick = {}, None
    for unit in sorted({word.symbol for word in words}):
        scores = np.array([word.score * (word.symbol == unit) for word in words])
        beliefs[unit] = scores.max()
        gaps = np.diff(np.sort(places[scores > 0.8 * _LEGEND_FLOOR]))
        steps = np.rint(gaps)[(np.abs(gaps - np.rint(gaps)) < 0.15) & (gaps > 0.5)]
        if len(steps) >= 2 and steps.min() == 1:  # some may have been missed
            beliefs[unit], at_each_tick = 1, unit
    floor = max(_LEGEND_FLOOR, 0.65 * max(beliefs.values(), default=0))
    legends = {unit: belief for unit, belief in beliefs.items() if belief > floor}
    return Print(legends=legends, at_each_tick=at_each_tick)


@dataclass(frozen=True, eq=False)
class PrintStrip:
    """The part of a ruler that holds its numerals, with the ticks upright."""

    row: Row
    picture: Picture
    s_px: Floats  # of each column
    tops_px: Floats
    across_px: Floats

    def places(self, boxes: Floats) -> Floats:
        """In major steps, of the middles of boxes in the strip."""
        columns = boxes.reshape(-1, 4)[:, ::2].mean(axis=1)
        return self.row.place.inverse(np.interp(columns, np.arange(len(self.s_px)), self.s_px))

    def corners_px(self, boxes: Floats) -> Floats:
        x, y = boxes[:, [0, 2, 2, 0]], boxes[:, [1, 1, 3, 3]]
        columns = np.clip(np.rint(x), 0, len(self.s_px) - 1).astype(int)
        return np.asarray(self.tops_px[columns] + self.across_px[columns] * y[..., None])


def cut_print(photo: Photo, row: Row, zoom: float = 1) -> PrintStrip:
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
    centres_px, along_px = tops_px + across_px * (rows - 1) / 2, marks.track.direction * pitch_px
    picture = photo.level(pitch_px, grey=True).strip(centres_px, along_px, across_px, rows)
    return PrintStrip(row, picture, s_px, tops_px, across_px)


def _of_far_edge(strip: PrintStrip, word: Detection) -> bool:
    """An inch legend too far away to be this row's, even if its steps were tenths of an inch."""
    marks = strip.row.marks
    if word.symbol != "inch" or marks.kind != RowKind.METRIC:
        return False
    depths_px = np.abs(marks.track.locate(strip.corners_px(word.box[None])[0])[1])
    return bool(depths_px.min() / strip.row.major_px * INCH_MM > _FURTHEST_LEGEND_MM)


def _read(strip: PrintStrip, found: list[Detection]) -> Print:
    words = [item for item in found if not (item.symbol.isdigit() or _of_far_edge(strip, item))]
    printed = _legends(words, strip.places(np.array([item.box for item in words])))
    digits = [item for item in found if item.symbol.isdigit() and item.score > _DIGIT_FLOOR]
    if (run := find_run(digits, strip.places)) is None:
        return printed
    ticks_px = strip.row.marks.track.points(strip.row.place(run.ticks))
    corners_px = strip.corners_px(run.boxes)
    sides_px = np.sort(np.linalg.norm(np.diff(corners_px[:, :3], axis=1), axis=2))
    heights_px = np.where(np.greater(run.values, 9), sides_px[:, 0], sides_px[:, 1])
    return replace(
        printed,
        numerals=tuple(map(Numeral, run.values, corners_px, ticks_px)),
        height=quantile(heights_px) / strip.row.major_px,
        places=tuple(run.ticks.tolist()),
        stride=run.stride,
        starts_again=run.starts_again,
    )


def _look(networks: Networks, photo: Photo, row: Row, zoom: float) -> Print:
    strip = cut_print(photo, row, zoom)
    return _read(strip, detect_symbols(networks, strip.picture, closely=False))


def _joined(first: Print, second: Print) -> Print:
    return replace(
        max(first, second, key=lambda printed: len(printed.numerals)),
        starts_again=first.starts_again or second.starts_again,
        legends=first.legends or second.legends,
        at_each_tick=first.at_each_tick or second.at_each_tick,
    )


def _enough(printed: Print, row: Row) -> bool:
    if row.marks.kind in BODILESS_KINDS:
        return True
    if row.marks.kind in (*INCH_KINDS, RowKind.SPARSE) and not printed.legends:
        return False
    # Single digits may yet turn out to start again, so more of those are wanted.
    most = 3 if any(numeral.value > 9 for numeral in printed.numerals) else 6
    plain = row.marks.kind == RowKind.METRIC and row.levels == 3 and row.agreement > 0.9
    return len(printed.numerals) >= min(max(0.5 * row.majors, 3 - plain), most)


def _unit_in_doubt(printed: Print, row: Row) -> bool:
    """The legend of a rule in tenths is 2.54 times smaller in the strip than a metric rule's."""
    marks = row.marks
    if marks.kind != RowKind.METRIC or printed.surely("mm", "cm") or printed.unlike_inches:
        return False
    return marks.belief(*INCH_KINDS) > _WORTH_A_LOOK and marks.track.step_px > DIGIT_PX_PER_STEP


def read_print(networks: Networks, photo: Photo, row: Row) -> Print:
    """The usual look; until a run is read, a closer one for small print, then a wider one."""
    strip = cut_print(photo, row)
    found = detect_symbols(networks, strip.picture, closely=False)
    printed = _read(strip, found)
    if _unit_in_doubt(printed, row):
        finer = _look(networks, photo, row, _FINER)
        printed = replace(_joined(printed, finer), legends=finer.legends or printed.legends)
    elif not _enough(printed, row):
        closer = look_closer(networks, strip.picture, found)
        printed = printed if closer is found else _joined(printed, _read(strip, closer))
    if not _enough(printed, row):
        printed = _joined(printed, _look(networks, photo, row, _WIDER))
    return printed
