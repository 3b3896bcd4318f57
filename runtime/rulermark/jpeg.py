"""Decodes a JPEG strictly, and a large one no finer than is needed."""

import math
import re

import numpy as np
import simplejpeg  # type: ignore[import-untyped]

from rulermark_geometry.arrays import Bytes

from .levels import Level

# After these, libjpeg goes on with the rest of the picture grey or shifted sideways.
_DATA_LOST = re.compile(r"premature end|bad \w+ code|instead of RST", re.IGNORECASE)
_FACTORS = (8, 4, 2, 1)
_LEAST_PIXELS = 1_500_000  # to decode fewer saves little, and most rulers would need more


def decode_strictly(data: bytes, least_size_px: tuple[int, int] = (0, 0)) -> Bytes | None:
    """Raises ValueError when data is lost. None for a camera's harmless quirk, such as padding."""
    width_px, height_px = least_size_px
    try:
        rgb = simplejpeg.decode_jpeg(data, min_width=width_px, min_height=height_px, strict=True)
    except ValueError as error:
        if _DATA_LOST.search(str(error)):
            raise
        return None
    return np.asarray(rgb, np.uint8)


class Jpeg:
    """Half the size takes about two thirds of the time, and a quarter of the memory."""

    def __init__(self, data: bytes, stored_px: tuple[int, int], orientation: int) -> None:
        self._data, self._stored_px, self._orientation = data, stored_px, orientation
        self.size_px = (stored_px[1], stored_px[0]) if orientation >= 5 else stored_px
        self._decoded: dict[int, Bytes] = {}
        self._most = math.sqrt(math.prod(stored_px) / _LEAST_PIXELS)

    def level(self, coarsest_px: float = math.inf) -> Level | None:
        """The most reduced picture whose pixels are no larger than that."""
        factor = next(f for f in _FACTORS if f <= max(1, min(coarsest_px, self._most)))
        if (stored := self._decoded.get(factor)) is None:
            width_px, height_px = (math.ceil(side_px / factor) for side_px in self._stored_px)
            least_px = (width_px, height_px) if factor > 1 else (0, 0)
            stored = decode_strictly(self._data, least_px)
            if stored is None or stored.shape[:2] != (height_px, width_px):
                return None
            self._decoded[factor] = stored
        return Level(stored, self.size_px, self._orientation, factor)
