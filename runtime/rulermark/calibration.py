"""Millimetres from pixels, each with its 95 % interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import shapely
from numpy.typing import ArrayLike

from rulermark_geometry.arrays import Floats
from rulermark_geometry.diameters import diameters
from rulermark_geometry.plane import Lens, Plane, Ticks, fit_plane

from .errors import MeasurementError
from .region import Region, RegionLike, as_region, check_drawn_size, checked_points

_STEEP_DEG, _STEEP_RATIO = 50, 1.25  # with intervals past both, a value is often over 5 % off
_SEEN_TILT_DEG = 4  # a probe or two clicks may be at any tilt, but show none
_USELESS_RATIO = 4  # of a length's high to its low
_MAX_DRIFT = 0.03  # the true error may be half as much again
_CHUNK_POINTS = 2000


class UnitSource(StrEnum):
    LEGEND = "legend"
    CONVENTION = "convention"
    PROFILE = "profile"
    MANUAL = "manual"


@dataclass(frozen=True)
class Measurement:
    """A value with its 95 % interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Measures:
    """The size of one region."""

    area_mm2: Measurement
    perimeter_mm: Measurement  # with that of its holes
    length_mm: Measurement  # the longest diameter
    width_mm: Measurement  # the greatest at right angles to that
    length_by_width_mm2: Measurement
    length_ends_px: Floats
    width_ends_px: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """Measures in the ruler's plane.

    Every method takes `depth_mm`: how far the lesion may lie before or behind that plane. It
    widens the interval. Each raises MeasurementError for points that it cannot measure.
    """

    plane: Plane
    unit_source: UnitSource
    size_px: tuple[int, int]

    @classmethod
    def manual(
        cls,
        points_px: ArrayLike,
        distance_mm: float,
        size_px: tuple[int, int],
        focal_px: float | None = None,
    ) -> "Calibration":
        """From two points a known distance apart, in a photo of `size_px` (width, height)."""
        points = checked_points(points_px, 2)
        _check_inside(points, size_px)
        if len(points) != 2 or math.dist(*points) < 10:
            raise MeasurementError("calibrating takes two points, 10 px or more apart")
        if not 0 < distance_mm < 10_000:
            raise MeasurementError(f"the distance must be 0 to 10000 mm, not {distance_mm}")
        ticks = Ticks(points, np.array([0.0, distance_mm]), np.zeros((2, 2)), np.zeros(2))
        return cls(fit_plane(ticks, Lens(size_px, focal_px)), UnitSource.MANUAL, size_px)

    @property
    def px_per_mm(self) -> float:
        """Along the ruler, at the middle of the stretch read."""
        return self.plane.px_per_mm

    @property
    def tilt_deg(self) -> Measurement:
        """The angle between the ruler's plane and the camera's sensor."""
        return Measurement(*self.plane.tilt_deg)

    @property
    def bent(self) -> bool:
        return self.plane.bent

    def length(self, points: ArrayLike, depth_mm: float = 0) -> Measurement:
        """In mm, of the line through two or more (x, y) points."""
        return self._summary(self._sums([checked_points(points, 2)])[0], 1, depth_mm)

    def area(self, region: RegionLike, depth_mm: float = 0) -> Measurement:
        """In mm², of a polygon, a list of rings (the outline, then its holes) or a mask."""
        return self.total_area([region], depth_mm)

    def total_area(self, regions: Sequence[RegionLike], depth_mm: float = 0) -> Measurement:
        """In mm², of several regions together. An overlap counts once."""
        if not len(regions):
            raise MeasurementError("there is no region to measure")
        shape = shapely.union_all([self._own(region).shape for region in regions])
        return self._summary(np.abs(self._sums(_rings(shape))[1]), 2, depth_mm)

    def measure(self, region: RegionLike, depth_mm: float = 0) -> Measures:
        """A region's area, perimeter, length and width."""
        region = self._own(region)
        # A mask's staircase would add up to 41 % to its perimeter.
        rings_px = _rings(_smoothed(region.shape) if region.stepped else region.shape)
        perimeter = self._summary(self._sums(rings_px)[0], 1, depth_mm)
        rings_mm = [self.plane.to_mm(ring_px, best_only=True)[0] for ring_px in rings_px]
        ends_px = [self.plane.to_px(ends_mm) for ends_mm in diameters(rings_mm)]
        lengths_mm, widths_mm = (self._sums([ends])[0] for ends in ends_px)
        return Measures(
            self.area(region, depth_mm),
            perimeter,
            self._summary(lengths_mm, 1, depth_mm),
            self._summary(widths_mm, 1, depth_mm),
            self._summary(lengths_mm * widths_mm, 2, depth_mm),
            *ends_px,
        )

    def _own(self, region: RegionLike) -> Region:
        region = as_region(region)
        check_drawn_size(region.size_px, self.size_px)
        return region

    def _sums(self, lines_px: list[Floats]) -> Floats:
        """The total length and signed area of lines by each map, and last by the best, drifted."""
        sums = np.zeros((2, len(self.plane.maps) + 1))
        for line_px in lines_px:
            _check_inside(line_px, self.size_px)
            for start in range(0, len(line_px) - 1, _CHUNK_POINTS):
                u, v = self.plane.to_mm(line_px[start : start + _CHUNK_POINTS + 1]).T
                u, v = np.c_[u, u[:, 0] + self.plane.drift_mm(u[:, 0])], np.c_[v, v[:, 0]]
                sums[0] += np.hypot(np.diff(u, axis=0), np.diff(v, axis=0)).sum(axis=0)
                sums[1] += (u[:-1] * v[1:] - u[1:] * v[:-1]).sum(axis=0) / 2
        return sums

    def _summary(self, values: Floats, power: int, depth_mm: float) -> Measurement:
        """From values in the order of `_sums`. `power` is 1 for lengths and 2 for areas."""
        if not 0 <= depth_mm < math.inf:
            raise MeasurementError(f"depth_mm must be 0 or more, not {depth_mm}")
        if np.isnan(values[0]) or np.isnan(values).mean() > 0.025:
            raise MeasurementError("a point lies beyond the horizon of the ruler's plane")
        drift = abs(values[-1] / values[0] - 1) if values[0] else 0
        if drift > _MAX_DRIFT * power:
            raise MeasurementError("the ruler is bent, and the points lie past the ticks read")
        ordered = np.sort(values[1:-1])
        tail = round(0.025 * (len(ordered) + 1))
        _, least_deg, most_deg = self.plane.tilt_deg
        steep = least_deg > _SEEN_TILT_DEG and most_deg > _STEEP_DEG
        if steep and ordered[-tail] > ordered[tail - 1] * _STEEP_RATIO:
            raise MeasurementError("the ruler may be too steeply tilted to measure across it")
        depth = depth_mm / self.plane.nearest_mm
        low = min(ordered[tail - 1], values[0]) * max(1 - depth, 0) ** power * (1 - 2 * drift)
        high = max(ordered[-tail], values[0]) * (1 + depth) ** power * (1 + 2 * drift)
        if not high <= low * _USELESS_RATIO**power:
            raise MeasurementError("the points are too far from the ruler for its scale to hold")
        return Measurement(float(values[0]), float(low), float(high))


def _check_inside(points_px: Floats, size_px: tuple[int, int]) -> None:
    slack_px = 1 + 0.02 * max(size_px)
    outside = ((points_px < -slack_px) | (points_px > np.add(size_px, slack_px))).any(axis=1)
    if outside.any():
        x, y = points_px[outside][0]
        raise MeasurementError(f"({x:g}, {y:g}) is outside the {size_px[0]} x {size_px[1]} photo")


def _rings(shape: shapely.Geometry) -> list[Floats]:
    """Closed rings, with holes wound the other way, in short edges that can follow a bend."""
    dense = shapely.segmentize(shapely.orient_polygons(shape), shapely.length(shape) / 60)
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(dense))]


def _smoothed(shape: shapely.Geometry) -> shapely.Geometry:
    """A pixel outline through the middles of its steps, and then straightened."""
    polygons = []
    for part in shapely.get_parts(shapely.segmentize(shape, 1)):
        corners = [shapely.get_coordinates(ring) for ring in shapely.get_rings(part)]
        outline, *holes = ((ring[1:] + ring[:-1]) / 2 for ring in corners)
        polygons.append(shapely.Polygon(outline, holes))
    return shapely.MultiPolygon(polygons).simplify(0.6)
