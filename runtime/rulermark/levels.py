"""Samples a photo at the coarsest resolution that serves, and as it is stored, not turned."""

from dataclasses import dataclass

import cv2
import numpy as np

from rulermark_geometry.arrays import Bytes, Floats, Picture
from rulermark_geometry.sampling import sample_strip

_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # for cv2.flip; from 5 up, after a transpose


def upright(rgb: Bytes, orientation: int) -> Bytes:
    """With an EXIF orientation applied."""
    turned = cv2.transpose(rgb) if orientation >= 5 else rgb
    flip = _FLIPS.get(orientation)
    return np.asarray(turned if flip is None else cv2.flip(turned, flip), np.uint8)


@dataclass(frozen=True, eq=False)
class Level:
    """A photo's pixels, reduced by `factor`. Its methods take places in the upright photo."""

    stored: Bytes
    size_px: tuple[int, int]  # of the upright photo
    orientation: int = 1  # still to be applied
    factor: int = 1

    @property
    def to_stored(self) -> Floats:
        """(2, 3), from the upright photo's pixels."""
        flip = _FLIPS.get(self.orientation)
        move = np.zeros((2, 3))
        for axis, flipped in enumerate((flip in (1, -1), flip in (0, -1))):
            move[axis, axis] = -1 if flipped else 1
            move[axis, 2] = flipped * (self.size_px[axis] - 1) - (self.factor - 1) / 2
        return (move[::-1] if self.orientation >= 5 else move) / self.factor

    def strip(self, centres_px: Floats, along_px: Floats, across_px: Floats, rows: int) -> Picture:
        """Of a grey level: see `sample_strip`."""
        move = self.to_stored
        turn = move[:, :2].T
        centres = centres_px @ turn + move[:, 2]
        return sample_strip(self.stored, centres, along_px @ turn, across_px @ turn, rows)

    def frame(self, size_px: tuple[int, int]) -> Bytes:
        """The whole photo, upright, at another size."""
        width_px, height_px = size_px[::-1] if self.orientation >= 5 else size_px
        if min(len(self.stored) / height_px, self.stored.shape[1] / width_px) > 1.3:
            # Area averaging is quick only by a whole factor.
            doubled = cv2.resize(self.stored, (2 * width_px, 2 * height_px))
            frame = cv2.resize(doubled, (width_px, height_px), interpolation=cv2.INTER_AREA)
        else:
            frame = cv2.resize(self.stored, (width_px, height_px), interpolation=cv2.INTER_CUBIC)
        return upright(np.asarray(frame, np.uint8), self.orientation)
