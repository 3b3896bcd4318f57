"""Turns the digit detector's planes into digits and legends with their boxes."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rulermark_geometry.arrays import Bools, Floats, Picture

from .kinds import SYMBOLS
from .networks import Networks, sigmoid, softmax
from .paper_networks import digit_boxes
from .preprocess import DIGIT_MULTIPLE_PX, DIGIT_STRIDE, digit_input

_FLOOR = 0.1  # the paper's
_SMALL_PX, _CLOSER = 15, 1.7  # the detector is best on print 15 to 30 px high
_MARGIN_PX = (120, 16)


@dataclass(frozen=True, eq=False)
class Detection:
    symbol: str
    box: Floats  # x0, y0, x1, y1 in the strip
    score: float
    orientation: int  # see ORIENTATIONS

    @cached_property
    def centre(self) -> Floats:
        return (self.box[:2] + self.box[2:]) / 2

    @cached_property
    def size(self) -> Floats:
        return self.box[2:] - self.box[:2]

    @cached_property
    def height(self) -> float:
        """As the symbol is read, whichever way it is turned."""
        return float(self.size[1 - self.orientation % 2])


def detect_symbols(networks: Networks, strip: Picture, closely: bool = True) -> list[Detection]:
    """The digits and legends in a grey strip, the surest first.

    `closely` takes a second, enlarged look at the part that holds small print.
    """
    if networks.entries["digits"].arch == "retinanet":
        return _by_retinanet(networks, strip)
    found = _detect(networks, strip)
    return look_closer(networks, strip, found) if closely else found


def look_closer(networks: Networks, strip: Picture, found: list[Detection]) -> list[Detection]:
    """Enlarges the part that holds small print. With none, `found` itself comes back."""
    small = [item.box for item in found if item.height < _SMALL_PX and item.score > 1.5 * _FLOOR]
    if not small or networks.entries["digits"].arch == "retinanet":
        return found
    low = np.maximum(np.min(small, axis=0)[:2] - _MARGIN_PX, 0).astype(int)
    high = (np.max(small, axis=0)[2:] + _MARGIN_PX).astype(int)
    part = strip[low[1] : high[1], low[0] : high[0]]
    multiples = np.ceil(np.multiply(part.shape[::-1], _CLOSER / DIGIT_MULTIPLE_PX)).astype(int)
    size = multiples * DIGIT_MULTIPLE_PX
    zoom, corner = np.tile(size / part.shape[::-1], 2), np.tile(low, 2)
    larger = np.asarray(cv2.resize(part, size.tolist(), interpolation=cv2.INTER_CUBIC), np.float32)
    again = [replace(d, box=(d.box + 0.5) / zoom - 0.5 + corner) for d in _detect(networks, larger)]
    # Where the two looks see one symbol, the look that suits its size counts for more.
    ranked = [(d.score * (0.7 if d.size.max() < _SMALL_PX else 1), d) for d in found]
    ranked += [(d.score * (0.7 if d.size.max() > 1.5 * _SMALL_PX else 1), d) for d in again]
    return _distinct([replace(d, score=score) for score, d in ranked])


def _distinct(found: list[Detection]) -> list[Detection]:
    """The surest first, less each one that lies where a surer one does."""
    found = sorted(found, key=lambda item: -item.score)
    centres, sizes = (
        np.reshape([getattr(d, n) for d in found], (-1, 2)) for n in ("centre", "size")
    )
    return [
        item for item, repeat in zip(found, _repeats(centres, sizes), strict=True) if not repeat
    ]


def _repeats(centres: Floats, sizes: Floats) -> Bools:
    gaps = np.abs(centres[:, None] - centres)
    return np.asarray(np.tril((gaps < 0.15 * (sizes[:, None] + sizes)).all(axis=2), -1).any(axis=1))


def _by_retinanet(networks: Networks, strip: Picture) -> list[Detection]:
    """It gives no orientation, so a digit that is wider than high is taken to lie on its side."""
    grey = np.nan_to_num(strip, nan=116).astype(np.uint8)
    found: list[Detection] = []
    for box, score, index in zip(*digit_boxes(networks, np.dstack([grey] * 3)), strict=True):
        wide = box[2] - box[0] > box[3] - box[1]
        symbol = SYMBOLS[index]
        found.append(Detection(symbol, box, float(score), int(wide == symbol.isdigit())))
    return _distinct(found)


def _detect(networks: Networks, strip: Picture) -> list[Detection]:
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
    repeats = _repeats(centres, sizes)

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
