"""The segmenter's scenes in grey, with the cells that a row of ticks runs through."""

import cv2
import numpy as np

from rulermark.preprocess import SCOUT_STRIDE, SEGMENTER_STRIDE, Plane, scout_input
from rulermark_geometry.arrays import Picture

from ..render.chance import Chance
from ..render.scene import Assets
from . import segmenter

_SIDE_PX = 224
_NO_RULER_SHARE = 0.35


def batch(rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    samples: list[tuple[Picture, ...]] = []
    for _ in range(size // 2):
        scene = segmenter.scene(rng, assets, (_SIDE_PX, _SIDE_PX), _NO_RULER_SHARE)
        shrink = SEGMENTER_STRIDE / SCOUT_STRIDE
        band = segmenter.targets(scene)[Plane.BAND]
        band = cv2.resize(band, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        sample = scout_input(scene.image), (band[None] > 0.12).astype(np.float32)
        # Rendering costs more than learning here, so each scene serves twice.
        samples += [sample, tuple(np.rot90(part, axes=(1, 2)) for part in sample)]
    return samples
