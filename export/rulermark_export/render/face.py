"""A flat printed object, described in millimetres: x runs along it and y across it."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rulermark.kinds import SYMBOLS, RowKind

from .chance import Colour
from .glyphs import Glyph

Floats = NDArray[np.float64]
Box = tuple[float, float, float, float]

# A stamp is (x0, y0, x1, y1, shape, quarter turns, r, g, b); shapes from 0 up are glyph tiles.
RECTANGLE, ELLIPSE = -1, -2
LEGENDS = {
    "mm": ("mm", "mm", "MM", "mm.", "millimeters"),
    "cm": ("cm", "cm", "CM", "cm.", "Cm", "centimeters", "CENTIMETRES"),
    "inch": ("inch", "INCH", "Inches", "INCHES", "inches", "in", "IN"),
}
_LEGEND_OF = {word: legend for legend, words in LEGENDS.items() for word in words}


@dataclass(frozen=True)
class Material:
    """How a body takes the light. Amounts are fractions of its colour."""

    colour: Colour
    opacity: float = 1.0
    grain: float = 0.0
    grain_per_mm: tuple[float, float] = (3.0, 3.0)
    sheen: float = 0.0  # broad reflections, as on steel
    roundness: float = 0.0  # darker towards the long edges, as on a rod
    rim: float = 0.0  # a light or dark line along the outline


@dataclass(frozen=True)
class Pen:
    font: dict[str, Glyph]
    colour: Colour
    height_mm: float
    stretch: float = 1.0
    turns: int = 0  # quarter turns, clockwise


@dataclass(frozen=True)
class Symbol:
    """A printed digit or unit legend."""

    index: int  # into SYMBOLS
    box_mm: Box
    turns: int
    numeral: bool = False  # part of a number at a tick, not of other print


@dataclass(frozen=True)
class Row:
    """A row of ticks. `origin_mm` is the middle of a shortest tick at distance 0."""

    kind: RowKind
    origin_mm: tuple[float, float]
    along: tuple[int, int]
    inward: tuple[int, int]  # from a tick's root to its tip
    at_mm: Floats
    ranks: NDArray[np.int64]
    tick_mm: float  # the length of the shortest ticks
    step_mm: float  # the distance that a strip's zoom is set by

    def points_mm(self, at_mm: ArrayLike, inward_mm: float = 0.0) -> Floats:
        start = np.add(self.origin_mm, np.multiply(self.inward, inward_mm))
        return np.asarray(start + np.asarray(at_mm)[:, None] * self.along, np.float64)


@dataclass
class Face:
    """An outline, from `top_mm` to `bottom_mm` at each x, with what is printed on it."""

    x_mm: Floats
    top_mm: Floats
    bottom_mm: Floats
    material: Material
    has_body: bool = True
    ink_opacity: float = 1.0
    stamps: list[tuple[float, ...]] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    lines_mm: list[Box] = field(default_factory=list)
    scan: NDArray[np.uint8] | None = None  # an RGBA picture of the whole face, under the stamps

    @classmethod
    def rounded(cls, length_mm: float, width_mm: float, radius_mm: float, of: Material) -> "Face":
        radius_mm = min(radius_mm, length_mm / 2, width_mm / 2)
        angles = np.linspace(0, math.pi / 2, 7)
        x_mm, inset_mm = radius_mm * (1 - np.cos(angles)), radius_mm * (1 - np.sin(angles))
        top_mm = np.concatenate([inset_mm, inset_mm[::-1]])
        return cls(np.concatenate([x_mm, length_mm - x_mm[::-1]]), top_mm, width_mm - top_mm, of)

    @property
    def length_mm(self) -> float:
        return float(self.x_mm[-1])

    @property
    def width_mm(self) -> float:
        return float(self.bottom_mm.max())

    def fill(self, box_mm: Box, colour: Colour, shape: int = RECTANGLE) -> None:
        x0, y0, x1, y1 = box_mm
        self.stamps.append((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1), shape, 0, *colour))

    def frame(self, box_mm: Box, line_mm: float, colour: Colour) -> None:
        x0, y0, x1, y1 = box_mm
        for x in (x0, x1):
            self.fill((x - line_mm / 2, y0, x + line_mm / 2, y1), colour)
        for y in (y0, y1):
            self.fill((x0, y - line_mm / 2, x1, y + line_mm / 2), colour)

    def write(
        self, text: str, centre_mm: tuple[float, float], pen: Pen, numeral: bool = False
    ) -> None:
        """Print a line of text, and record its digits and legends as truth."""
        cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[pen.turns]
        scale_mm = pen.height_mm * pen.stretch

        def place(left: float, top: float, right: float, bottom: float) -> Box:
            top, bottom = (top + 0.5) * pen.height_mm, (bottom + 0.5) * pen.height_mm
            xa, xb = cos * left - sin * top, cos * right - sin * bottom
            ya, yb = sin * left + cos * top, sin * right + cos * bottom
            x, y = centre_mm
            return x + min(xa, xb), y + min(ya, yb), x + max(xa, xb), y + max(ya, yb)

        at_mm = -_advance_mm(text, pen) / 2
        x0, y0, x1, y1 = line_mm = place(at_mm, -1, -at_mm, 0)
        if any(x0 < b[2] and b[0] < x1 and y0 < b[3] and b[1] < y1 for b in self.lines_mm):
            return  # no printer sets one text over another
        self.lines_mm.append(line_mm)
        for word in text.split(" "):
            letters = []
            for character in word:
                glyph = pen.font[character]
                left, right = at_mm + glyph.left * scale_mm, at_mm + glyph.right * scale_mm
                box_mm = place(left, glyph.top, right, glyph.bottom)
                self.stamps.append((*box_mm, glyph.tile, pen.turns, *pen.colour))
                if character.isdigit():
                    self.symbols.append(Symbol(int(character), box_mm, pen.turns, numeral))
                else:
                    letters.append(box_mm)
                at_mm += glyph.advance * scale_mm
            if legend := _LEGEND_OF.get(word.lstrip("0123456789")):
                lefts, tops, rights, bottoms = zip(*letters, strict=True)
                box_mm = min(lefts), min(tops), max(rights), max(bottoms)
                self.symbols.append(Symbol(SYMBOLS.index(legend), box_mm, pen.turns))
            at_mm += _SPACE * scale_mm


_SPACE = 0.4


def _advance_mm(text: str, pen: Pen) -> float:
    advances = (_SPACE if c == " " else pen.font[c].advance for c in text)
    return sum(advances) * pen.height_mm * pen.stretch


def text_size_mm(text: str, pen: Pen) -> tuple[float, float]:
    """The room that a line of text takes in x and in y."""
    advance_mm = _advance_mm(text, pen)
    return (pen.height_mm, advance_mm) if pen.turns % 2 else (advance_mm, pen.height_mm)
