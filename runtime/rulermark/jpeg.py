"""Decodes a JPEG strictly, and a large one no finer than is needed."""

import math
import re

import numpy as np
import simplejpeg  # type: ignore[import-untyped]

from rulermark_geometry.arrays import Bytes

from .levels import Level
from .preprocess import as_grey

# After these, libjpeg goes on with the rest of the picture grey or shifted sideways.
_DATA_LOST = re.compile(r"premature end|bad \w+ code|instead of RST", re.IGNORECASE)
_FACTORS = (8, 4, 2, 1)
_LEAST_PIXELS = 1_500_000  # to decode fewer saves little, and most rulers would need more


def decode_strictly(
    data: bytes, least_size_px: tuple[int, int] = (0, 0), grey: bool = False
) -> Bytes | None:
    """Raises ValueError when data is lost. None for a camera's harmless quirk, such as padding."""
    width_px, height_px = least_size_px
    try:
        pixels = simplejpeg.decode_jpeg(
            data, "GRAY" if grey else "RGB", min_width=width_px, min_height=height_px, strict=True
        )
    except ValueError as error:
        if _DATA_LOST.search(str(error)):
            raise
        return None
    return np.asarray(pixels[..., 0] if grey else pixels, np.uint8)


class Jpeg:
    """Half the size takes about two thirds of the time, and a quarter of the memory."""

    def __init__(self, data: bytes, stored_px: tuple[int, int], orientation: int) -> None:
        self._data, self._stored_px, self._orientation = data, stored_px, orientation
        self.size_px = (stored_px[1], stored_px[0]) if orientation >= 5 else stored_px
        self._decoded: dict[tuple[int, bool], Bytes] = {}
        self._most = math.sqrt(math.prod(stored_px) / _LEAST_PIXELS)

    def _factor(self, coarsest_px: float) -> int:
        return next(f for f in _FACTORS if f <= max(1, min(coarsest_px, self._most)))

    def _decode(self, factor: int, grey: bool) -> Bytes | None:
        if grey and (factor, False) in self._decoded:
            return as_grey(self._decoded[factor, False])
        width_px, height_px = (math.ceil(side_px / factor) for side_px in self._stored_px)
        stored = decode_strictly(self._data, (width_px, height_px) if factor > 1 else (0, 0), grey)
        return None if stored is None or stored.shape[:2] != (height_px, width_px) else stored

    def level(self, coarsest_px: float = math.inf, grey: bool = False) -> Level | None:
        """The most reduced picture whose pixels are no larger than that."""
        factor = self._factor(coarsest_px)
        if (stored := self._decoded.get((factor, grey))) is None:
            if (stored := self._decode(factor, grey)) is None:
                return None
            self._decoded[factor, grey] = stored
        return Level(stored, self.size_px, self._orientation, factor)
