"""A photo with its ruler and digits marked, and the windows that training cuts from it."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from rulermark_geometry.arrays import Bytes, Floats, Ints

from .chance import Chance


@dataclass(frozen=True, eq=False)
class Labelled:
    rgb: Bytes
    body: Bytes  # 255 on a ruler
    corners_px: Floats = field(default_factory=lambda: np.empty((0, 4, 2)))  # of each symbol
    symbols: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # into SYMBOLS

    @property
    def size_px(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    def body_point_px(self, rng: Chance) -> Floats:
        """Somewhere on the ruler, or anywhere when there is none."""
        y, x = np.nonzero(self.body[::4, ::4])
        if not len(x):
            return np.array([rng.uniform(0, side) for side in self.size_px])
        index = rng.randrange(len(x))
        return np.array([4.0 * x[index], 4.0 * y[index]])

    def window(
        self, rng: Chance, size_px: tuple[int, int], zoom: float, aim_px: Floats, turn: Floats
    ) -> "Labelled":
        """Zoomed, changed by the (2, 2) `turn`, and cut so that `aim_px` is well inside."""
        small_px = np.maximum(np.rint(np.multiply(self.size_px, zoom)), 1).astype(int)
        zooms = small_px / self.size_px
        last_px, inner_px = small_px - 1, np.subtract(size_px, 1)
        centre_px = (aim_px + 0.5) * zooms - 0.5 + inner_px * [rng.uniform(-0.2, 0.2) for _ in "xy"]
        margin_px = np.minimum(inner_px, last_px) / 2
        centre_px = np.clip(centre_px, margin_px, last_px - margin_px)
        shift_px = np.rint(inner_px / 2 - turn @ centre_px)
        how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        rgb, body = (
            cv2.warpAffine(
                cv2.resize(picture, small_px.tolist(), interpolation=how),
                np.column_stack([turn, shift_px]),
                size_px,
                borderValue=(outside,) * 3,
            ).astype(np.uint8)
            for picture, outside in ((self.rgb, 116), (self.body, 0))
        )
        corners_px = ((self.corners_px + 0.5) * zooms - 0.5) @ turn.T + shift_px
        return Labelled(rgb, body, corners_px, self.symbols)


def random_turn(rng: Chance, flip: float, rotation_deg: float = 0, shear: float = 0) -> Floats:
    angle = math.radians(rng.uniform(-rotation_deg, rotation_deg))
    cos, sin = math.cos(angle), math.sin(angle)
    skew = [[-1 if rng.hit(flip) else 1, rng.uniform(-shear, shear)], [0, 1]]
    return np.asarray(np.array([[cos, -sin], [sin, cos]]) @ skew, np.float64)


def recoloured(rng: Chance, rgb: Bytes) -> Bytes:
    """With slightly other contrast, brightness, hue and saturation."""
    hsv = cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.uniform(-15, 15)) % 360
    hsv[..., 1] = np.minimum(hsv[..., 1] * rng.uniform(0.8, 1.2), 1)
    changed = (cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) - 128) * rng.uniform(0.8, 1.2)
    return np.asarray(np.clip(changed + 128 + rng.uniform(-20, 20), 0, 255), np.uint8)
