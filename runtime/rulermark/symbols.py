"""The digits and legends in a strip, with their boxes and orientations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulermark_geometry.arrays import Floats, Picture

from .guesses import Guesses, glance, look_again
from .kinds import SYMBOLS
from .networks import Networks

_SIX, _NINE = SYMBOLS.index("6"), SYMBOLS.index("9")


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


def detect_symbols(networks: Networks, strip: Picture) -> list[Detection]:
    """The digits and legends in a grey strip, with a second look at each."""
    guesses = glance(networks, strip)
    return name_symbols(look_again(networks, strip, guesses, guesses.scores > 0))


def name_symbols(guesses: Guesses) -> list[Detection]:
    """The surest first. The symbols of one line and size vote on their orientation.

    0, 1 and 8 look alike in several, and a 6, which may be a 9 upside down, votes for both.
    """
    centres, sizes, beliefs, own = guesses
    classes, scores, heights = beliefs.argmax(axis=1), guesses.scores, guesses.heights
    flipped, sixes = own[:, np.arange(own.shape[1]) ^ 2], classes == _SIX
    votes = np.log(np.where(sixes[:, None], own + flipped, own) + 0.03) * scores[:, None]
    alike = np.abs(np.log(heights[:, None] / heights)) < 0.3
    in_line = alike & (np.abs(centres[:, None] - centres).min(axis=2) < 0.6 * heights)
    orientations = ((in_line + 0.1 * alike) @ votes + 1e-3 * own).argmax(axis=1)
    rows = np.arange(len(own))
    classes[sixes & (flipped[rows, orientations] > own[rows, orientations])] = _NINE
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
    return [
        Detection(SYMBOLS[index], box, float(score), int(orientation))
        for index, box, score, orientation in zip(classes, boxes, scores, orientations, strict=True)
    ]
