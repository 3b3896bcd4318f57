"""What a ruler's other rows say of the row being read: its far edge, or the other arm of an L."""

import math
from dataclasses import dataclass

import numpy as np

from rulermark_geometry.arrays import Floats

from .kinds import BODILESS_KINDS, INCH_KINDS, INCH_MM, RowKind
from .marks import Marks
from .reasons import Reason, Refusal, Veto
from .refine import Row

_SPAN_ERROR = 0.004


def near(ratio: float, expected: float, tolerance: float) -> bool:
    return ratio > 0 and abs(math.log(ratio / expected)) < tolerance


def cross(marks: Marks, other: Marks) -> bool:
    """Whether two rows meet at an angle, rather than run side by side."""
    return bool(abs(marks.track.direction @ other.track.direction) < 0.75)


def _ratio(row: Row, other: Row) -> float:
    """The other's major step over this one's, side by side since the scale changes along them."""
    if cross(row.marks, other.marks):
        return other.major_px / row.major_px
    ends = row.place.inverse(row.marks.track.locate(other.ticks.points_px[[0, -1]])[0])
    return float(np.ptp(ends) / np.ptp(other.ticks.values_mm))


@dataclass(frozen=True)
class OtherRows:
    beside_inches: bool = False  # one has a major step 2.54 times this row's
    alike: tuple[Row, ...] = ()  # those in the same unit

    def spans(self, major_mm: float) -> list[Floats]:
        return [other.ticks.scaled(major_mm).span(_SPAN_ERROR) for other in self.alike]


def check_other_rows(row: Row, rows: list[Row]) -> OtherRows:
    """Raises Refusal when they show that this row is not what it seems."""
    ratios = [(other, _ratio(row, other)) for other in rows if other is not row]
    metric_look = row.marks.kind not in INCH_KINDS
    if metric_look and any(near(ratio, 10 / INCH_MM, 0.08) for _, ratio in ratios):
        raise Veto(Reason.CUES_DISAGREE, "this edge is in inches, by the other edge")
    # Under tilt the far edge's scale differs, so a row that looks like inches gets more room.
    beside_inches = any(
        near(ratio, INCH_MM / 10, 0.22 if other.marks.kind in INCH_KINDS else 0.08)
        for other, ratio in ratios
        if other.levels >= 2 and other.agreement > 0.8 and other.marks.kind not in BODILESS_KINDS
    )
    alike = []
    for other, ratio in ratios:
        sure_inches = other.marks.kind in INCH_KINDS and other.marks.certainty > 0.95
        # Half inches look much like whole ones. That confirms nothing: 2 mm steps give it too.
        explained = beside_inches or near(ratio, INCH_MM / 20, 0.1)
        if row.marks.kind == RowKind.METRIC and sure_inches and not explained:
            raise Veto(Reason.CUES_DISAGREE, "the other edge's inches give another scale")
        sure_metric = other.marks.kind == RowKind.METRIC and other.agreement > 0.9
        if not metric_look and sure_metric and not near(ratio, 10 / INCH_MM, 0.22):
            raise Veto(Reason.CUES_DISAGREE, "the other edge's centimetres give another scale")
        if other.marks.kind == row.marks.kind == RowKind.METRIC and other.levels == 3:
            if near(ratio, 1, 0.6 if cross(row.marks, other.marks) else 0.25):
                alike.append(other)
            elif not (beside_inches or near(ratio, INCH_MM / 100, 0.08)):
                raise Refusal(Reason.CUES_DISAGREE, "the ruler's two edges give different scales")
    return OtherRows(beside_inches, tuple(alike))
