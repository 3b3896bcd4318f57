"""Decides how many millimetres a row's major step is, or refuses."""

import math

from .calibration import UnitSource
from .kinds import INCH_KINDS, INCH_MM, RowKind
from .numerals import Print
from .profiles import Profile
from .reasons import Reason, Refusal
from .refine import PATTERNS, Row

_LEGEND_MM = {"mm": 1.0, "cm": 10.0, "inch": INCH_MM}
_SURE = 0.8  # of the kind, with nothing printed to bear it out
_LONGEST_SHORT_TICK_MM = 7  # longer in proportion, and the ticks are finer than millimetres


def _unknown(detail: str) -> Refusal:
    return Refusal(Reason.UNIT_UNKNOWN, detail)


def _metric(row: Row, printed: Print, has_body: bool, beside_inches: bool) -> None:
    """Raise if anything speaks against centimetres with millimetres between them."""
    numbered = printed.stride is not None
    if printed.stride is not None and abs(printed.stride) not in (1, 10):
        detail = f"the numerals rise by {abs(printed.stride):g} where the ticks say 10 mm"
        raise Refusal(Reason.CUES_DISAGREE, detail)
    if beside_inches:
        return
    if "inch" in printed.legends and not printed.legends & {"mm", "cm"}:
        raise Refusal(Reason.CUES_DISAGREE, "the ticks look metric, but the legend says inches")
    if printed.starts_again:
        raise _unknown("the numerals start again after 9, as in tenths of an inch")
    if not (has_body or len(printed.numerals) >= 3):
        raise _unknown("the ticks may be a reticle's or a clear rule's")
    tick_px = abs(row.marks.tick.ys.mean())
    if tick_px > _LONGEST_SHORT_TICK_MM * row.major_px / 10 and not printed.legends & {"mm", "cm"}:
        raise _unknown("the ticks are too close for their length to be millimetres")
    if row.resolved and not numbered and not (row.grouped and row.marks.certainty > _SURE):
        raise _unknown("the ticks' grouping is not clear, and no numerals were read")
    if not (row.resolved or len(printed.numerals) >= 3):
        reason = Reason.TOO_SMALL if row.major_px < 35 else Reason.BLURRED
        raise Refusal(reason, "neither the finest ticks nor the numerals can be read")


def _from_photo(
    row: Row, printed: Print, has_body: bool, beside_inches: bool
) -> tuple[float, UnitSource]:
    kind, metric_legend = row.marks.kind, bool(printed.legends & {"mm", "cm"})
    source = UnitSource.LEGEND if metric_legend else UnitSource.CONVENTION
    if kind == RowKind.METRIC:
        _metric(row, printed, has_body, beside_inches)
        return 10, source
    if kind in (RowKind.COMB, RowKind.RETICLE):
        if has_body or row.marks.certainty < _SURE or "inch" in printed.legends:
            raise _unknown("the ticks may be a reticle's or a rule's")
        if kind == RowKind.COMB:
            if len(printed.numerals) >= 3 or printed.legends == {"cm"}:
                raise _unknown("the comb is labelled like a clear rule in centimetres")
            return 1, source
        if printed.stride is not None and abs(printed.stride) != 5:
            raise Refusal(Reason.CUES_DISAGREE, "the numerals do not count the reticle's ticks")
        return 5, source
    if kind in INCH_KINDS:
        if "inch" not in printed.legends:
            raise _unknown("the ticks look like inches, but no legend says so")
        if printed.stride is not None and abs(printed.stride) not in (1, 10):
            raise Refusal(Reason.CUES_DISAGREE, "the numerals do not count inches")
        return INCH_MM, UnitSource.LEGEND
    stride = abs(printed.stride or 0)
    if kind in (RowKind.BLOCK, RowKind.SPARSE) and stride in (0, 1, 10):
        if beside_inches or (row.finest == 10 and "inch" not in printed.legends):
            return 10, source
        # Whole units only: the numerals count them, and the legend names them.
        steps_mm = {_LEGEND_MM[legend] * stride for legend in printed.legends} & {10, INCH_MM}
        if len(steps_mm) == 1 and not (metric_legend and "inch" in printed.legends):
            return steps_mm.pop(), UnitSource.LEGEND
    raise _unknown("the ticks are not grouped, and no legend with numerals gives their unit")


def _from_profile(row: Row, printed: Print, tick_mm: float, seen_mm: float | None) -> float:
    minors = PATTERNS[row.marks.kind].minors
    # Fine ticks may show only on a stretch, or not at all, so the photo's own unit picks.
    for parts in {row.finest, minors, *(minors * n for n in PATTERNS[row.marks.kind].finer)}:
        if seen_mm and math.isclose(tick_mm * parts, seen_mm, rel_tol=0.01):
            return seen_mm
    major_mm = tick_mm * row.finest
    if not row.resolved:
        raise Refusal(Reason.BLURRED, "the finest ticks cannot be told apart, to count them")
    # What one step of the numerals would then be.
    unit_mm = major_mm / abs(printed.stride or 1)
    units_mm = [_LEGEND_MM[legend] for legend in printed.legends] or _LEGEND_MM.values()
    counted = any(math.isclose(unit_mm, u / n, rel_tol=0.01) for u in units_mm for n in (1, 10))
    if seen_mm or (printed.stride and not counted):
        detail = f"the ticks are not {tick_mm:g} mm apart by the ruler's own grouping or numerals"
        raise Refusal(Reason.PROFILE_MISMATCH, detail)
    return major_mm


def major_step_mm(
    row: Row, printed: Print, has_body: bool, beside_inches: bool, profile: Profile | None
) -> tuple[float, UnitSource]:
    """Raises Refusal when the unit is unknown or the cues to it disagree.

    `beside_inches` says that the ruler's other edge has a major step 2.54 times this one's.
    """
    if not (profile and profile.tick_mm):
        return _from_photo(row, printed, has_body, beside_inches)
    try:
        seen_mm = _from_photo(row, printed, has_body, beside_inches)[0]
    except Refusal:
        seen_mm = None
    return _from_profile(row, printed, profile.tick_mm, seen_mm), UnitSource.PROFILE
