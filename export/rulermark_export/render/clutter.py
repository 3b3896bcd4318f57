"""What is printed beside the ticks, and on things that are no rulers: brands, fields, logos."""

import string

from .chance import Chance, Colour
from .face import ELLIPSE, Box, Face, Pen, text_size_mm
from .glyphs import Glyphs

_WORDS = (
    *("PATIENT:", "DATE:", "Name:", "Date", "ID No.", "Ward", "Site:", "Initials", "Wound"),
    *("STAINLESS", "STEEL", "MADE", "Medical", "Dental", "Single use", "Hospital", "Museum"),
    *("SCALE", "RULER", "Lot", "Ref.", "www.", "University", "Care", "&"),
)


def phrase(rng: Chance, words: int) -> str:
    def word() -> str:
        if rng.hit(0.4):
            return rng.choice(_WORDS)
        if rng.hit(0.15):
            return str(rng.randrange(10 ** rng.randint(1, 5)))
        letters = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9)))
        return rng.choice((letters, letters.upper(), letters.title()))

    return " ".join(word() for _ in range(words))


def paragraph(face: Face, rng: Chance, glyphs: Glyphs, box_mm: Box, ink: Colour) -> None:
    x0, y0, x1, y1 = box_mm
    lines = min(rng.choice((1, 1, 2, 3, 5, 8)), max(1, int((y1 - y0) / 2)))
    pitch_mm = (y1 - y0) / lines
    height_mm = min(pitch_mm * rng.uniform(0.4, 0.8), rng.uniform(2.5, 9))
    pen = Pen(rng.choice(glyphs.fonts), ink, height_mm, rng.uniform(0.8, 1.2), rng.choice((0, 2)))
    for line in range(lines):
        text = phrase(rng, rng.randint(1, 4))[: max(1, int((x1 - x0) / height_mm / 0.9))]
        slack_mm = max(0.0, x1 - x0 - text_size_mm(text, pen)[0])
        x_mm = (x0 + x1) / 2 + slack_mm * rng.uniform(-0.5, 0.5)
        face.write(text, (x_mm, y0 + (line + 0.5) * pitch_mm), pen)
        if rng.hit(0.1):
            y_mm = y0 + (line + 0.95) * pitch_mm
            face.fill((x0, y_mm, x1, y_mm + 0.2), ink)


def barcode(face: Face, rng: Chance, box_mm: Box, ink: Colour) -> None:
    x_mm, y0, x1, y1 = box_mm
    module_mm = max(rng.uniform(0.2, 0.6), (x1 - x_mm) / 200)
    while x_mm < x1:
        bar_mm = module_mm * rng.choice((1, 1, 2, 3))
        face.fill((x_mm, y0, x_mm + bar_mm, y1), ink)
        x_mm += bar_mm + module_mm * rng.choice((1, 1, 2, 3))


def patches(face: Face, rng: Chance, box_mm: Box, ink: Colour) -> None:
    """A grid of cells: a chequer board, colour patches, a grey wedge or holes."""
    x0, y0, x1, y1 = box_mm
    rows = rng.choice((1, 1, 2, 3, 4))
    height_mm = (y1 - y0) / rows
    columns = min(24, max(1, round((x1 - x0) / height_mm / rng.uniform(0.8, 2))))
    width_mm = (x1 - x0) / columns
    style = rng.choice(("chequer", "colour", "grey", "holes"))
    gap_mm = 0 if style == "chequer" else min(width_mm, height_mm) * rng.uniform(0, 0.4)
    for row in range(rows):
        for column in range(columns):
            x, y = x0 + column * width_mm, y0 + row * height_mm
            cell = (x + gap_mm, y + gap_mm, x + width_mm, y + height_mm)
            if style == "holes":
                face.fill(cell, ink, ELLIPSE)
            elif style != "chequer":
                face.fill(cell, rng.colour((0, 1 if style == "colour" else 0), (0.1, 1)))
            elif (row + column) % 2:
                face.fill(cell, ink)


def logo(face: Face, rng: Chance, glyphs: Glyphs, box_mm: Box, ink: Colour) -> None:
    x0, y0, x1, y1 = box_mm
    if rng.hit(0.4):
        face.frame(box_mm, rng.uniform(0.1, 0.6), ink)
    else:
        face.fill(box_mm, ink, rng.choice((-1, -1, ELLIPSE)))
        ink = face.material.colour
    inset_mm = min(x1 - x0, y1 - y0) * 0.15
    paragraph(face, rng, glyphs, (x0 + inset_mm, y0 + inset_mm, x1 - inset_mm, y1 - inset_mm), ink)


def crowd(face: Face, rng: Chance, glyphs: Glyphs, box_mm: Box, ink: Colour) -> None:
    """Fill a free area with a random run of text, logos, patches and barcodes."""
    x_mm, y0, x1, y1 = box_mm
    if y1 - y0 < 1.5:
        return
    density = rng.choice((0.0, 0.4, 0.8, 1.0))
    while x_mm < x1 - 6:
        end_mm = min(x1, x_mm + rng.uniform(12, 70))
        box = (x_mm + 1, y0 + (y1 - y0) * rng.uniform(0, 0.3), end_mm - 1, y1)
        colour = ink if rng.hit(0.7) else rng.colour((0.5, 1), (0.3, 0.9))
        match rng.pick({"text": 12, "logo": 3, "patches": 2, "barcode": 0.5}):
            case _ if not rng.hit(density):
                pass
            case "text":
                paragraph(face, rng, glyphs, box, colour)
            case "logo":
                logo(face, rng, glyphs, box, colour)
            case "patches":
                patches(face, rng, box, colour)
            case _:
                barcode(face, rng, box, ink)
        x_mm = end_mm
