"""Decides how many millimetres a row's major step is, or refuses."""

import math

from .calibration import UnitSource
from .counting import PATTERNS
from .cues import Cues
from .decimal_inches import printed_as_metric, rule_out_inches
from .kinds import INCH_KINDS, INCH_MM, RowKind
from .profiles import Profile
from .reasons import Reason, Refusal, Veto

_LEGEND_MM = {"mm": 1.0, "cm": 10.0, "inch": INCH_MM}
_SURE = 0.8  # of the kind, with nothing printed to bear it out
_SURE_BODILESS = 0.85


def _unknown(detail: str) -> Refusal:
    return Refusal(Reason.UNIT_UNKNOWN, detail)


def _metric(cues: Cues) -> float:
    row, printed = cues.row, cues.printed
    if cues.stride not in (0, 1, 10):
        detail = f"the numerals rise by {cues.stride:g} where the ticks say 10 mm"
        raise Veto(Reason.CUES_DISAGREE, detail)
    # Ticks that are half seen, or whose fives are not longer, may be half millimetres.
    half_seen = row.agreement < 0.8 and not (row.levels == 3 and cues.stride)
    if (half_seen or row.levels == 1) and not (cues.neighbours and len(printed.numerals) >= 3):
        raise _unknown("the ticks are not clearly grouped, and too few numerals were read")
    if half_seen and min(row.marks.certainty, row.marks.presence) < _SURE:
        raise _unknown("the ticks are half seen, and may be a barcode's or some other print")
    if cues.beside_inches and (cues.counted or not row.long_ticks):
        return 10
    rule_out_inches(cues)
    comb_like = cues.body < 0.7 or row.marks.belief(RowKind.COMB) > 0.25
    if comb_like and not (cues.stride or cues.no_comb):
        raise _unknown("the ticks may be a reticle's or a clear rule's")
    # A third length rules out fiftieths of an inch; so does a legend, or short ticks with none.
    plain = not (cues.cut or row.long_ticks)
    levels = 2 if (printed.surely("mm", "cm") or plain) and row.finest == 10 else 3
    if not row.resolved:
        fives_and_tens = row.finest == 2 and row.agreement > 0.9 and row.marks.certainty > 0.95
        counted = len(printed.numerals) >= 3 and min(row.agreement, row.marks.certainty) > _SURE
        if not (fives_and_tens or counted):
            reason = Reason.TOO_SMALL if row.major_px < 35 else Reason.BLURRED
            raise Refusal(reason, "neither the finest ticks nor the numerals can be read")
    elif not cues.counted and (
        row.levels < levels or min(row.agreement, row.marks.presence) < 0.85
    ):
        raise _unknown("the ticks are not clearly grouped 1-5-10, and no numerals were read")
    return 10


def _bodiless(cues: Cues) -> None:
    if cues.body > 0.7:
        raise Veto(Reason.UNIT_UNKNOWN, "the ticks look like a reticle's, but lie on a body")
    sure = cues.row.marks.certainty > (0.7 if cues.printed.surely("mm") else _SURE_BODILESS)
    if cues.body > 0.5 or not sure or cues.says_inch:
        raise _unknown("the ticks may be a reticle's or a rule's")


def _comb(cues: Cues) -> float:
    if cues.no_comb or (len(cues.printed.numerals) >= 3 and cues.body > 0.7):
        return _metric(cues)  # the same pattern, on a body
    if len(cues.printed.numerals) >= 3:
        raise Veto(Reason.UNIT_UNKNOWN, "the comb is numbered like a clear rule in centimetres")
    _bodiless(cues)
    if cues.row.majors > 10.5:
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
    marks = cues.row.marks
    if marks.kind == RowKind.TENTHS and printed_as_metric(cues):
        return _metric(cues)  # the same pattern
    if not cues.says_inch:
        # A second look at tenths might call them millimetres, and would be no more right.
        sure = marks.belief(*INCH_KINDS) > 0.9 or marks.belief(RowKind.TENTHS) > 0.5
        refusal = Veto if sure else Refusal
        raise refusal(Reason.UNIT_UNKNOWN, "the ticks look like inches, but no legend says so")
    # Halved again and again, the pattern looks the same from half an inch as from a whole one.
    # A short run on a long row, or beside a metric legend, may be the other edge's.
    if cues.stride != 1 or cues.neighbours < max(2 + cues.says_metric, 0.3 * cues.row.majors):
        raise Veto(Reason.CUES_DISAGREE, "no run of numerals counts the inches")
    if marks.belief(*INCH_KINDS) < 0.9 or cues.row.agreement < 0.85 or cues.row.levels < 2:
        raise Veto(Reason.CUES_DISAGREE, "the ticks are not clearly grouped as inches")
    return INCH_MM


def _whole_units(cues: Cues) -> float:
    """The numerals count the ticks, and a legend names what they count."""
    clear = len(cues.printed.numerals) >= 3 or cues.row.marks.certainty > 0.95
    if cues.row.finest < 10 and cues.tiny_numerals:
        raise Veto(Reason.UNIT_UNKNOWN, "the numerals are too small for a centimetre between them")
    if cues.row.agreement < 0.7:  # with so few ticks, one false one moves the scale
        raise Refusal(Reason.CUES_DISAGREE, "too many of the valleys miss the marks")
    if cues.stride in (0, 1, 10) and clear:
        if cues.beside_inches or (
            cues.row.finest == 10 and (cues.says_metric or not cues.says_inch)
        ):
            return 10
        # No "in" counts here: a tick with a turned numeral at its tip looks too much like one.
        if cues.printed.at_each_tick == "cm" and cues.stride != 10:
            return 10
        # With nothing else to go by, a faint legend is not enough.
        unit = {1.0: "cm", 10.0: "mm"}.get(cues.stride)
        if unit and cues.printed.surely(unit) and not cues.says_inch:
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
