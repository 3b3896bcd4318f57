"""Reads what is printed beside a row: its run of numerals, and its unit legend."""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from rulermark_geometry.arrays import Floats, quantile

from .guesses import glance, look_again
from .kinds import BODILESS_KINDS, INCH_KINDS, INCH_MM, RowKind
from .networks import Networks
from .photo import Photo
from .preprocess import DIGIT_PX_PER_STEP
from .print_strip import PrintStrip, cut_print
from .refine import Row
from .results import Numeral
from .runs import find_run
from .symbols import Detection, name_symbols
from .views import View

_DIGIT_FLOOR = 0.25
_FAINT_LEGEND, _LEGEND_FLOOR, _SURE_LEGEND = 0.12, 0.5, 0.75
_WIDER, _FINER = 0.6, 2
_WORTH_A_LOOK = 0.015  # of belief in inches
_TALLEST_INCH_NUMERAL_MM, _FURTHEST_LEGEND_MM = 7, 22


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

    def surely(self, *units: str, floor: float = _SURE_LEGEND) -> bool:
        """Whether a legend names one of these, and is not faint."""
        return any(self.legends.get(unit, 0) >= floor for unit in units)

    @property
    def unlike_inches(self) -> bool:
        """In tens, past a yard, or in print too large for an inch between numerals."""
        values = [numeral.value for numeral in self.numerals]
        if self.stride in (10, -10) and all(value % 10 == 0 for value in values):
            return True
        large = (self.height or 0) * INCH_MM > _TALLEST_INCH_NUMERAL_MM
        # A tick beside a numeral can pass for a leading 1.
        return len(values) >= 3 and (large or min(value % 100 for value in values) > 40)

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


def _own_words(strip: PrintStrip, words: list[Detection]) -> list[Detection]:
    """Less the far edge's legend, beside a row that may be in millimetres or tenths of an inch."""
    marks = strip.row.marks
    if marks.kind != RowKind.METRIC or all(word.symbol != "inch" for word in words):
        return words
    corners_px = strip.corners_px(np.array([word.box for word in words]))
    depths_px = np.abs(marks.track.locate(corners_px.reshape(-1, 2))[1]).reshape(-1, 4).min(axis=1)
    inch = np.array([word.symbol == "inch" for word in words])
    in_reach = depths_px / strip.row.major_px * INCH_MM <= _FURTHEST_LEGEND_MM
    sure = np.array([word.score >= _SURE_LEGEND for word in words])
    nearer = depths_px < depths_px[inch & in_reach & sure].min(initial=np.inf)
    return list(compress(words, np.where(inch, in_reach, nearer)))


def _read(strip: PrintStrip, found: list[Detection]) -> Print:
    words = _own_words(strip, [item for item in found if not item.symbol.isdigit()])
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


def read_print(networks: Networks, photo: Photo, view: View, row: Row) -> Print:
    """The usual look; a finer one if the unit is in doubt; a wider one until a run is read."""

    def look(zoom: float) -> Print:
        strip = cut_print(photo, view, row, zoom)
        guesses = glance(networks, strip.picture)
        # A run checks its own numerals, but nothing checks a legend.
        words = guesses.legends & (guesses.scores > _FAINT_LEGEND)
        guesses = look_again(networks, strip.picture, guesses, words)
        if _enough(printed := _read(strip, name_symbols(guesses)), row):
            return printed
        guesses = look_again(networks, strip.picture, guesses, ~guesses.legends)
        return _joined(_read(strip, name_symbols(guesses)), printed)

    printed = look(1)
    if _unit_in_doubt(printed, row):
        finer = look(_FINER)
        printed = replace(_joined(printed, finer), legends=finer.legends or printed.legends)
    return printed if _enough(printed, row) else _joined(printed, look(_WIDER))
