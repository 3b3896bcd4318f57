"""The outline of the ruler that a row of ticks lies on."""

import cv2
import numpy as np

from rulermark_geometry import convex_hull
from rulermark_geometry.arrays import Bytes, Floats, Picture

from .locate import View, segment
from .marks import Marks
from .networks import Networks
from .preprocess import SEGMENTER_MULTIPLE_PX, SEGMENTER_STRIDE

_CROP_WIDTH_PX = 72  # the ruler's width in the second look
_MAX_CROP_PIXELS = 150_000
_NEUTRAL = (116, 116, 116)  # zero to the network, like its own padding


def _on_ticks_px(marks: Marks) -> Floats:
    return marks.track.points(marks.present_px) + marks.tick_vectors(marks.present_px) * 0.4


def body_share(view: View, marks: Marks) -> float:
    """How surely the row lies on a body, from 0 to 1."""
    return float(np.mean(view.body_at(_on_ticks_px(marks))))


def _component(mask: Bytes, seeds: Floats) -> Bytes | None:
    """The parts of a mask that hold a fair share of the seed points."""
    _, labels = cv2.connectedComponents(mask, connectivity=4)
    x, y = np.rint(np.clip(seeds, 0, np.subtract(mask.shape[::-1], 1))).astype(int).T
    votes = np.bincount(labels[y, x], minlength=labels.max() + 1)
    votes[0] = 0
    return (votes >= max(1, 0.05 * len(seeds))).astype(np.uint8)[labels] if votes.any() else None


def _contour(mask: Bytes) -> Floats:
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(contours, key=cv2.contourArea)
    if cv2.contourArea(largest) < 0.85 * sum(map(cv2.contourArea, contours)):
        largest = cv2.convexHull(np.concatenate(contours))  # cut in two, as by a finger
    return np.asarray(cv2.approxPolyDP(largest, 0.7, True)[:, 0], np.float64)


def ticks_hull(marks: Marks) -> Floats:
    """The outline of a row with no body."""
    places_px = np.concatenate([*marks.places_px, marks.present_px[[0, -1]]])
    places_px = np.clip(places_px, *marks.track.span_px)
    middles_px, vectors_px = marks.track.points(places_px), marks.tick_vectors(places_px)
    return convex_hull(np.vstack([middles_px - vectors_px / 2, middles_px + vectors_px * 1.5]))


def rough_outline(view: View, marks: Marks) -> Floats:
    """From the frame in which the row was found."""
    mask = _component((view.body > 0).astype(np.uint8), view.cells(_on_ticks_px(marks)))
    if mask is None or mask.sum() < 8:
        return ticks_hull(marks)
    return view.photo_px(_contour(mask))


def _crop(networks: Networks, rgb: Bytes, marks: Marks, outline_px: Floats) -> View:
    track = marks.track
    axes = np.array([track.direction, track.normal]).T
    local_px = (np.vstack([outline_px, ticks_hull(marks)]) - track.origin_px) @ axes
    low_px, high_px = local_px.min(axis=0), local_px.max(axis=0)
    length_px, width_px = high_px - low_px
    extent_px = np.array([length_px * 1.1 + width_px, width_px * 1.9])
    scale = max(width_px / _CROP_WIDTH_PX, np.sqrt(extent_px.prod() / _MAX_CROP_PIXELS), 0.4)
    size = np.ceil(extent_px / scale / SEGMENTER_MULTIPLE_PX).astype(int) * SEGMENTER_MULTIPLE_PX
    corner_px = track.origin_px + axes @ ((low_px + high_px) / 2 - (size - 1) / 2 * scale)
    # Sampled finer and averaged down, against aliasing.
    fine = int(np.clip(round(scale / 1.5), 1, 3))
    fine_corner_px = corner_px - axes.sum(axis=1) * scale * (fine - 1) / fine / 2
    frame = cv2.warpAffine(
        rgb,
        np.column_stack([axes * scale / fine, fine_corner_px]),
        (size * fine).tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=_NEUTRAL,
    )
    frame = cv2.resize(frame, size.tolist(), interpolation=cv2.INTER_AREA)
    return segment(
        networks, np.asarray(frame, np.uint8), np.column_stack([axes * scale, corner_px])
    )


def fine_outline(networks: Networks, rgb: Bytes, marks: Marks, rough_px: Floats) -> Floats:
    """From a second look at the ruler alone, level and at the size that the network knows best."""
    view = _crop(networks, rgb, marks, rough_px)
    logits: Picture = np.asarray(cv2.resize(view.body, view.frame.shape[1::-1]), np.float32)
    seeds = (view.cells(_on_ticks_px(marks)) + 0.5) * SEGMENTER_STRIDE - 0.5
    mask = _component((logits > 0).astype(np.uint8), seeds)
    if mask is None or len(contour := _contour(mask)) < 3:
        return rough_px
    outline_px = view.photo_px((contour + 0.5) / SEGMENTER_STRIDE - 0.5)
    return np.asarray(np.clip(outline_px, 0, np.subtract(rgb.shape[1::-1], 1)))
