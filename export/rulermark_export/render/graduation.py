"""Rows of ticks with their numerals and legends, in the patterns that real rulers use."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rulermark.kinds import INCH_MM, Rank, RowKind

from .chance import Chance, Colour
from .clutter import phrase
from .face import LEGENDS, Box, Face, Floats, Pen, Row, text_size_mm
from .glyphs import Glyphs


@dataclass(frozen=True)
class Edge:
    """Where a row goes: ticks stand on `root_mm + s * along`, for s up to `length_mm`."""

    face: Face
    rng: Chance
    glyphs: Glyphs
    ink: Colour
    root_mm: tuple[float, float]
    length_mm: float
    room_mm: float  # the depth that ticks and numerals may take
    along: tuple[int, int] = (1, 0)
    inward: tuple[int, int] = (0, 1)

    def point(self, s_mm: float, depth_mm: float) -> tuple[float, float]:
        return (
            self.root_mm[0] + s_mm * self.along[0] + depth_mm * self.inward[0],
            self.root_mm[1] + s_mm * self.along[1] + depth_mm * self.inward[1],
        )

    def box(self, s0_mm: float, depth0_mm: float, s1_mm: float, depth1_mm: float) -> Box:
        return (*self.point(s0_mm, depth0_mm), *self.point(s1_mm, depth1_mm))

    def line(self, depth_mm: float, width_mm: float, end_mm: float) -> None:
        half_mm = width_mm / 2
        self.face.fill(self.box(0, depth_mm - half_mm, end_mm, depth_mm + half_mm), self.ink)

    def pen(self, height_mm: float) -> Pen:
        rng = self.rng
        turns = rng.pick({0: 5, 2: 3.5, 1: 0.8, 3: 0.8})
        return Pen(
            rng.choice(self.glyphs.fonts), self.ink, height_mm, rng.uniform(0.7, 1.15), turns
        )

    def size(self, text: str, pen: Pen) -> tuple[float, float]:
        """The room that text takes along the row and inward."""
        x_mm, y_mm = text_size_mm(text, pen)
        return (x_mm, y_mm) if self.along[0] else (y_mm, x_mm)

    def ticks(
        self,
        kind: RowKind,
        at_mm: Floats,
        ranks: NDArray[np.int64],
        lengths_mm: Floats,
        widths_mm: Floats,
        step_mm: float,
        centred: bool = False,
    ) -> None:
        starts_mm = (lengths_mm.max() - lengths_mm) / 2 if centred else np.zeros(len(at_mm))
        columns = (at_mm, starts_mm, lengths_mm, widths_mm / 2)
        for s, start, length, half in zip(*(c.tolist() for c in columns), strict=True):
            self.face.fill(self.box(s - half, start, s + half, start + length), self.ink)
        short_mm = float(lengths_mm[ranks >= min(Rank.MINOR, ranks.max())].min())
        origin_mm = self.point(0, (lengths_mm.max() if centred else short_mm) / 2)
        row = Row(kind, origin_mm, self.along, self.inward, at_mm, ranks, short_mm, step_mm)
        self.face.rows.append(row)

    def numerals(
        self, at_mm: Floats, texts: list[str], pen: Pen, tip_mm: float, clear_mm: float
    ) -> float:
        """Print one text at each tick, past its tip or beside it. Returns the depth taken."""
        side = self.rng.pick({0: 6, -1: 2, 1: 1.2})
        gap_mm = pen.height_mm * self.rng.uniform(0.08, 0.35)
        start_mm = (max(clear_mm, tip_mm - pen.height_mm) if side else tip_mm) + gap_mm
        deepest_mm = tip_mm
        for s_mm, text in zip(at_mm.tolist(), texts, strict=True):
            if text:
                width_mm, depth_mm = self.size(text, pen)
                centre = self.point(s_mm + side * (width_mm / 2 + gap_mm), start_mm + depth_mm / 2)
                self.face.write(text, centre, pen, numeral=True)
                deepest_mm = max(deepest_mm, start_mm + depth_mm)
        return deepest_mm

    def legend(self, unit: str, s_mm: float, depth_mm: float, pen: Pen, room_mm: float) -> None:
        word = self.rng.choice(LEGENDS[unit])
        width_mm = self.size(word, pen)[0]
        pen = replace(pen, height_mm=pen.height_mm * min(1, room_mm / width_mm))
        self.face.write(word, self.point(s_mm, depth_mm + self.size(word, pen)[1] / 2), pen)


def _ranks(index: NDArray[np.int64], per_major: int, minors: int) -> NDArray[np.int64]:
    ranks = np.zeros(len(index), np.int64)
    for rank, parts in ((Rank.MINOR, minors), (Rank.HALF, 2), (Rank.MAJOR, 1)):
        ranks[index * parts % per_major == 0] = rank
    return ranks


def _counting(rng: Chance, count: int, first: int) -> list[int]:
    return list(range(first, first + count))[:: rng.sign()]


def metric(edge: Edge, halves_to_mm: int | None = None) -> float:
    """Millimetres grouped 1-5-10, some with half millimetres. Returns the depth taken."""
    rng = edge.rng
    if halves_to_mm is None:
        halves_to_mm = rng.pick({0: 7, 1000: 1.9, 50: 0.6, 20: 0.3, 10: 0.2})
    index = np.arange(int(edge.length_mm) * 2 + 1)
    index = index[(index % 2 == 0) | (index < halves_to_mm * 2)]
    at_mm, ranks = index / 2, _ranks(index, 20, 10)
    numbered = rng.hit(0.88)
    short_mm = min(rng.log_uniform(1.1, 4.5), edge.room_mm * 0.33)
    half_mm = short_mm * (1 if numbered and rng.hit(0.05) else rng.uniform(1.15, 1.7))
    major_mm = half_mm * rng.uniform(1.12, 1.6)
    if numbered and half_mm > short_mm and rng.hit(0.2):
        major_mm = half_mm
    boxed = rng.hit(0.25 if halves_to_mm else 0.06)  # a line joins the millimetres' tips
    if boxed or rng.hit(0.08):
        major_mm = min(half_mm * rng.uniform(1.2, 2.2), max(major_mm, edge.room_mm * 0.8))
    lengths_mm = np.array([short_mm * rng.uniform(0.45, 0.88), short_mm, half_mm, major_mm])[ranks]
    if rng.hit(0.03):  # ticks that rise like a roof towards each fifth
        rise = (5 - np.abs(at_mm % 10 - 5)) / 5
        lengths_mm = np.where(
            ranks == Rank.MINOR, short_mm + rise * (half_mm - short_mm), lengths_mm
        )
    width_mm = rng.log_uniform(0.08, 0.26 if halves_to_mm else 0.42)
    bold = rng.uniform(1.2, 2) if rng.hit(0.25) else 1
    widths_mm = width_mm * np.array([1, 1, bold**0.5, bold])[ranks]
    centred = rng.hit(0.03)
    edge.ticks(RowKind.METRIC, at_mm, ranks, lengths_mm, widths_mm, 1.0, centred)
    if not centred and rng.hit(0.2):
        edge.line(0, width_mm, at_mm[-1])
    if boxed:
        edge.line(short_mm, width_mm, at_mm[-1])
    if rng.hit(0.5 if boxed else 0.03):
        edge.line(major_mm, width_mm, at_mm[-1])
    if not numbered:
        return major_mm
    pen = edge.pen(min(rng.log_uniform(1.7, 5.5), max(1.5, edge.room_mm - major_mm)))
    majors_mm = at_mm[ranks == Rank.MAJOR]
    values = _counting(rng, len(majors_mm), rng.pick({0: 7, rng.randrange(1, 95): 3}))
    style = rng.pick({"cm": 7, "mm": 2.2, "tape": 0.8})
    if style == "mm":
        pen = replace(pen, height_mm=min(pen.height_mm, 3.2))
        texts = [str(value * 10) for value in values]
    else:
        texts = [str(v % 10 if style == "tape" and v % 10 else v) for v in values]
    if rng.hit(0.4):
        texts = ["" if text == "0" else text for text in texts]
    depth_mm = major_mm
    if rng.hit(0.04):  # every millimetre numbered, in small print
        small = replace(pen, height_mm=1.3, stretch=0.8)
        for s_mm in at_mm[(ranks == Rank.MINOR) | (ranks == Rank.HALF)].tolist():
            edge.face.write(str(int(s_mm) % 10), edge.point(s_mm, half_mm + 0.9), small)
        depth_mm = max(major_mm, half_mm + 1.6)
    used_mm = edge.numerals(majors_mm, texts, pen, depth_mm, half_mm)
    if rng.hit(0.25):  # a maker's name between two numerals
        small = replace(pen, height_mm=rng.uniform(1.2, 2), turns=pen.turns // 2 * 2)
        at = edge.point(rng.choice(majors_mm) + 5, depth_mm + 0.4 + small.height_mm / 2)
        edge.face.write(phrase(rng, 1)[: rng.randint(2, 6)], at, small)
    if rng.hit(0.6):
        s_mm = 5 if values[0] <= values[-1] else majors_mm[-1] - 5
        unit = "mm" if style == "mm" or rng.hit(0.3) else "cm"
        edge.legend(
            unit, s_mm, depth_mm + 0.4, replace(pen, height_mm=min(pen.height_mm, 2.5)), 4.5
        )
    return used_mm


def inch(edge: Edge, decimal: bool, parts: int | None = None) -> float:
    """Inches in `parts` equal steps. Returns the depth taken."""
    rng = edge.rng
    if parts is None:
        parts = rng.pick({10: 5, 20: 2, 50: 1} if decimal else {8: 2, 16: 6, 32: 2.5, 4: 0.5})
    index = np.arange(int(edge.length_mm / INCH_MM * parts) + 1)
    at_mm, ranks = index * INCH_MM / parts, _ranks(index, parts, 10 if decimal else 8)
    series = (100, 50, 20, 10, 2, 1) if decimal else (32, 16, 8, 4, 2, 1)
    divisions = [d for d in series if parts % d == 0 and (parts, d) != (100, 50)]
    longest_mm = min(rng.uniform(4, 10), edge.room_mm * 0.75)
    steps = np.cumsum([rng.uniform(0.8, 2.5)] + [rng.uniform(0.4, 1.2) for _ in divisions[1:]])
    lengths_mm = np.zeros(len(index))
    for division, step in zip(divisions, steps, strict=True):
        lengths_mm[index * division % parts == 0] = longest_mm * step / steps[-1]
    width_mm = min(rng.log_uniform(0.1, 0.4), INCH_MM / parts * 0.35)
    kind = RowKind.TENTHS if decimal else RowKind.EIGHTHS
    edge.ticks(kind, at_mm, ranks, lengths_mm, np.full(len(index), width_mm), 1.5)
    if rng.hit(0.15):
        edge.line(0, width_mm, at_mm[-1])
    pen = edge.pen(min(rng.log_uniform(2.2, 6), max(1.8, edge.room_mm - longest_mm * 0.7)))
    majors_mm = at_mm[ranks == Rank.MAJOR]
    values = _counting(rng, len(majors_mm), rng.pick({0: 7, rng.randrange(1, 35): 3}))
    clear_mm = float(lengths_mm[ranks < Rank.HALF].max())
    rising = values[0] <= values[-1]
    if decimal and (parts == 100 or rng.hit(0.5)):
        small = replace(pen, height_mm=rng.uniform(1.1, 1.6))
        for s_mm in at_mm[(ranks == Rank.MINOR) | (ranks == Rank.HALF)].tolist():
            tenth = round(s_mm / INCH_MM * 10) % 10
            depth_mm = float(lengths_mm[round(s_mm / INCH_MM * parts)]) + 1
            edge.face.write(str(tenth if rising else 10 - tenth), edge.point(s_mm, depth_mm), small)
    used_mm = edge.numerals(majors_mm, [str(v or "") for v in values], pen, longest_mm, clear_mm)
    # Nothing but its legend tells a lone rule in tenths from a metric one.
    if decimal or rng.hit(0.7):
        s_mm = 9 if rising else majors_mm[-1] - 9
        small = replace(pen, height_mm=min(pen.height_mm, 2.8))
        edge.legend("inch", s_mm, max(longest_mm * 0.85, clear_mm + 2 * decimal), small, 12)
    return used_mm


def sparse(edge: Edge, unit: str | None = "cm", parts: int | None = None) -> float:
    """Whole units only, as on a wound sticker. With no `unit` it prints no legend."""
    rng = edge.rng
    major_mm = INCH_MM if unit == "inch" else 10.0
    parts = parts or rng.pick({1: 4, 2: 1})
    index = np.arange(int(edge.length_mm / major_mm) * parts + 1)
    at_mm, ranks = index * major_mm / parts, _ranks(index, parts, 1)
    tick_mm, width_mm = min(rng.uniform(1.5, 6.5), edge.room_mm / 2), rng.log_uniform(0.12, 0.6)
    lengths_mm = np.where(ranks == Rank.MAJOR, tick_mm, tick_mm * rng.uniform(0.45, 0.7))
    centred = rng.hit(0.25)
    widths_mm = np.full(len(index), width_mm)
    edge.ticks(RowKind.SPARSE, at_mm, ranks, lengths_mm, widths_mm, major_mm / 9, centred)
    if rng.hit(0.7):
        edge.line(tick_mm / 2 if centred else 0, width_mm, at_mm[-1])
    if unit is None and rng.hit(0.5):
        return tick_mm
    pen = edge.pen(rng.uniform(1.6, 3.4))
    majors_mm = at_mm[ranks == Rank.MAJOR]
    texts = [str(value) for value in _counting(rng, len(majors_mm), rng.choice((0, 0, 1)))]
    if unit and rng.hit(0.5):
        word = rng.choice([word for word in LEGENDS[unit] if len(word) < 5])
        texts = ["" if text == "0" else text + word for text in texts]
        pen = replace(pen, height_mm=min(pen.height_mm, 2.5), turns=pen.turns // 2 * 2)
        return edge.numerals(majors_mm, texts, pen, tick_mm, 0.5)
    used_mm = edge.numerals(majors_mm, texts, pen, tick_mm, 0.5)
    if unit:
        below = rng.hit(0.5)
        s_mm = rng.uniform(5, at_mm[-1] - 5) if below else major_mm / 2
        edge.legend(unit, s_mm, used_mm + 1 if below else tick_mm + 0.4, pen, 16 if below else 4.5)
        used_mm += below * (pen.height_mm + 1)
    return used_mm


def blocks(edge: Edge) -> float:
    """Centimetre blocks, with millimetres in the first centimetre. Returns the depth taken."""
    rng = edge.rng
    count = int(edge.length_mm / 10)
    index = np.concatenate([np.arange(10), np.arange(1, count + 1) * 10])
    if rng.hit(0.5):
        index = count * 10 - index[::-1]
    at_mm, ranks = index.astype(np.float64), _ranks(index, 10, 10)
    tick_mm, width_mm = min(rng.uniform(3, 7), edge.room_mm * 0.45), rng.uniform(0.15, 0.45)
    short = 1 if rng.hit(0.5) else rng.uniform(0.35, 0.8)
    lengths_mm = tick_mm * np.array([0, short, min(1, short * 1.3), 1])[ranks]
    edge.ticks(RowKind.BLOCK, at_mm, ranks, lengths_mm, np.full(len(index), width_mm), 1.25)
    bar_mm = rng.uniform(1.2, 4)
    # The bar lies at the ticks' roots or at their tips.
    start_mm = -bar_mm if rng.hit(0.5) and edge.root_mm[1] > bar_mm else tick_mm
    first = rng.randrange(2)
    for block in range(count):
        box = edge.box(block * 10, start_mm, block * 10 + 10, start_mm + bar_mm)
        edge.face.frame(box, width_mm, edge.ink)
        if block % 2 == first:
            edge.face.fill(box, edge.ink)
    if rng.hit(0.5):
        edge.line(0 if start_mm > 0 else tick_mm, width_mm, count * 10)
    pen = edge.pen(rng.uniform(2, 4))
    texts = [str(value) for value in range(count + 1)][:: 1 if index[1] == 1 else -1]
    depth_mm = max(tick_mm, start_mm + bar_mm)
    if start_mm < 0 and edge.root_mm[1] > bar_mm + 6:
        behind = replace(edge, inward=(0, -1))
        behind.numerals(at_mm[ranks == Rank.MAJOR], texts, pen, bar_mm, bar_mm)
    else:
        depth_mm = edge.numerals(at_mm[ranks == Rank.MAJOR], texts, pen, depth_mm, depth_mm)
    edge.legend("cm", 4 if index[1] == 1 else count * 10 - 4, depth_mm + 1, pen, 8)
    return depth_mm + pen.height_mm + 1


def plain(edge: Edge, pitch_mm: float | None = None) -> float:
    """Close ticks that are all alike, and so have no unit."""
    pitch_mm = pitch_mm or edge.rng.choice((1, 1, 2, INCH_MM / 16))
    at_mm = np.arange(0, edge.length_mm, pitch_mm)
    tick_mm, ones = min(edge.rng.uniform(1.5, 5), edge.room_mm / 2), np.ones(len(at_mm))
    ranks, width_mm = np.full(len(at_mm), Rank.MINOR), edge.rng.uniform(0.1, 0.4)
    edge.ticks(RowKind.PLAIN, at_mm, ranks, ones * tick_mm, ones * width_mm, pitch_mm * 0.8)
    return tick_mm


def comb(edge: Edge) -> None:
    """A reticle's 10 mm in ticks of 0.1, 0.5 and 1 mm."""
    rng = edge.rng
    index = np.arange(101)
    ranks = _ranks(index, 10, 10)
    short_mm = rng.uniform(0.09, 0.24)
    half_mm = short_mm * rng.uniform(1.4, 2.1)
    major_mm = half_mm * rng.uniform(1.3, 1.9)
    width_mm = rng.uniform(0.012, 0.05)
    lengths_mm = np.array([0, short_mm, half_mm, major_mm])[ranks]
    edge.ticks(RowKind.COMB, index / 10, ranks, lengths_mm, np.full(101, width_mm), 0.12)
    if rng.hit(0.85):
        edge.line(0, width_mm, 10)
    pen = replace(edge.pen(rng.uniform(0.35, 0.75)), turns=rng.choice((0, 2)))
    depth_mm = -rng.uniform(0.2, 0.5) - pen.height_mm / 2
    edge.face.write(rng.choice(("mm", "MM")), edge.point(rng.choice((0.5, 9.5)), depth_mm), pen)


def reticle(edge: Edge) -> None:
    """A reticle's separate millimetre ticks, every fifth longer."""
    rng = edge.rng
    index = np.arange(int(edge.length_mm) + 1)
    ranks = np.where(index % 5, Rank.MINOR, Rank.HALF)
    short_mm = rng.uniform(0.25, 0.8)
    long_mm = short_mm * rng.uniform(1.35, 2.1)
    lengths_mm = np.where(index % 5, short_mm, long_mm)
    widths_mm = np.full(len(index), rng.log_uniform(0.02, 0.13))
    at_mm, centred = index.astype(np.float64), rng.hit(0.5)
    edge.ticks(RowKind.RETICLE, at_mm, ranks, lengths_mm, widths_mm, 0.3, centred)
    if rng.hit(0.12):
        edge.line(long_mm / 2 * centred, widths_mm[0], at_mm[-1])
    pen = edge.pen(rng.uniform(0.2, 0.6))
    if rng.hit(0.45):
        texts = [str(value) for value in index[::5]][:: rng.sign()]
        edge.numerals(at_mm[::5], texts, pen, long_mm + 0.1, long_mm)
    if rng.hit(0.25):
        edge.legend("mm", rng.choice((2, at_mm[-1] - 2)), long_mm + 0.2, pen, 2)
