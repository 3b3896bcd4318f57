"""The ruler's plane seen square on and true to scale."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rulermark_geometry.arrays import Bytes, Floats

from .calibration import Calibration
from .errors import MeasurementError
from .photo import Photo, Source, load_photo
from .region import check_drawn_size

_MAX_SIDE_PX = 8000
_CELL_PX = 8  # the map is smooth, so it is worked out on a coarse grid


@dataclass(frozen=True, eq=False)
class Rectified:
    rgb: Bytes
    px_per_mm: float
    _calibration: Calibration
    _from_mm: Floats  # (2, 3)

    def locate(self, points_px: ArrayLike) -> Floats:
        """Where (N, 2) points of the photo lie in this picture."""
        points_mm = self._calibration.plane.to_mm(np.array(points_px, float), best_only=True)[0]
        return np.asarray(points_mm @ self._from_mm[:, :2].T + self._from_mm[:, 2])


def rectify(
    source: Source | Photo,
    calibration: Calibration,
    px_per_mm: float | None = None,
    window: tuple[ArrayLike, float] | None = None,
) -> Rectified:
    """The photo without its perspective, the same way up, at the ruler's own scale by default.

    `window` is a point of the photo and a size in mm, to get only that square about it.
    """
    photo, plane = load_photo(source), calibration.plane
    check_drawn_size(calibration.size_px, photo.size_px)
    middle_mm = np.array([plane.stretch.ys.mean(), 0])
    dx, dy = np.diff(plane.to_px(np.array([middle_mm, middle_mm + np.array([1, 0])])), axis=0)[0]
    turn = np.array([[dx, -dy], [dy, dx]]) / math.hypot(dx, dy)
    if window:
        centre_mm = plane.to_mm(np.array([window[0]], float), best_only=True)[0, 0] @ turn.T
        low_mm, high_mm = centre_mm - window[1] / 2, centre_mm + window[1] / 2
    else:
        grid = np.stack(np.meshgrid(*(np.linspace(0, n - 1, 20) for n in photo.size_px)), axis=2)
        seen_mm = plane.to_mm(grid.reshape(-1, 2), best_only=True)[0] @ turn.T
        reach_mm = max(photo.size_px) / calibration.px_per_mm  # a tilted plane runs on for ever
        seen_mm = np.clip(seen_mm, turn @ middle_mm - reach_mm, turn @ middle_mm + reach_mm)
        low_mm, high_mm = np.nanmin(seen_mm, axis=0), np.nanmax(seen_mm, axis=0)
    largest = _MAX_SIDE_PX / float(np.max(high_mm - low_mm))
    px_per_mm = min(calibration.px_per_mm, largest) if px_per_mm is None else px_per_mm
    if not 0 < px_per_mm <= largest:
        raise MeasurementError(f"px_per_mm must be above 0 and at most {largest:.1f} here")
    cells = np.maximum(np.ceil((high_mm - low_mm) * px_per_mm / _CELL_PX).astype(int), 1) + 2
    x, y = np.meshgrid(*((np.arange(n) - 0.5) * _CELL_PX - 0.5 for n in cells))
    sources_px = plane.to_px((np.stack([x.ravel(), y.ravel()], 1) / px_per_mm + low_mm) @ turn)
    coarse = np.nan_to_num(sources_px, nan=-1e4).reshape(*x.shape, 2).astype(np.float32)
    sources = cv2.resize(coarse, None, fx=_CELL_PX, fy=_CELL_PX)[
        _CELL_PX:-_CELL_PX, _CELL_PX:-_CELL_PX
    ]
    rgb = photo.rgb
    if (shrink := calibration.px_per_mm / px_per_mm) > 1.5:
        rgb = np.asarray(cv2.GaussianBlur(rgb, (0, 0), shrink / 3), np.uint8)
    picture = cv2.remap(rgb, sources, None, cv2.INTER_CUBIC)
    from_mm = np.column_stack([turn, -low_mm]) * px_per_mm
    return Rectified(np.asarray(picture, np.uint8), px_per_mm, calibration, from_mm)
