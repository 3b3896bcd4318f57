"""How a lesion changed between two visits, and whether that exceeds the measuring error."""

import math
from dataclasses import dataclass

from .calibration import Measurement, Measures
from .errors import MeasurementError


@dataclass(frozen=True)
class Allowance:
    """Errors that no photo shows, as 95 % bounds at each visit. The defaults are assumptions."""

    outline_mm: float = 0.25  # how far the drawn edge may lie from the true one, all round
    stretch_percent: float = 3.0  # of length, from how the tissue is held

    def __post_init__(self) -> None:
        if not (0 <= self.outline_mm < math.inf and 0 <= self.stretch_percent < 100):
            raise MeasurementError("an allowance must be 0 or more, and stretch under 100 %")


@dataclass(frozen=True)
class Change:
    difference: Measurement  # later less earlier, in the measure's own unit
    percent: Measurement

    @property
    def exceeds_error(self) -> bool:
        return self.percent.low > 0 or self.percent.high < 0


def _log_errors(size: Measurement, outline: float, stretch: float) -> tuple[float, float]:
    allowed = math.hypot(outline / size.value, stretch)
    low, high = math.log(size.value / size.low), math.log(size.high / size.value)
    return math.hypot(low, allowed), math.hypot(high, allowed)


def _change(
    sizes: tuple[Measurement, Measurement], outlines: tuple[float, float], stretch: float
) -> Change:
    before, after = sizes
    down0, up0 = _log_errors(before, outlines[0], stretch)
    down1, up1 = _log_errors(after, outlines[1], stretch)
    ratio = after.value / before.value
    ratios = (
        ratio,
        ratio / math.exp(math.hypot(down1, up0)),
        ratio * math.exp(math.hypot(up1, down0)),
    )
    return Change(
        Measurement(*(before.value * (r - 1) for r in ratios)),
        Measurement(*(100 * (r - 1) for r in ratios)),
    )


def compare(
    before: Measures, after: Measures, allowance: Allowance | None = None
) -> tuple[Change, Change]:
    """The change in length (mm) and in area (mm²). The visits' errors are taken as independent."""
    allowance = allowance or Allowance()
    edge_mm, stretch = allowance.outline_mm, allowance.stretch_percent / 100
    rims_mm2 = before.perimeter_mm.value * edge_mm, after.perimeter_mm.value * edge_mm
    return (
        _change((before.length_mm, after.length_mm), (2 * edge_mm, 2 * edge_mm), stretch),
        _change((before.area_mm2, after.area_mm2), rims_mm2, 2 * stretch),
    )
