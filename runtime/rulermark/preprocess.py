"""What the networks take and give. Training imports this, so both sides agree."""

from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np

from rulermark_geometry.arrays import Bytes, Floats, Picture

Window = tuple[int, int]

SEGMENTER_STRIDE = 4
SEGMENTER_MULTIPLE_PX = 32
SCOUT_STRIDE = 16

STRIP_ROWS = 64
STRIP_STRIDE = 4
STRIP_PX_PER_STEP = 6.0  # a step is a millimetre on a metric rule, and its like on other rows
STRIP_SQUEEZE = 0.6  # across the row, where fine detail matters less than reaching the numerals

DIGIT_STRIDE = 4
DIGIT_MULTIPLE_PX = 8
DIGIT_PX_PER_STEP = 7.0
GLYPH_PX = 32
# A glyph's orientation is its quarter turns clockwise, plus 4 if it was first mirrored.
ORIENTATIONS = 8


class Plane(IntEnum):
    """The segmenter's output planes."""

    BODY = 0  # logit
    BAND = 1  # logit of lying on a row of ticks
    STEP = 2  # log2 of the row's step in pixels


class Trait(IntEnum):
    """What the mark network says of the row at each column, in strip pixels."""

    OFFSET = 0  # from the strip's middle to the middle of the shortest ticks, in eighths
    STEP = 1  # log2 of the step over STRIP_PX_PER_STEP
    LENGTH = 2  # log2 of the shortest ticks' length over 8
    SLANT = 3  # the ticks' dx/dy, times 4
    DOWNWARD = 4  # 1 when the ticks' tips are below their roots, -1 when above


def as_grey(rgb: Bytes) -> Bytes:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)


def segmenter_input(frame: Bytes) -> Picture:
    """(3, H, W) from an RGB frame whose sides are multiples of SEGMENTER_MULTIPLE_PX."""
    planes = np.array(cv2.split(frame), np.float32)
    planes -= 116
    planes /= 58
    return planes


def scout_input(frame: Bytes) -> Picture:
    """(1, H, W) from an RGB frame whose sides are multiples of SCOUT_STRIDE."""
    return segmenter_input(as_grey(frame))


def paper_input(rgb: Bytes) -> Picture:
    """(3, H, W) from 0 to 1 for the paper's networks, padded to SEGMENTER_MULTIPLE_PX."""
    rows, columns = (-side % SEGMENTER_MULTIPLE_PX for side in rgb.shape[:2])
    padded = cv2.copyMakeBorder(rgb, 0, rows, 0, columns, cv2.BORDER_CONSTANT, value=(116,) * 3)
    return np.asarray(padded.transpose(2, 0, 1) / np.float32(255), np.float32)


def paper_zoom(size_px: Sequence[int], short_side_px: int) -> float:
    """As torchvision resizes: to a short side, unless the long one would pass 5/3 of that."""
    return short_side_px / max(min(size_px), 0.6 * max(size_px))


def strip_input(strip: Picture) -> Picture:
    """(2, H, W) from a grey strip with NaN outside the photo: its tones, and its fine detail.

    Both are levelled along the strip, so faint ticks in a shadow look like any others.
    """
    return _levelled(strip, (((65, 33), (97, 49), 4), ((13, 1), (49, 17), 1.5)))


def _levelled(strip: Picture, planes: Sequence[tuple[Window, Window, float]]) -> Picture:
    """For each plane: less its mean in one window, over its spread in another, with a floor."""
    outside = np.isnan(strip)
    inside = (~outside).astype(np.float32) if outside.any() else None
    grey = strip if inside is None else np.where(outside, np.float32(0), strip)

    def mean(values: Picture, window: Window) -> Picture:
        means = np.asarray(cv2.blur(values, window), np.float32)
        if inside is not None:
            means /= cv2.blur(inside, window) + 1e-6
        return means

    levelled = np.empty((len(planes), *strip.shape), np.float32)
    for detail, (window, energy_window, floor) in zip(levelled, planes, strict=True):
        np.subtract(grey, mean(grey, window), out=detail)
        if inside is not None:
            detail *= inside
        detail /= np.sqrt(mean(detail * detail, energy_window) + floor**2)
    return levelled


def digit_input(strip: Picture) -> Picture:
    """(2, H, W) from a grey strip whose sides are multiples of DIGIT_MULTIPLE_PX."""
    return _levelled(strip, (((49, 49), (65, 65), 4), ((11, 11), (31, 31), 2)))


def glyph_input(strip: Picture, centres: Floats, windows: Floats) -> Picture:
    """(N, 1, GLYPH_PX, GLYPH_PX): windows of a grey strip, each levelled by itself."""
    steps = (np.arange(GLYPH_PX) + 0.5) / GLYPH_PX - 0.5
    x, y = (centres.T[..., None] + windows.T[..., None] * steps).astype(np.float32)
    maps = x.repeat(GLYPH_PX, axis=0), y.reshape(-1, 1).repeat(GLYPH_PX, axis=1)
    glyphs = cv2.remap(strip, *maps, cv2.INTER_LINEAR, borderValue=np.nan).reshape(len(x), -1)
    inside = np.isfinite(glyphs)
    counts = np.maximum(inside.sum(axis=1, keepdims=True, dtype=np.float32), 1)
    glyphs = np.where(inside, glyphs - glyphs.sum(1, where=inside, keepdims=True) / counts, 0)
    spreads = np.sqrt((glyphs * glyphs).sum(axis=1, keepdims=True) / counts + 2**2)
    return np.asarray(glyphs / spreads, np.float32).reshape(-1, 1, GLYPH_PX, GLYPH_PX)
