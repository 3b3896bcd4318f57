"""Picks the parts of a large frame that are worth the segmenter's time."""

import cv2
import numpy as np

from rulermark_geometry.arrays import Bytes

from .networks import Networks
from .preprocess import SCOUT_STRIDE, SEGMENTER_MULTIPLE_PX, scout_input
from .views import View, Window

_FLOOR = -1.2  # a logit
_HALF_SEEN_BAND = 0.3
_MARGIN_CELLS = 2


def scout(networks: Networks, first: View, frame: Bytes) -> list[Window]:
    """Windows round all that may be a row, and round any ruler that the first view half saw."""
    ((logits,),) = networks.run("scout", scout_input(frame))
    fold = SEGMENTER_MULTIPLE_PX // SCOUT_STRIDE
    cells = logits.reshape(len(logits) // fold, fold, -1, fold).max(axis=(1, 3)) > _FLOOR
    half_seen = ((first.body > 0) | (first.band > _HALF_SEEN_BAND)).astype(np.float32)
    cells |= cv2.resize(half_seen, cells.shape[::-1], interpolation=cv2.INTER_AREA) > 0.05
    wanted = cv2.dilate(cells.astype(np.uint8), np.ones((2 * _MARGIN_CELLS + 1,) * 2))
    while True:  # boxes that meet become one
        boxes = cv2.connectedComponentsWithStats(wanted)[2][1:]
        if (boxes[:, 2] * boxes[:, 3] == boxes[:, 4]).all():
            break
        for x, y, width, height, _ in boxes:
            wanted[y : y + height, x : x + width] = 1
    return [
        (x, y, x + width, y + height)
        for x, y, width, height, _ in (boxes * SEGMENTER_MULTIPLE_PX).tolist()
    ]
