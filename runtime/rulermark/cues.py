"""All that bears on one row's unit, and what follows from it directly."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from .kinds import INCH_MM, RowKind
from .numerals import Print
from .refine import Row

_TALLEST_INCH_NUMERAL_MM, _SMALLEST_NUMERAL_MM = 7, 1.35


@dataclass(frozen=True, eq=False)
class Cues:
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
            heights_px.append(float(sides_px.min() if numeral.value > 9 else sides_px.max()))
        return median(heights_px) / self.row.major_px if len(heights_px) >= 2 else None

    @property
    def tiny_numerals(self) -> bool:
        """Too small to be printed, if the major step were a centimetre."""
        return (self.numeral_height or 1) * 10 < _SMALLEST_NUMERAL_MM

    @property
    def majors(self) -> float:
        return float(np.ptp(self.row.ticks.values_mm))

    @property
    def tick_mm(self) -> float:
        """The length of the short ticks, if the major step were a centimetre."""
        return float(abs(self.row.marks.tick.ys.mean()) / self.row.major_px * 10)

    @property
    def counted(self) -> bool:
        """A run of numerals bears the ticks out. Two alone may be chance, on a long row."""
        return len(self.printed.numerals) >= (2 if self.majors < 8 else 3)

    @property
    def numbered_unlike_inches(self) -> bool:
        """In tens, past a yard, or in print too large for an inch between numerals."""
        values = [numeral.value for numeral in self.printed.numerals]
        return (
            (self.stride == 10 and all(value % 10 == 0 for value in values))
            or (len(values) >= 3 and min(values) > 40)
            or (
                len(values) >= 3 and (self.numeral_height or 0) * INCH_MM > _TALLEST_INCH_NUMERAL_MM
            )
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
        sure = self.body > 0.95 or self.belief(RowKind.METRIC) > 0.97
        return sure and not self.cut and not 6 < self.majors < 11

    def belief(self, *kinds: RowKind) -> float:
        return float(self.row.marks.shares[list(kinds)].sum())
