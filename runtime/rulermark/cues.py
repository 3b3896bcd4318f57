"""All that bears on one row's unit, and what follows from it directly."""

from dataclasses import dataclass

import numpy as np
import shapely

from rulermark_geometry.arrays import Floats, quantile

from .kinds import RowKind
from .numerals import Print
from .refine import Row
from .region import filled

_SMALLEST_NUMERAL_MM = 1.35


@dataclass(frozen=True, eq=False)
class Cues:
    row: Row
    printed: Print
    body: float  # the belief that it lies on a body
    outline_px: Floats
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
    def tiny_numerals(self) -> bool:
        """Too small to be printed, if the major step were a centimetre."""
        return (self.printed.height or 1) * 10 < _SMALLEST_NUMERAL_MM

    @property
    def width_mm(self) -> float:
        """Of the ruler, if the major step were a centimetre."""
        track, mm_px = self.row.marks.track, self.row.major_px / 10
        points_px = track.points(np.linspace(*track.span_px, 7)[1:-1])
        across = shapely.linestrings(points_px[:, None] + np.outer((-99, 99), track.normal * mm_px))
        widths_px = shapely.length(shapely.intersection(across, filled(self.outline_px)))
        return quantile(np.asarray(widths_px)) / mm_px

    @property
    def counted(self) -> bool:
        """A run of numerals bears the ticks out. Two alone may be chance, on a long row."""
        return len(self.printed.numerals) >= (2 if self.row.majors < 5 else 3)

    @property
    def says_metric(self) -> bool:
        return bool(self.printed.legends.keys() & {"mm", "cm"})

    @property
    def says_inch(self) -> bool:
        return "inch" in self.printed.legends

    @property
    def no_comb(self) -> bool:
        """A network is sure that it is a rule, and it is whole, but not ten major steps long."""
        sure = self.body > 0.95 or self.row.marks.belief(RowKind.METRIC) > 0.97
        return sure and not self.cut and not 6 < self.row.majors < 11
