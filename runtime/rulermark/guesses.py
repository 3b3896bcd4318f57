"""Where symbols may be in a strip and what they may be: at a glance, and then one by one."""

from typing import NamedTuple

import cv2
import numpy as np

from rulermark_geometry.arrays import Bools, Floats, Picture

from .kinds import SYMBOLS
from .networks import Networks, sigmoid, softmax
from .paper_networks import digit_boxes
from .preprocess import DIGIT_STRIDE, ORIENTATIONS, digit_input, glyph_input

_FLOOR, _WARM = 0.05, 0.25
_MAX_GUESSES, _MAX_SECOND_LOOKS = 400, 96
_GLANCE_WEIGHT = 0.3


class Guesses(NamedTuple):
    """One row for each place, the surest first. A 9 is given as a 6 upside down."""

    centres: Floats
    sizes: Floats
    beliefs: Floats  # in each of SYMBOLS; the rest is in there being none
    turns: Floats  # the belief in each orientation

    @property
    def scores(self) -> Floats:
        return np.asarray(self.beliefs.max(axis=1))

    @property
    def legends(self) -> Bools:
        return np.asarray(self.beliefs.argmax(axis=1) > 9)

    @property
    def heights(self) -> Floats:
        """A digit is higher than it is wide, and a legend wider."""
        return np.asarray(np.where(self.legends, self.sizes.min(axis=1), self.sizes.max(axis=1)))

    @property
    def windows(self) -> Floats:
        """The size of each with its surroundings, which tell a legend from part of a word."""
        heights = self.heights[:, None]
        return np.asarray(np.maximum(self.sizes, heights) + heights)

    def pick(self, index: np.ndarray) -> "Guesses":
        return Guesses(*(column[index] for column in self))

    def distinct(self) -> "Guesses":
        """The surest first, less each one that lies where a surer one does."""
        ranked = self.pick(np.argsort(-self.scores)[:_MAX_GUESSES])
        gaps = np.abs(ranked.centres[:, None] - ranked.centres)
        same = (gaps < 0.15 * (ranked.sizes[:, None] + ranked.sizes)).all(axis=2)
        return ranked.pick(np.flatnonzero(~np.tril(same, -1).any(axis=1)))


def _by_retinanet(networks: Networks, strip: Picture) -> Guesses:
    """It gives no orientation, so a digit that is wider than high is taken to lie on its side."""
    grey = np.nan_to_num(strip, nan=116).astype(np.uint8)
    boxes, scores, classes = digit_boxes(networks, np.dstack([grey] * 3))
    sizes = np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    sideways = (sizes[:, 0] > sizes[:, 1]) == (classes < 10)
    beliefs = np.eye(len(SYMBOLS))[classes] * scores[:, None]
    return Guesses(boxes[:, :2] + sizes / 2, sizes, beliefs, np.eye(ORIENTATIONS)[sideways * 1])


def glance(networks: Networks, strip: Picture) -> Guesses:
    """By the digit detector, which sees the whole grey strip at once."""
    if networks.entries["digits"].arch == "retinanet":
        return _by_retinanet(networks, strip).distinct()
    (logits,), boxes, symbols, turns = networks.run("digits", digit_input(strip))
    heat = sigmoid(logits)
    # Small digits can be a cell apart, so a warm cell counts even if it is no peak.
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    y, x = np.nonzero(((heat >= cv2.dilate(heat, cross)) & (heat > _FLOOR)) | (heat > _WARM))
    guesses = Guesses(
        (np.stack([x, y]) + boxes[:2, y, x] + 0.5).T * DIGIT_STRIDE - 0.5,
        np.exp(boxes[2:, y, x], dtype=float).T * DIGIT_STRIDE,
        (heat[y, x] * softmax(symbols[:, y, x])).T.astype(float),
        softmax(turns[:, y, x]).T.astype(float),
    )
    return guesses.pick(guesses.scores > _FLOOR).distinct()


def look_again(networks: Networks, strip: Picture, guesses: Guesses, which: Bools) -> Guesses:
    """By the glyph network, which sees each by itself, and all at one size."""
    index = np.flatnonzero(which)[:_MAX_SECOND_LOOKS]
    if not len(index):
        return guesses
    first = guesses.pick(index)
    symbols, boxes, turns = networks.run_many(
        "glyphs", glyph_input(strip, first.centres, first.windows)
    )
    centres, sizes, beliefs, all_turns = again = Guesses(*map(np.copy, guesses))
    centres[index] += boxes[:, :2] * first.windows
    sizes[index] = np.exp(boxes[:, 2:]) * first.windows
    for column, seen in ((beliefs, softmax(symbols.T).T[:, :-1]), (all_turns, softmax(turns.T).T)):
        column[index] = _GLANCE_WEIGHT * column[index] + (1 - _GLANCE_WEIGHT) * seen
    return again.distinct()
