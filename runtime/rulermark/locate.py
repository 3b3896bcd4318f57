"""Proposes rows of ticks: the segmenter's bands, as tracks in the photo's pixels."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from rulermark_geometry import measuring_side, min_bounding_quad
from rulermark_geometry.arrays import Bytes, Floats, Picture
from rulermark_geometry.curves import smooth_curve

from .networks import Networks, sigmoid
from .paper_networks import mask_planes
from .photo import Photo
from .preprocess import SEGMENTER_MULTIPLE_PX, SEGMENTER_STRIDE, Plane, segmenter_input
from .track import Track

_BAND_FLOOR = 0.25
_MIN_BAND_CELLS = 6
_MAX_TRACKS = 5


@dataclass(frozen=True, eq=False)
class View:
    """What the segmenter saw in one frame."""

    frame: Bytes
    to_photo: Floats  # (2, 3), from a cell to the photo's pixels
    body: Picture  # logits
    band: Picture  # probabilities
    log_step: Picture  # log2 of frame pixels

    @property
    def cell_px(self) -> float:
        return float(np.sqrt(abs(np.linalg.det(self.to_photo[:, :2]))))

    def photo_px(self, cells: Floats) -> Floats:
        return np.asarray(cells @ self.to_photo[:, :2].T + self.to_photo[:, 2])

    def cells(self, points_px: Floats) -> Floats:
        return np.asarray(
            np.linalg.solve(self.to_photo[:, :2], (points_px - self.to_photo[:, 2]).T).T
        )

    def body_at(self, points_px: Floats) -> Picture:
        x, y = np.rint(np.clip(self.cells(points_px), 0, np.subtract(self.body.shape[::-1], 1))).T
        return sigmoid(self.body[y.astype(int), x.astype(int)])


def segment(networks: Networks, frame: Bytes, to_photo: Floats) -> View:
    """Run the segmenter on a frame, given the (2, 3) map from its pixels to the photo's."""
    if networks.entries["segmenter"].arch == "maskrcnn":
        planes = mask_planes(networks, frame)
    else:
        (planes,) = networks.run("segmenter", segmenter_input(frame))
    middle = (SEGMENTER_STRIDE - 1) / 2
    from_cell = np.array([[SEGMENTER_STRIDE, 0, middle], [0, SEGMENTER_STRIDE, middle], [0, 0, 1]])
    band = sigmoid(planes[Plane.BAND])
    return View(frame, to_photo @ from_cell, planes[Plane.BODY], band, planes[Plane.STEP])


def whole_view(networks: Networks, photo: Photo, side_px: int) -> View:
    """The whole photo, reduced to about as many pixels as a square of `side_px`."""
    size_px = np.array(photo.size_px)
    multiples = np.rint(size_px * side_px / np.sqrt(size_px.prod()) / SEGMENTER_MULTIPLE_PX)
    width_px, height_px = (np.clip(multiples, 1, 128).astype(int) * SEGMENTER_MULTIPLE_PX).tolist()
    scales = size_px / (width_px, height_px)
    frame = photo.level(scales.min() / 1.3).frame((width_px, height_px))
    return segment(networks, frame, np.column_stack([np.diag(scales), scales / 2 - 0.5]))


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
    middle_px = np.average(points_px, axis=0, weights=weights)
    direction = np.linalg.eigh(np.cov(points_px.T, aweights=weights))[1][:, 1]
    s_px, off_px = (
        (points_px - middle_px) @ np.array([direction, (-direction[1], direction[0])]).T
    ).T
    if np.ptp(s_px) < 4 * view.cell_px:
        return None
    gap_px = max(np.ptp(s_px) / 4, 12 * view.cell_px)
    offset = smooth_curve(s_px, off_px, gap_px, view.cell_px, 20, weights)[0]
    x, y = cells.astype(int).T
    step_px = (
        2 ** np.average(view.log_step[y, x], weights=weights) * view.cell_px / SEGMENTER_STRIDE
    )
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
    return [item[1:] for item in sorted(found, key=lambda item: -item[0])[:_MAX_TRACKS]]


def body_track(view: View) -> Track | None:
    """A track along the measuring side of the largest body, for when no band was seen on it."""
    mask = (view.body > 0).astype(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < 30:
        return None
    quad = (min_bounding_quad(contour[:, 0]) + 0.5) * SEGMENTER_STRIDE - 0.5
    grey = np.asarray(cv2.cvtColor(view.frame, cv2.COLOR_RGB2GRAY), np.uint8)
    line = (measuring_side(grey, quad)[1] + 0.5) / SEGMENTER_STRIDE - 0.5
    if np.hypot(*(line[1] - line[0])) < 4:
        return None
    cells = np.rint(np.clip(np.linspace(line[0], line[1], 40), 0, np.subtract(mask.shape[::-1], 1)))
    return _track(view, cells, np.ones(len(cells)))
