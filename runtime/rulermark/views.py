"""What the segmenter sees in a reduced frame of the photo, or in parts of one."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rulermark_geometry.arrays import Bytes, Floats, Picture

from .networks import Networks, sigmoid
from .paper_networks import mask_planes
from .photo import Photo
from .preprocess import SEGMENTER_MULTIPLE_PX, SEGMENTER_STRIDE, Plane, segmenter_input
from .track import Track

Window = tuple[int, int, int, int]  # x0, y0, x1, y1 in a frame, by SEGMENTER_MULTIPLE_PX
Picker = Callable[[Bytes], list[Window]]

_UNSEEN_BODY, _UNSEEN_BAND = -0.5, -9  # logits; the outline network may still find a body there


@dataclass(frozen=True, eq=False)
class View:
    """What the segmenter saw in one frame."""

    side_px: int  # see `view_photo`
    frame: Bytes
    to_photo: Floats  # (2, 3), from a cell to the photo's pixels, with no turn
    body: Picture  # logits
    band: Picture  # probabilities
    log_step: Picture  # log2 of frame pixels

    @property
    def cell_px(self) -> float:
        return math.sqrt(self.to_photo[0, 0] * self.to_photo[1, 1])

    def photo_px(self, cells: Floats) -> Floats:
        return np.asarray(cells @ self.to_photo[:, :2].T + self.to_photo[:, 2])

    def cells(self, points_px: Floats) -> Floats:
        return np.asarray((points_px - self.to_photo[:, 2]) / self.to_photo.diagonal())

    def body_at(self, points_px: Floats) -> Picture:
        x, y = np.rint(np.clip(self.cells(points_px), 0, np.subtract(self.body.shape[::-1], 1))).T
        return sigmoid(self.body[y.astype(int), x.astype(int)])

    def body_under(self, track: Track) -> float:
        return float(self.body_at(track.points(np.linspace(*track.span_px, 9))).mean())


def _whole(frame: Bytes) -> list[Window]:
    return [(0, 0, frame.shape[1], len(frame))]


def around(shares: Floats, frame: Bytes) -> list[Window]:
    """A window that holds points, given as shares of the photo's width and height."""
    multiples = shares.clip(0, 1) * frame.shape[1::-1] / SEGMENTER_MULTIPLE_PX
    corners = np.r_[np.floor(multiples.min(axis=0)), np.ceil(multiples.max(axis=0))]
    x0, y0, x1, y1 = (corners.astype(int) * SEGMENTER_MULTIPLE_PX).tolist()
    return [(x0, y0, x1, y1)]


def _planes(networks: Networks, frame: Bytes, pick: Picker) -> Picture:
    if networks.entries["segmenter"].arch == "maskrcnn":
        return mask_planes(networks, frame)
    rows, columns = (side // SEGMENTER_STRIDE for side in frame.shape[:2])
    planes = np.zeros((len(Plane), rows, columns), np.float32)
    planes[Plane.BODY], planes[Plane.BAND] = _UNSEEN_BODY, _UNSEEN_BAND
    for window in pick(frame):
        x0, y0, x1, y1 = window
        (seen,) = networks.run("segmenter", segmenter_input(frame[y0:y1, x0:x1]))
        x0, y0, x1, y1 = (side // SEGMENTER_STRIDE for side in window)
        planes[:, y0:y1, x0:x1] = seen
    return planes


def view_photo(networks: Networks, photo: Photo, side_px: int, pick: Picker | None = None) -> View:
    """Reduced to about as many pixels as a square of `side_px`. `pick` limits it to windows."""
    size_px = np.array(photo.size_px)
    multiples = np.rint(size_px * side_px / photo.side_px / SEGMENTER_MULTIPLE_PX)
    width_px, height_px = (np.clip(multiples, 1, 128).astype(int) * SEGMENTER_MULTIPLE_PX).tolist()
    frame = photo.level().frame((width_px, height_px))
    body, band, log_step = _planes(networks, frame, pick or _whole)
    cell_px = size_px / (width_px, height_px) * SEGMENTER_STRIDE
    to_photo = np.column_stack([np.diag(cell_px), cell_px / 2 - 0.5])
    return View(side_px, frame, to_photo, body, sigmoid(band), log_step)
