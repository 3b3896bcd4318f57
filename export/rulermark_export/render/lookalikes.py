"""Things that are no rulers: those that resemble one, lie under one, or hold one."""

from collections.abc import Callable

import numpy as np

from .chance import Chance
from .clutter import barcode, crowd, paragraph, patches, phrase
from .face import ELLIPSE, Face, Material, Pen
from .glyphs import Glyphs
from .rulers import stuff


def label(rng: Chance, glyphs: Glyphs) -> Face:
    body, ink = stuff(rng, rng.pick({"paper": 6, "plastic": 1, "dark": 1}))
    length_mm, width_mm = rng.uniform(35, 110), rng.uniform(10, 60)
    face = Face.rounded(length_mm, width_mm, rng.uniform(0, 4) * rng.hit(0.4), body)
    draw = paragraph if rng.hit(0.7) else crowd
    draw(face, rng, glyphs, (2, 1.5, length_mm - 2, width_mm - 1.5), ink)
    return face


def barcode_label(rng: Chance, glyphs: Glyphs) -> Face:
    body, ink = stuff(rng, "paper")
    length_mm, width_mm = rng.uniform(25, 60), rng.uniform(10, 25)
    face = Face.rounded(length_mm, width_mm, rng.uniform(0, 2), body)
    split_mm = width_mm * rng.uniform(0.4, 0.75)
    barcode(face, rng, (3, rng.uniform(0, 2), length_mm - 4, split_mm), ink)
    paragraph(face, rng, glyphs, (2, split_mm + 0.5, length_mm - 2, width_mm - 0.5), ink)
    return face


def chart(rng: Chance, glyphs: Glyphs) -> Face:
    body, ink = stuff(rng, rng.choice(("paper", "dark")))
    face = Face.rounded(rng.uniform(30, 100), rng.uniform(15, 50), 0, body)
    patches(face, rng, (2, 2, face.length_mm - 2, face.width_mm - 2), ink)
    return face


def depressor(rng: Chance, glyphs: Glyphs) -> Face:
    body, _ = stuff(rng, rng.pick({"wood": 3, "paper": 1, "steel": 1}))
    return Face.rounded(rng.uniform(70, 150), rng.uniform(10, 20), 10, body)


def retractor(rng: Chance, glyphs: Glyphs) -> Face:
    body, _ = stuff(rng, rng.choice(("steel", "clear", "plastic")))
    x_mm = np.linspace(0, rng.uniform(60, 140), 16)
    top_mm = rng.uniform(2, 12) * (1 + np.sin(x_mm / rng.uniform(15, 40)))
    bottom_mm = top_mm + np.linspace(rng.uniform(6, 25), rng.uniform(6, 25), 16)
    return Face(x_mm, top_mm, bottom_mm, body)


def handle(rng: Chance, glyphs: Glyphs) -> Face:
    """A mirror's knurled handle, a screw or a cable."""
    colour = rng.colour((0, rng.choice((0.1, 0.9))), (0.15, 0.9))
    body = Material(colour, sheen=0.3, roundness=rng.uniform(0.3, 0.9))
    face = Face.rounded(rng.uniform(60, 160), rng.uniform(2, 9), 2, body)
    if rng.hit(0.6):
        pitch_mm, ink = rng.log_uniform(0.6, 4), rng.colour((0, 0.1), (0, 0.4))
        for x_mm in np.arange(rng.uniform(0, 30), face.length_mm, pitch_mm).tolist():
            face.fill((x_mm, 0, x_mm + pitch_mm * 0.4, face.width_mm), ink)
    return face


def _grid(face: Face, pitch_mm: float, line_mm: float, rng: Chance, wobble: float) -> None:
    ink = rng.colour((0, 0.3), (0.85, 1) if wobble else (0.1, 0.8))
    bold = 2 if not wobble and rng.hit(0.3) else 1
    for index in range(int(max(face.length_mm, face.width_mm) / pitch_mm)):
        at_mm = (index + rng.uniform(-wobble, wobble)) * pitch_mm
        end_mm = at_mm + line_mm * (1 if index % 5 else bold)
        face.fill((at_mm, 0, end_mm, face.width_mm), ink)
        face.fill((0, at_mm, face.length_mm, end_mm), ink)


def gauze(rng: Chance, glyphs: Glyphs) -> Face:
    body = Material(rng.colour((0, 0.2), (0.7, 1)), rng.uniform(0.1, 0.9), 0.1, (1, 1), 0.15)
    face = Face.rounded(rng.uniform(30, 90), rng.uniform(15, 60), 6, body)
    pitch_mm = rng.log_uniform(0.8, 3)
    _grid(face, pitch_mm, pitch_mm * 0.35, rng, 0.15)
    return face


def teeth(rng: Chance, glyphs: Glyphs) -> Face:
    face = Face.rounded(70, 13, 4, Material(rng.warm((-0.03, 0.02), 0.6, 0.3), sheen=0.2))
    x_mm, enamel = 0.0, rng.warm((0.09, 0.15), 0.25, 0.75)
    while x_mm < 70:
        width_mm = rng.uniform(5, 8.5)
        face.fill((x_mm, rng.uniform(1, 3), x_mm + width_mm, 19), enamel, ELLIPSE)
        x_mm += width_mm
    return face


def slots(rng: Chance, glyphs: Glyphs) -> Face:
    """Vents, pins, staples or stitches: a regular row of thick or ragged marks."""
    body, ink = stuff(rng, rng.choice(("steel", "dark", "plastic")))
    face = Face.rounded(rng.uniform(25, 90), rng.uniform(8, 30), 1, body)
    pitch_mm, duty, ragged = rng.log_uniform(1.2, 8), rng.uniform(0.4, 0.7), 0.0
    if rng.hit(0.35):
        face.material, duty, ragged = Material(body.colour, opacity=0), rng.uniform(0.08, 0.2), 0.25
    top_mm, depth_mm = rng.uniform(0, 3), rng.uniform(2, 8)
    for at_mm in np.arange(2, face.length_mm - 2, pitch_mm).tolist():
        x_mm, y_mm = (v + pitch_mm * rng.uniform(-ragged, ragged) for v in (at_mm, top_mm))
        face.fill((x_mm, y_mm, x_mm + pitch_mm * duty, y_mm + depth_mm), ink)
    return face


def caption(rng: Chance, glyphs: Glyphs) -> Face:
    """Text with no body, as in a watermark."""
    face = Face.rounded(90, rng.uniform(4, 30), 0, Material((0, 0, 0), opacity=0))
    paragraph(face, rng, glyphs, (0, 0, 90, face.width_mm), rng.choice(((0, 0, 0), (1, 1, 1))))
    return face


def fine_print(rng: Chance, glyphs: Glyphs) -> Face:
    """Long lines of small text, whose letters are as close and as even as ticks."""
    body, ink = stuff(rng, rng.choice(("paper", "paper", "dark")))
    if rng.hit(0.5):
        body, ink = Material(body.colour, opacity=0), rng.choice(((0, 0, 0), (1, 1, 1)))
    height_mm, lines = rng.log_uniform(1, 3), rng.choice((1, 1, 2, 4))
    face = Face.rounded(height_mm * 45, height_mm * (1.7 * lines + 1), 0, body)
    pen = Pen(rng.choice(glyphs.fonts), ink, height_mm)
    for line in range(lines):
        centre_mm = face.length_mm / 2, height_mm * (1.7 * line + 1.3)
        face.write(phrase(rng, rng.randint(4, 8)), centre_mm, pen)
    return face


def sheet(rng: Chance, glyphs: Glyphs) -> Face:
    """A large blank, printed or gridded sheet, for a ruler to lie on or beside."""
    body, ink = stuff(rng, rng.pick({"paper": 5, "dark": 2.5, "wood": 1, "plastic": 1}))
    face = Face.rounded(rng.uniform(80, 400), rng.uniform(25, 300), 0, body)
    if rng.hit(0.15):
        _grid(face, rng.log_uniform(2, 30), rng.uniform(0.1, 0.5), rng, 0)
    elif rng.hit(0.3):
        paragraph(face, rng, glyphs, (5, 4, face.length_mm - 5, min(60, face.width_mm)), ink)
    return face


def finger(rng: Chance, glyphs: Glyphs) -> Face:
    """A bare or gloved finger, or a lip."""
    colour = rng.skin() if rng.hit(0.6) else rng.colour((0, 0.6), (0.55, 1))
    body = Material(colour, 1, 0.04, (1.5, 0.6), 0.12, rng.uniform(0.25, 0.6))
    face = Face.rounded(90, rng.uniform(12, 20), 10, body)
    if rng.hit(0.35):
        nail = rng.warm((-0.03, 0.05), 0.25, 0.7)
        face.fill((1, face.width_mm * 0.2, 13, face.width_mm * 0.8), nail, ELLIPSE)
    return face


LOOKALIKES: dict[Callable[[Chance, Glyphs], Face], float] = {
    label: 5, barcode_label: 2, chart: 1.5, depressor: 1.5, retractor: 1, handle: 2, gauze: 1,
    teeth: 0.7, slots: 1.5, caption: 1, fine_print: 5,
}  # fmt: skip
