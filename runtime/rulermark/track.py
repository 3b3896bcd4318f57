"""A path along a row of ticks, and the strips cut along it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rulermark_geometry.arrays import Floats
from rulermark_geometry.curves import Curve


@dataclass(frozen=True, eq=False)
class Track:
    """Places on it are given by s, the distance in pixels along its straight axis."""

    origin_px: Floats
    direction: Floats
    offset: Curve  # from the axis to the row, along the normal
    span_px: tuple[float, float]
    step_px: float  # a millimetre on a metric rule, and its like on other rows

    @classmethod
    def between(cls, start_px: Floats, end_px: Floats, step_px: float) -> "Track":
        length_px = math.dist(start_px, end_px)
        straight = Curve(np.array([0.0, 1.0]), np.zeros(2))
        return cls(start_px, (end_px - start_px) / length_px, straight, (0, length_px), step_px)

    @cached_property
    def _axes(self) -> Floats:
        dx, dy = self.direction.tolist()
        return np.array([[dx, dy], [-dy, dx]])

    @property
    def normal(self) -> Floats:
        return np.asarray(self._axes[1])

    def points(self, s_px: ArrayLike) -> Floats:
        places_px = np.ravel(s_px)
        return np.asarray(
            np.array([places_px, self.offset(places_px)]).T @ self._axes + self.origin_px
        )

    def locate(self, points_px: Floats) -> tuple[Floats, Floats]:
        """The s of (N, 2) points, and their signed distances from the row."""
        s_px = (points_px - self.origin_px) @ self.direction
        return s_px, (points_px - self.origin_px) @ self.normal - self.offset(s_px)

    def columns(self, pitch_px: float, multiple: int = 1) -> Floats:
        """Even places that cover the span, in a number that `multiple` divides."""
        start_px, end_px = self.span_px
        count = (int((end_px - start_px) / pitch_px / multiple) + 1) * multiple
        return np.asarray((start_px + end_px) / 2 + (np.arange(count) - (count - 1) / 2) * pitch_px)
