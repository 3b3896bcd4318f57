"""A lesion's outline in pixels, from a polygon, a polygon with holes, or a mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from rulermark_geometry.arrays import Floats, as_points

from .errors import MeasurementError

MAX_POINTS = 100_000


def checked_points(points: ArrayLike, at_least: int) -> Floats:
    try:
        array = as_points(points, at_least)
    except (ValueError, TypeError) as error:
        raise MeasurementError(str(error)) from error
    if len(array) > MAX_POINTS:
        raise MeasurementError(f"{len(array)} points are over the limit of {MAX_POINTS}")
    return array


def filled(ring: ArrayLike | None) -> BaseGeometry:
    """The area that a ring encloses, even where it crosses itself or runs out to a line."""
    polygon = shapely.Polygon(None if ring is None else np.asarray(ring))
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)


def check_drawn_size(drawn_px: tuple[int, int] | None, photo_px: tuple[int, int]) -> None:
    if drawn_px is not None and drawn_px != photo_px:
        turned = drawn_px == photo_px[::-1]
        cause = "an EXIF rotation was not applied" if turned else "another photo, or a resized copy"
        sizes = "made for a {} x {} picture, but the photo is {} x {}".format(*drawn_px, *photo_px)
        raise MeasurementError(f"{sizes}: {cause}")


@dataclass(frozen=True)
class Region:
    """One or more polygons with holes. Raises MeasurementError if they bound no area."""

    shape: BaseGeometry  # a Polygon or MultiPolygon
    name: str = ""
    size_px: tuple[int, int] | None = None  # of the picture that it was drawn on, if known
    stepped: bool = False  # it follows the edges of pixels

    def __post_init__(self) -> None:
        if self.shape.is_empty or not self.shape.convex_hull.area:
            raise MeasurementError("the region is empty")
        if not self.shape.is_valid:
            why, _, where = shapely.is_valid_reason(self.shape).rstrip("]").partition("[")
            cause = "a hole is misplaced" if "ole" in why else "the outline crosses itself"
            raise MeasurementError(f"{cause} at ({where.replace(' ', ', ')})")

    @classmethod
    def from_rings(
        cls, rings: Sequence[ArrayLike], name: str = "", size_px: tuple[int, int] | None = None
    ) -> "Region":
        """From an outline followed by its holes."""
        outline, *holes = (checked_points(ring, 3) for ring in rings)
        shape: BaseGeometry = shapely.Polygon(outline, holes)
        # A traced outline may touch itself or double back; that changes no area, so it is mended.
        mended = shapely.make_valid(shape, method="structure", keep_collapsed=False)
        if not shape.is_valid and np.isclose(mended.area, shape.area, rtol=1e-9):
            shape = mended
        return cls(shape, name, size_px)

    @classmethod
    def from_mask(cls, mask: ArrayLike, name: str = "") -> "Region":
        """From an (H, W) array that is zero outside the lesion and one other value inside."""
        array = np.asarray(mask)
        inside = array != 0
        if array.dtype != bool and inside.any() and np.ptp(array[inside]) != 0:
            raise MeasurementError("a mask has 0 and one other value: threshold or split it first")
        y, x = np.nonzero(np.diff(inside, axis=1, prepend=False, append=False))
        if len(x) > MAX_POINTS:
            raise MeasurementError(f"the mask's outline is over the limit of {MAX_POINTS} points")
        runs = shapely.box(x[::2] - 0.5, y[::2] - 0.5, x[1::2] - 0.5, y[::2] + 0.5)
        shape = shapely.union_all(runs).simplify(0)
        return cls(shape, name, (array.shape[1], array.shape[0]), stepped=True)

    def moved(self, x_px: float, y_px: float) -> "Region":
        """From a crop whose top-left pixel is at (x, y) in the photo."""
        return Region(translate(self.shape, x_px, y_px), self.name, None, self.stepped)


RegionLike = Region | ArrayLike | Sequence[ArrayLike]


def as_region(region: RegionLike) -> Region:
    """A Region, (N, 2) points, a list of such rings with the outline first, or an (H, W) mask."""
    if isinstance(region, Region):
        return region
    try:
        dimensions = np.ndim(region[0]) + 1  # type: ignore[index]
        if dimensions == 2 and len(region[0]) > 4:  # type: ignore[index, arg-type]
            return Region.from_mask(region)  # type: ignore[arg-type]
    except (TypeError, IndexError, KeyError) as error:
        raise MeasurementError("a region is a polygon, a list of rings, or a mask") from error
    return Region.from_rings(region if dimensions == 3 else [region])  # type: ignore[arg-type, list-item]
