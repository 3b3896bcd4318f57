"""Proposes rows of ticks: the segmenter's bands, as tracks in the photo's pixels."""

from collections.abc import Iterator

import cv2
import numpy as np

from rulermark_geometry import measuring_side, min_bounding_quad
from rulermark_geometry.arrays import Floats
from rulermark_geometry.curves import smooth_curve

from .preprocess import SEGMENTER_STRIDE, as_grey
from .track import Track
from .views import View

_BAND_FLOOR, _LEAST_STRENGTH = 0.25, 0.33
_MIN_BAND_CELLS = 6
_MAX_TRACKS = 5


def _lines(cells: Floats, weights: Floats) -> Iterator[np.ndarray]:
    """Split a patch of band into rows, as where an L turns or a ruler's two edges run together."""
    left = np.arange(len(cells))
    for _ in range(3):
        if len(left) < _MIN_BAND_CELLS:
            return
        points = cells[left] - cells[left].mean(axis=0)
        spreads = np.sqrt(np.abs(np.linalg.eigvalsh(points.T @ points / len(left))))
        if spreads[0] < max(1.3, spreads[1] * 0.09):
            yield left
            return
        angles = np.radians(np.arange(0, 180, 2))
        distances = points @ np.stack([np.cos(angles), np.sin(angles)])
        bins = ((distances - distances.min()) / 1.5).astype(int)
        votes = np.array([np.bincount(b, weights[left], bins.max() + 1) for b in bins.T])
        angle, place = np.unravel_index(votes.argmax(), votes.shape)
        near = np.abs(bins[:, angle] - place) <= 1 + int(spreads[1] / 25)
        yield left[near]
        left = left[~near]


def _track(view: View, cells: Floats, weights: Floats) -> Track | None:
    points_px = view.photo_px(cells)
    shares = weights / weights.sum()
    offsets_px = (points_px - (middle_px := shares @ points_px)).T
    direction = np.linalg.eigh(offsets_px * shares @ offsets_px.T)[1][:, 1]
    s_px, off_px = np.array([direction, (-direction[1], direction[0])]) @ offsets_px
    if np.ptp(s_px) < 4 * view.cell_px:
        return None
    gap_px = max(np.ptp(s_px) / 4, 12 * view.cell_px)
    offset = smooth_curve(s_px, off_px, gap_px, view.cell_px, 20, weights)[0]
    x, y = cells.astype(int).T
    step_px = 2 ** (view.log_step[y, x] @ shares) * view.cell_px / SEGMENTER_STRIDE
    return Track(middle_px, direction, offset, (s_px.min(), s_px.max()), float(step_px))


def band_tracks(view: View) -> list[tuple[float, Track]]:
    """Tracks along the bands with their strengths from 0 to 1, the most promising first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        (view.band > _BAND_FLOOR).astype(np.uint8)
    )
    areas = stats[1:, cv2.CC_STAT_AREA]
    found = []
    for label in np.argsort(-areas)[: min(2 * _MAX_TRACKS, (areas >= _MIN_BAND_CELLS).sum())] + 1:
        y, x = np.nonzero(labels == label)
        cells, weights = np.stack([x, y], axis=1).astype(float), view.band[y, x].astype(float) ** 2
        for line in _lines(cells, weights):
            if len(line) >= _MIN_BAND_CELLS and (track := _track(view, cells[line], weights[line])):
                found.append((weights[line].sum(), float(np.sqrt(weights[line].mean())), track))
    best = sorted(found, key=lambda item: -item[0])[:_MAX_TRACKS]
    return [(strength, track) for _, strength, track in best if strength > _LEAST_STRENGTH]


def body_track(view: View) -> Track | None:
    """A track along the measuring side of the largest body, for when no band was seen on it."""
    mask = (view.body > 0).astype(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < 30:
        return None
    quad = (min_bounding_quad(contour[:, 0]) + 0.5) * SEGMENTER_STRIDE - 0.5
    line = (measuring_side(as_grey(view.frame), quad)[1] + 0.5) / SEGMENTER_STRIDE - 0.5
    if np.hypot(*(line[1] - line[0])) < 4:
        return None
    cells = np.rint(np.clip(np.linspace(line[0], line[1], 40), 0, np.subtract(mask.shape[::-1], 1)))
    return _track(view, cells, np.ones(len(cells)))
