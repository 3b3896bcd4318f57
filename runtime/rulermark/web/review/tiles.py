"""A photo as square tiles at halving sizes, so that the browser never holds all of a large one."""

import cv2
import numpy as np

from rulermark_geometry.arrays import Bytes

from ...errors import InputError
from ...photo import Photo
from ...pictures import encode_picture

TILE_PX = 512
LEVELS = 8


class Pyramid:
    """A pixel of level n covers exactly 2ⁿ pixels each way, so drawings line up at every zoom."""

    def __init__(self, photo: Photo) -> None:
        self.photo = photo
        self._levels = {0: photo.rgb}

    def _level(self, level: int) -> Bytes:
        if level not in self._levels:
            rgb = self._level(level - 1)
            odd_rows, odd_columns = (side % 2 for side in rgb.shape[:2])
            even = rgb
            if odd_rows or odd_columns:
                padded = cv2.copyMakeBorder(rgb, 0, odd_rows, 0, odd_columns, cv2.BORDER_REPLICATE)
                even = np.asarray(padded, np.uint8)
            half = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels[level] = np.asarray(half, np.uint8)
        return self._levels[level]

    def tile(self, level: int, column: int, row: int) -> bytes:
        """As JPEG. Tiles at the right and bottom edges are smaller."""
        if level >= LEVELS:
            raise InputError("there is no such tile")
        rgb = self._level(level)[row * TILE_PX :, column * TILE_PX :][:TILE_PX, :TILE_PX]
        if not rgb.size:
            raise InputError("there is no such tile")
        return encode_picture(rgb)
