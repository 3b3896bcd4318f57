"""Decides how many millimetres a row's major step is, or refuses."""

import math
from dataclasses import dataclass

import numpy as np

from .calibration import UnitSource
from .counting import PATTERNS
from .kinds import INCH_KINDS, INCH_MM, RowKind
from .numerals import Print
from .profiles import Profile
from .reasons import Reason, Refusal, Veto
from .refine import Row

_LEGEND_MM = {"mm": 1.0, "cm": 10.0, "inch": INCH_MM}
_SURE = 0.8  # of the kind, with nothing printed to bear it out
# The most belief in inches that a row may carry: when its start may be out of the photo, and when
# it is in it.
_DOUBT_CUT, _DOUBT_WHOLE = 0.12, 0.3
_FAINT = 0.68  # the belief in a legend
_TALLEST_INCH_NUMERAL_MM, _SMALLEST_NUMERAL_MM = 7, 1.4
_SHORTEST_HUNDREDTH_STEPS = 3
_LONGEST_SHORT_TICK_MM = 5.5  # longer in proportion, and the ticks are finer than millimetres


@dataclass(frozen=True, eq=False)
class Cues:
    """All that bears on one row's unit."""

    row: Row
    printed: Print
    body: float  # the belief that it lies on a body
    cut: bool  # it runs out of the photo
    start_hidden: bool  # so may its zero, by which an inch legend would stand
    beside_inches: bool  # the ruler's other edge has a major step 2.54 times this one's

    @property
    def stride(self) -> float:
        return abs(self.printed.stride or 0)

    @property
    def neighbours(self) -> int:
        """How often two numerals of the run stand at neighbouring major ticks."""
        return int(np.count_nonzero(np.diff(np.sort(self.printed.places)) == 1))

    @property
    def numeral_height(self) -> float | None:
        """In major steps, when there are enough numerals to tell."""
        heights_px = []
        for numeral in self.printed.numerals:
            sides_px = np.linalg.norm(np.diff(numeral.box_px[:3], axis=0), axis=1)
            heights_px.append(sides_px.min() if numeral.value > 9 else sides_px.max())
        return float(np.median(heights_px)) / self.row.major_px if len(heights_px) >= 3 else None

    @property
    def numbered_unlike_inches(self) -> bool:
        """In tens, past a yard, or in print too large for an inch between numerals."""
        values = [numeral.value for numeral in self.printed.numerals]
        return (
            (self.stride == 10 and all(value % 10 == 0 for value in values))
            or (len(values) >= 3 and min(values) > 40)
            or (self.numeral_height or 0) * INCH_MM > _TALLEST_INCH_NUMERAL_MM
        )

    @property
    def says_metric(self) -> bool:
        return bool(self.printed.legends.keys() & {"mm", "cm"})

    @property
    def says_inch(self) -> bool:
        return "inch" in self.printed.legends

    @property
    def no_comb(self) -> bool:
        """A network is sure that it is a rule, and it is whole, but not ten major steps long."""
        majors = float(np.ptp(self.row.ticks.values_mm))
        sure = self.body > 0.95 or self.belief(RowKind.METRIC) > 0.97
        return sure and not self.cut and not 6 < majors < 11

    def belief(self, *kinds: RowKind) -> float:
        return float(self.row.marks.shares[list(kinds)].sum())


def _unknown(detail: str) -> Refusal:
    return Refusal(Reason.UNIT_UNKNOWN, detail)


def _rule_out_inches(cues: Cues) -> None:
    """Tenths of an inch are grouped 1-5-10 too."""
    row, printed, doubt = cues.row, cues.printed, cues.belief(*INCH_KINDS)
    # Beside a clearly metric row, a faint legend is a word misread; and if the row counts past 9,
    # any legend is the other edge's.
    past_nine = len(printed.numerals) >= 3 and max(n.value for n in printed.numerals) > 9
    faint = printed.legends.get("inch", 0) < _FAINT
    excused = (past_nine and doubt < _DOUBT_CUT) or (faint and doubt < _DOUBT_CUT / 4)
    if cues.says_inch and not (cues.says_metric or excused):
        raise Veto(Reason.CUES_DISAGREE, "the ticks look metric, but the legend says inches")
    tick_mm = abs(row.marks.tick.ys.mean()) / row.major_px * 10
    # A tape measure drops its tens too, but its ticks are shorter than hundredths can be.
    # Nine digits on a longer row, with no ten beyond them, start again too.
    values = sorted(numeral.value for numeral in printed.numerals)
    only_digits = values == [*range(1, 10)] and np.ptp(row.ticks.values_mm) > 11
    if (printed.starts_again or only_digits) and (
        tick_mm > _SHORTEST_HUNDREDTH_STEPS or doubt > _DOUBT_CUT / 2
    ):
        raise Veto(Reason.UNIT_UNKNOWN, "the numerals start again after 9, as tenths of an inch do")
    if max(printed.legends.get(unit, 0) for unit in ("mm", "cm")) >= _FAINT:
        return
    # A faint legend may be an inch legend, misread, and tiny numerals may be 2.54 times as large.
    tiny = (cues.numeral_height or 1) * 10 < _SMALLEST_NUMERAL_MM
    most_doubt = _DOUBT_CUT if cues.start_hidden or printed.legends or tiny else _DOUBT_WHOLE
    if doubt > most_doubt and not cues.numbered_unlike_inches:
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks may be tenths of an inch")
    if tick_mm > _LONGEST_SHORT_TICK_MM and not (cues.says_metric or cues.stride == 10):
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks are too long to be a millimetre apart")


def _metric(cues: Cues) -> float:
    row, printed = cues.row, cues.printed
    if cues.stride not in (0, 1, 10):
        detail = f"the numerals rise by {cues.stride:g} where the ticks say 10 mm"
        raise Veto(Reason.CUES_DISAGREE, detail)
    # Ticks that are half seen, or whose fives are not longer, may be half millimetres.
    half_seen = row.agreement < 0.8 and not (row.levels == 3 and cues.stride)
    if (half_seen or row.levels == 1) and not (cues.neighbours and len(printed.numerals) >= 3):
        raise _unknown("the ticks are not clearly grouped, and too few numerals were read")
    if cues.beside_inches:
        return 10
    _rule_out_inches(cues)
    if not (cues.stride or cues.no_comb) and (cues.body < 0.7 or cues.belief(RowKind.COMB) > 0.4):
        raise _unknown("the ticks may be a reticle's or a clear rule's")
    # A third length rules out fiftieths of an inch; so does a legend, or seeing that there is none.
    levels = 2 if (cues.says_metric or not cues.cut) and row.finest == 10 else 3
    if not row.resolved:
        fives_and_tens = row.finest == 2 and row.agreement > 0.9 and row.marks.certainty > 0.95
        counted = len(printed.numerals) >= 3 and min(row.agreement, row.marks.certainty) > _SURE
        if not (fives_and_tens or counted):
            reason = Reason.TOO_SMALL if row.major_px < 35 else Reason.BLURRED
            raise Refusal(reason, "neither the finest ticks nor the numerals can be read")
    elif not cues.stride and (row.levels < levels or min(row.agreement, row.marks.presence) < 0.85):
        raise _unknown("the ticks are not clearly grouped 1-5-10, and no numerals were read")
    return 10


def _bodiless(cues: Cues) -> None:
    if cues.body > 0.7:
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks look like a reticle's, but lie on a body")
    if cues.body > 0.5 or cues.row.marks.certainty < _SURE or cues.says_inch:
        raise _unknown("the ticks may be a reticle's or a rule's")


def _comb(cues: Cues) -> float:
    if cues.no_comb or (len(cues.printed.numerals) >= 3 and cues.body > 0.7):
        return _metric(cues)  # the same pattern, on a body
    if len(cues.printed.numerals) >= 3:
        raise Veto(Reason.UNIT_UNKNOWN, "the comb is numbered like a clear rule in centimetres")
    _bodiless(cues)
    if np.ptp(cues.row.ticks.values_mm) > 10.5:
        raise Veto(Reason.UNIT_UNKNOWN, "the comb is longer than a reticle's 10 mm")
    if cues.row.marks.certainty < 0.93 and "mm" not in cues.printed.legends:
        raise _unknown("the ticks may be a reticle's or a clear rule's")
    return 1


def _reticle(cues: Cues) -> float:
    _bodiless(cues)
    if cues.stride not in (0, 5) and len(cues.printed.numerals) >= 3:
        raise Veto(Reason.CUES_DISAGREE, "the numerals do not count the reticle's ticks")
    return 5


def _inches(cues: Cues) -> float:
    # Tenths have the metric pattern. A legend alone cannot settle it: it may be the other edge's.
    if cues.row.marks.kind == RowKind.TENTHS and cues.says_metric and cues.numbered_unlike_inches:
        return _metric(cues)
    if not cues.says_inch:
        refusal = Veto if cues.belief(*INCH_KINDS) > 0.9 else Refusal
        raise refusal(Reason.UNIT_UNKNOWN, "the ticks look like inches, but no legend says so")
    # Halved again and again, the pattern looks the same from half an inch as from a whole one.
    # A short run on a long row may be the other edge's.
    if cues.stride != 1 or cues.neighbours < max(2, 0.3 * np.ptp(cues.row.ticks.values_mm)):
        raise Veto(Reason.CUES_DISAGREE, "no run of numerals counts the inches")
    if cues.belief(*INCH_KINDS) < 0.9 or cues.row.agreement < 0.85 or cues.row.levels < 2:
        raise Veto(Reason.CUES_DISAGREE, "the ticks are not clearly grouped as inches")
    return INCH_MM


def _whole_units(cues: Cues) -> float:
    """The numerals count the ticks, and a legend names what they count."""
    clear = len(cues.printed.numerals) >= 3 or cues.row.marks.certainty > 0.95
    if cues.row.finest < 10 and (cues.numeral_height or 1) * 10 < _SMALLEST_NUMERAL_MM:
        raise Veto(Reason.UNIT_UNKNOWN, "the numerals are too small for a centimetre between them")
    if cues.stride in (0, 1, 10) and clear:
        if cues.beside_inches or (
            cues.row.finest == 10 and (cues.says_metric or not cues.says_inch)
        ):
            return 10
        # No "in" counts here: a tick with a turned numeral at its tip looks too much like one.
        legends = cues.printed.legends
        if cues.printed.at_each_tick == "cm" and cues.stride != 10:
            return 10
        if {1.0: "cm", 10.0: "mm"}.get(cues.stride) in legends and not cues.says_inch:
            return 10
    raise _unknown("the ticks are not grouped, and no legend with numerals gives their unit")


def _no_unit(_: Cues) -> float:
    raise _unknown("the ticks are all alike")


_RULES = {
    RowKind.METRIC: _metric,
    RowKind.COMB: _comb,
    RowKind.RETICLE: _reticle,
    RowKind.EIGHTHS: _inches,
    RowKind.TENTHS: _inches,
    RowKind.SPARSE: _whole_units,
    RowKind.BLOCK: _whole_units,
    RowKind.PLAIN: _no_unit,
}


def _from_profile(cues: Cues, tick_mm: float) -> float:
    row, pattern = cues.row, PATTERNS[cues.row.marks.kind]
    try:
        seen_mm = _RULES[row.marks.kind](cues)
    except Refusal:
        seen_mm = None
    # Fine ticks may show only on a stretch, or not at all, so the photo's own unit picks.
    for division in pattern.finer:
        if seen_mm and math.isclose(tick_mm * pattern.minors * division, seen_mm, rel_tol=0.01):
            return seen_mm
    if not (row.resolved or seen_mm):
        raise Refusal(Reason.BLURRED, "the finest ticks cannot be told apart, to count them")
    major_mm = tick_mm * row.finest
    # One step of the numerals must then be a unit, or a tenth of one.
    units_mm = [_LEGEND_MM[legend] for legend in cues.printed.legends] or list(_LEGEND_MM.values())
    counted = not cues.stride or any(
        math.isclose(major_mm / cues.stride * parts, unit_mm, rel_tol=0.01)
        for unit_mm in units_mm
        for parts in (1, 10)
    )
    if seen_mm or not counted:
        detail = f"the ticks are not {tick_mm:g} mm apart by the ruler's own grouping or numerals"
        raise Veto(Reason.PROFILE_MISMATCH, detail)
    return major_mm


def major_step_mm(cues: Cues, profile: Profile | None) -> tuple[float, UnitSource]:
    """Raises Refusal when the unit is unknown or the cues to it disagree."""
    if profile and profile.tick_mm:
        return _from_profile(cues, profile.tick_mm), UnitSource.PROFILE
    major_mm = _RULES[cues.row.marks.kind](cues)
    named = cues.says_inch if major_mm == INCH_MM else cues.says_metric
    return major_mm, UnitSource.LEGEND if named else UnitSource.CONVENTION
