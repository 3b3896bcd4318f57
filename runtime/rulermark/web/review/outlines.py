"""Help with drawing: a traced outline tidied, and a rough one snapped to the lesion's edge."""

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike

from rulermark_geometry.arrays import Bytes, Floats

from ...errors import MeasurementError
from ...region import checked_points, filled

_LOOP_SHARE = 0.05  # of the area: a hand that overshoots its start leaves no more
_DETAIL = 0.002  # of the size: finer corners are dropped, so that the rest can be edited
_SIZE_PX = 160  # the square root of the outline's area, in the picture that is searched
_REACH_PX = 28  # how far the edge may be from the outline there
_NO_EDGE = "no edge stands out near the outline: draw it closer, or keep it as it is"


def _main_part(points_px: ArrayLike) -> shapely.Polygon:
    shape = filled(checked_points(points_px, 3))
    if not shape.area:
        raise MeasurementError("the outline encloses nothing")
    part = max(shapely.get_parts(shape), key=shapely.area)
    if part.area < (1 - _LOOP_SHARE) * shape.area:
        raise MeasurementError("the outline crosses itself")
    return shapely.Polygon(part.exterior)


def tidy(points_px: ArrayLike) -> Floats:
    """Without small loops and needless points."""
    part = _main_part(points_px)
    return shapely.get_coordinates(part.simplify(_DETAIL * part.area**0.5))[:-1]


def _cut(rgb: Bytes, ring_px: Floats) -> Floats:
    """The edge by GrabCut, which may take only pixels near the ring for the other side."""
    inside = np.zeros(rgb.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.rint(ring_px).astype(np.int32)], 1)
    in_px, out_px = (cv2.distanceTransform(m, cv2.DIST_L2, 5) for m in (inside, 1 - inside))
    sure_in, sure_out = in_px > min(_REACH_PX, 0.6 * in_px.max()), out_px > _REACH_PX
    kinds = cv2.GC_FGD, cv2.GC_BGD, cv2.GC_PR_FGD
    labels = np.select([sure_in, sure_out, inside > 0], kinds, cv2.GC_PR_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)  # of this thread alone; the same outline then gives the same edge
    colours = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(rgb, labels, (0, 0, 0, 0), *colours, 4, cv2.GC_INIT_WITH_MASK)
    lesion = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    contours, _ = cv2.findContours(lesion, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    edge_px = max(contours, key=cv2.contourArea).reshape(-1, 2).astype(np.intp)
    at_limit = cv2.dilate((sure_in | sure_out).astype(np.uint8), np.ones((5, 5), np.uint8))
    if at_limit[edge_px[:, 1], edge_px[:, 0]].mean() > 0.25:
        raise MeasurementError(_NO_EDGE)
    return np.asarray(np.mean([np.roll(edge_px, n, axis=0) for n in range(-5, 6)], axis=0))


def snap(rgb: Bytes, points_px: ArrayLike) -> Floats:
    """The lesion's edge, from a rough outline near it."""
    rough = _main_part(points_px)
    low_px, high_px = np.reshape(rough.bounds, (2, 2))
    span_px = float(max(high_px - low_px))
    if not 4 < span_px < 2 * max(rgb.shape):
        raise MeasurementError("the outline is too small or too large to snap")
    zoom, margin_px = min(_SIZE_PX / rough.area**0.5, 3 * _SIZE_PX / span_px), _REACH_PX + 8
    corner_px = low_px - margin_px / zoom
    size_px = np.ceil((high_px - low_px) * zoom).astype(int) + 2 * margin_px
    over = int(np.clip(1 / zoom, 1, 4))  # sampled finer and then averaged, against noise
    to_crop = np.column_stack([np.eye(2), -corner_px]) * zoom * over
    to_crop[:, 2] += (over - 1) / 2
    fine = cv2.warpAffine(rgb, to_crop, (size_px * over).tolist(), borderMode=cv2.BORDER_REPLICATE)
    crop = np.asarray(cv2.resize(fine, size_px.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    edge_px = _cut(crop, (shapely.get_coordinates(rough) - corner_px) * zoom)
    # A contour runs through the centres of the outermost pixels.
    edge_px = shapely.get_coordinates(_main_part(edge_px).buffer(0.5)) / zoom + corner_px
    return tidy(np.clip(edge_px, -0.5, np.subtract(rgb.shape[1::-1], 0.5)))
