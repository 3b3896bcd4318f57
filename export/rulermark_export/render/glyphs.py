"""Fonts as summed-area tables, so that a letter is stamped at any size with exact coverage."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from rulermark import InputError

CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz.:/-&"
TILE_PX = 32


@dataclass(frozen=True)
class Glyph:
    """One character's ink box and advance, in heights of the digit 8 from the pen position."""

    tile: int
    left: float
    top: float
    right: float
    bottom: float
    advance: float


class Glyphs:
    """Every character of every font in a folder, or of Pillow's own font."""

    def __init__(self, folder: Path | None = None) -> None:
        size_px = 64
        if folder is None:
            fonts = [ImageFont.load_default(size_px)]
        else:
            paths = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".ttf", ".otf"))
            if not paths:
                raise InputError(f"no .ttf or .otf fonts in {folder}")
            fonts = [ImageFont.truetype(path, size_px) for path in paths]
        self.fonts: list[dict[str, Glyph]] = []
        tiles: list[np.ndarray] = []
        pen_x, pen_y = size_px // 2, size_px * 3 // 2
        for font in fonts:
            height_px = -font.getbbox("8", anchor="ls")[1]
            glyphs = {}
            for character in CHARACTERS:
                sheet = Image.new("L", (2 * size_px, 2 * size_px))
                ImageDraw.Draw(sheet).text((pen_x, pen_y), character, 255, font, anchor="ls")
                box = sheet.getbbox() or (pen_x, pen_y - 1, pen_x + 1, pen_y)
                ink = np.asarray(sheet.crop(box).resize((TILE_PX, TILE_PX)), np.float32) / 255
                left, top, right, bottom = (np.array(box) - [pen_x, pen_y] * 2) / height_px
                advance = font.getlength(character) / height_px
                glyphs[character] = Glyph(len(tiles), left, top, right, bottom, advance)
                tiles.append(cv2.integral(ink, sdepth=cv2.CV_32F))
            self.fonts.append(glyphs)
        self.tables: NDArray[np.float32] = np.array(tiles, np.float32)
