"""Turns the digit detector's planes into digits and legends with their boxes."""

from dataclasses import dataclass

import cv2
import numpy as np

from rulermark_geometry.arrays import Floats, Picture

from .kinds import SYMBOLS
from .networks import Networks, sigmoid, softmax
from .preprocess import DIGIT_STRIDE, digit_input

_FLOOR = 0.1  # the paper's


@dataclass(frozen=True, eq=False)
class Detection:
    symbol: str
    box: Floats  # x0, y0, x1, y1 in the strip
    score: float
    orientation: int  # see ORIENTATIONS

    @property
    def centre(self) -> Floats:
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def size(self) -> Floats:
        return self.box[2:] - self.box[:2]


def detect_symbols(networks: Networks, strip: Picture) -> list[Detection]:
    """The digits and legends in a grey strip, the surest first."""
    (logits,), boxes, symbols, turns = networks.run("digits", digit_input(strip))
    heat = sigmoid(logits)
    # Neighbouring digits can be under two cells apart, so only a cross of cells competes.
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    y, x = np.nonzero((heat >= cv2.dilate(heat, cross)) & (heat > _FLOOR))
    chances = softmax(symbols[:, y, x])
    scores = heat[y, x] * chances.max(axis=0, initial=0)
    order = np.argsort(-scores)[:400]
    y, x, scores, classes = y[order], x[order], scores[order], chances[:, order].argmax(axis=0)
    centres = (np.stack([x, y]) + boxes[:2, y, x] + 0.5).T * DIGIT_STRIDE - 0.5
    sizes = np.exp(boxes[2:, y, x]).T * DIGIT_STRIDE
    gaps = np.abs(centres[:, None] - centres)
    repeats = np.tril((gaps < 0.3 * (sizes[:, None] + sizes) / 2).all(axis=2), -1).any(axis=1)

    # 0, 1 and 8 look alike in several orientations, and a 6 is a 9 upside down, so the symbols
    # of one line and size vote. A 6 votes for both of its readings.
    own = softmax(turns[:, y, x]).T.astype(float)
    flipped = own[:, np.arange(own.shape[1]) ^ 2]
    sixes = classes == SYMBOLS.index("6")
    votes = (
        np.log(np.where(sixes[:, None], own + flipped, own) + 0.03) * (scores * ~repeats)[:, None]
    )
    heights = sizes.max(axis=1)
    alike = np.abs(np.log(heights[:, None] / heights)) < 0.3
    in_line = alike & (gaps.min(axis=2) < 0.6 * heights)
    orientations = ((in_line + 0.1 * alike) @ votes + 1e-3 * own).argmax(axis=1)
    rows = np.arange(len(own))
    classes[sixes & (flipped[rows, orientations] > own[rows, orientations])] = SYMBOLS.index("9")
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
    return [
        Detection(SYMBOLS[classes[i]], corners[i], float(scores[i]), int(orientations[i]))
        for i in np.flatnonzero(~repeats)
    ]
