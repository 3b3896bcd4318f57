"""Readings and sizes in a clinician's words, and which readings need a look first."""

from ...calibration import Measurement, UnitSource
from ...reasons import Reason
from ...record import Record, Review, Verdict
from ...results import Reading

_STEEP_DEG = 35
_FEW_TICKS = 11
_UNIT_FROM = {
    UnitSource.LEGEND: "printed on the ruler",
    UnitSource.CONVENTION: "the pattern of ticks",
    UnitSource.PROFILE: "the ruler as described",
    UnitSource.MANUAL: "two points set by hand",
}
# Where the command's advice names its options.
_ADVICE = {
    None: "No ruler was found. Retake the photo with the ruler's ticks in view and in focus.",
    Reason.UNIT_UNKNOWN: "If you know the distance between its ticks, give it below.",
    Reason.PROFILE_MISMATCH: "Check that the tick size or ruler given is the one in this photo.",
}


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def size_words(size: Measurement, unit: str, sign: str = "") -> dict[str, str]:
    return {
        "value": f"{size.value:{sign}.1f} {unit}",
        "interval": f"{size.low:{sign}.1f} to {size.high:{sign}.1f}",
    }


def advice(reading: Reading) -> str | None:
    if reading.calibration:
        return None
    if reading.reason is None:
        return _ADVICE[None]
    cause = sentence(reading.detail or reading.reason.replace("_", " "))
    return f"{cause} {_ADVICE.get(reading.reason, reading.reason.advice)}"


def doubts(reading: Reading) -> dict[str, str]:
    """What a person should know before accepting a scale, in brief and in full."""
    if not (calibration := reading.calibration):
        return {}
    if calibration.unit_source is UnitSource.MANUAL:
        return {"Set by hand": "Two points do not show tilt, so sizes across them are less sure."}
    found = {}
    if len(reading.rulers) > 1:
        found["Several rulers"] = "There is more than one ruler. The one with values is used."
    if calibration.bent:
        found["Bent ruler"] = "The ruler is bent. Sizes hold only close to it."
    if calibration.tilt_deg.value > _STEEP_DEG:
        found["Steep tilt"] = "The ruler is steeply tilted. Is the lesion level with it?"
    if len(reading.rulers[0].ticks_px) < _FEW_TICKS:
        found["Few ticks"] = "Few ticks were read."
    if calibration.unit_source is UnitSource.CONVENTION:
        found["No unit read"] = "No unit was read on the ruler. Make sure that it is metric."
    return found


def facts(record: Record) -> list[tuple[str, str]]:
    reading, scale = record.reading, (record.review or Review()).scale
    if not (calibration := reading.calibration):
        return []
    rows = [("Unit from", _UNIT_FROM[calibration.unit_source])]
    if scale:
        rows.append(("Distance" if scale.points_px else "Tick size", f"{scale.distance_mm:g} mm"))
    if reading.rulers:
        ticks_mm, tilt = reading.rulers[0].ticks_mm, calibration.tilt_deg
        rows.append(("Read", f"{len(ticks_mm)} ticks over {ticks_mm.max() - ticks_mm.min():g} mm"))
        rows.append(("Tilt", f"{tilt.value:.0f}° ({tilt.low:.0f} to {tilt.high:.0f})"))
    return [*rows, ("Scale", f"{calibration.px_per_mm:.2f} px/mm")]


def urgency(record: Record) -> int:
    """Lower comes first: refusals, no ruler, the most doubts, none, and then the decided."""
    if record.review and record.review.verdict is not Verdict.UNREVIEWED:
        return 20
    if record.reading.calibration is None:
        return 1 if record.reading.rulers else 2
    return 10 - len(doubts(record.reading))
