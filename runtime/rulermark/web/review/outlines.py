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
_SIZE_PX = 140  # the square root of the outline's area, in the picture that is searched
_REACH_PX = 24  # how far the edge may be from the outline there
_ANCHORS = 12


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


def _likeness(rgb: Bytes, ring_px: Floats) -> Bytes:
    """Light where the colour is that within the ring, and dark where it is that around it."""
    inside = np.zeros(rgb.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.rint(ring_px).astype(np.int32)], 1)
    outside_px = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3)
    colours = cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 1.5)
    around = colours[(outside_px > _REACH_PX / 2) & (outside_px < _REACH_PX)]
    within = colours[inside > 0]
    if not (len(within) and len(around)):
        raise MeasurementError("the outline is too thin to snap")
    start = np.median(around, axis=0)
    step = np.median(within, axis=0) - start
    if np.linalg.norm(step) < 4:
        raise MeasurementError("no edge stands out near the outline")
    # Clipped, so that a white ruler or a glint is no stronger an edge than the lesion's own.
    share = np.clip((colours - start) @ step / (step @ step), 0, 1)
    return np.asarray(cv2.GaussianBlur(share, (0, 0), 1) * 255, np.uint8)


def _anchors(likeness: Bytes, ring: shapely.LinearRing) -> list[list[int]]:
    """Even points of an anticlockwise ring, each moved across it to where the lesion ends."""
    shares = np.arange(_ANCHORS) / _ANCHORS
    before, at, after = (
        shapely.get_coordinates(shapely.line_interpolate_point(ring, (shares + d) % 1, True))
        for d in (-0.04, 0, 0.04)
    )
    out = (after - before)[:, ::-1] * (1, -1)
    out /= np.maximum(np.linalg.norm(out, axis=1, keepdims=True), 1e-9)
    rays = np.rint(at[:, None] + out[:, None] * np.arange(-_REACH_PX, _REACH_PX + 1)[:, None])
    rays = rays.astype(int)
    # The best cut has the most lesion before it and the least after, however soft the edge.
    cuts = np.cumsum(likeness[rays[..., 1], rays[..., 0]] - 127.5, axis=1).argmax(axis=1)
    found = (cuts > 0) & (cuts < 2 * _REACH_PX)
    if found.mean() < 0.6:
        raise MeasurementError("no edge stands out near the outline: draw closer to it")
    return list(rays[np.arange(_ANCHORS), cuts][found].tolist())


def snap(rgb: Bytes, points_px: ArrayLike) -> Floats:
    """The edge near a rough outline, by intelligent scissors between points found on it."""
    rough = shapely.orient_polygons(_main_part(points_px))
    low_px, high_px = np.reshape(rough.bounds, (2, 2))
    span_px = float(max(high_px - low_px))
    if not 4 < span_px < 2 * max(rgb.shape):
        raise MeasurementError("the outline is too small or too large to snap")
    zoom = min(_SIZE_PX / rough.area**0.5, 4 * _SIZE_PX / span_px)
    corner_px = low_px - (_REACH_PX + 4) / zoom
    size_px = np.ceil((high_px - low_px) * zoom).astype(int) + 2 * (_REACH_PX + 4)
    over = int(np.clip(1 / zoom, 1, 4))  # sampled finer and then averaged, against noise
    to_crop = np.column_stack([np.eye(2), -corner_px]) * zoom * over
    to_crop[:, 2] += (over - 1) / 2
    fine = cv2.warpAffine(rgb, to_crop, (size_px * over).tolist(), borderMode=cv2.BORDER_REPLICATE)
    crop = np.asarray(cv2.resize(fine, size_px.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    ring_px = (shapely.get_coordinates(rough) - corner_px) * zoom
    likeness = _likeness(crop, ring_px)
    anchors = _anchors(likeness, shapely.LinearRing(ring_px))
    scissors = cv2.segmentation.IntelligentScissorsMB()
    scissors.setEdgeFeatureCannyParameters(20, 60, L2gradient=True).applyImage(likeness)
    pieces = []
    for start, end in zip(anchors, anchors[1:] + anchors[:1], strict=True):
        scissors.buildMap(start)
        pieces.append(scissors.getContour(end).reshape(-1, 2)[:-1])
    path_px = np.concatenate(pieces)
    smooth_px = np.mean([np.roll(path_px, shift, axis=0) for shift in range(-2, 3)], axis=0)
    return tidy(np.clip(smooth_px / zoom + corner_px, 0, np.subtract(rgb.shape[1::-1], 1)))
