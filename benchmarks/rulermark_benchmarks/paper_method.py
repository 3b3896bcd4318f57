"""The paper's method, step by step, as a baseline. It is not a way to measure patients."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from rulermark.frames import views
from rulermark.kinds import SYMBOLS
from rulermark.networks import Networks
from rulermark.paper_networks import digit_boxes
from rulermark.photo import Photo
from rulermark.preprocess import as_grey, paper_zoom
from rulermark.print_strip import cut_print
from rulermark.search import search
from rulermark.symbols import detect_symbols
from rulermark.views import View
from rulermark_geometry import find_valleys, measuring_side, min_bounding_quad
from rulermark_geometry.arrays import Bytes, Floats

from .precision import Box

_TOP_DIGITS = 5
_MM_PER_DIGIT, _MM_PER_VALLEY = 10, 1


def _resized(photo: Photo, short_side_px: int) -> tuple[Bytes, Floats]:
    """The photo as the paper's networks take it, and the photo's pixels in each of its own."""
    zoom = paper_zoom(photo.size_px, short_side_px)
    size_px = np.maximum(np.rint(np.multiply(photo.size_px, zoom)), 1).astype(int)
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    frame = cv2.resize(photo.rgb, size_px.tolist(), interpolation=how)
    return np.asarray(frame, np.uint8), photo.size_px / size_px


def segment_ruler(photo: Photo, view: View) -> Floats | None:
    """Section II.A: the outline of the one best mask, by the segmenter alone."""
    scales = np.divide(photo.size_px, view.body.shape[::-1])
    mask = (cv2.resize(view.body, None, fx=4, fy=4) > 0).astype(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < 1e-3 * mask.size:
        return None
    return np.asarray((contour[:, 0] + 0.5) * scales / 4 - 0.5)


def detect_digits(networks: Networks, photo: Photo, seen: Iterable[View]) -> list[Box]:
    """In the photo's pixels, the surest first. The compact detector needs a row to look along."""
    found = []
    if short_side_px := networks.entries["digits"].short_side_px:
        frame, scales = _resized(photo, short_side_px)
        for box, score, index in zip(*digit_boxes(networks, frame), strict=True):
            found.append(Box(SYMBOLS[index], (box + 0.5) * np.tile(scales, 2) - 0.5, float(score)))
    else:
        rows = ((v, row) for v in seen for c in search(networks, photo, v) for row in c.rows)
        for view, row in itertools.islice(rows, 1):
            strip = cut_print(photo, view, row)
            for item in detect_symbols(networks, strip.picture):
                corners_px = strip.corners_px(item.box[None])[0]
                box = np.concatenate([corners_px.min(axis=0), corners_px.max(axis=0)])
                found.append(Box(item.symbol, box, item.score))
    return [item for item in found if item.symbol.isdigit()]


def kept_digits(digits: list[Box], outline_px: Floats | None) -> list[Box]:
    """Section II.B: of the top five, those in the ruler, and the best box for each digit."""
    if outline_px is None:
        return []
    best: dict[str, Box] = {}
    for digit in digits[:_TOP_DIGITS]:
        if cv2.pointPolygonTest(outline_px.astype(np.float32), _centre(digit), False) >= 0:
            best.setdefault(digit.symbol, digit)
    return list(best.values())


def _centre(digit: Box) -> tuple[float, float]:
    x_px, y_px = (digit.box[:2] + digit.box[2:]) / 2
    return float(x_px), float(y_px)


@dataclass(frozen=True, eq=False)
class PaperReading:
    """What each step gave. The paper's third way needs the ruler's length, which labels lack."""

    outline_px: Floats | None
    digits: list[Box]  # before the rules of II.B
    quad_px: Floats | None = None
    side_px: Floats | None = None
    px_per_mm_by_digits: float | None = None
    px_per_mm_by_valleys: float | None = None


def read_as_the_paper(networks: Networks, photo: Photo) -> PaperReading:
    first = next(later := views(networks, photo))
    outline_px = segment_ruler(photo, first)
    digits = detect_digits(networks, photo, itertools.chain([first], later))
    if outline_px is None:
        return PaperReading(None, digits)
    by_digits = [
        math.dist(_centre(a), _centre(b)) / abs(int(a.symbol) - int(b.symbol)) / _MM_PER_DIGIT
        for a, b in itertools.combinations(kept_digits(digits, outline_px), 2)
    ]
    # Sections II.C and II.D. The geometry's default thresholds, 10 and 30, are the paper's.
    quad_px = min_bounding_quad(outline_px)
    grey = as_grey(photo.rgb)
    side_px, line_px = measuring_side(grey, quad_px, about_median=True)
    points_px = np.linspace(line_px[0], line_px[1], int(math.dist(*line_px)) + 2)
    x, y = np.rint(np.clip(points_px, 0, np.subtract(photo.size_px, 1))).astype(int).T
    valleys = np.unique(find_valleys(cv2.medianBlur(grey, 3)[y, x])[0])
    by_valleys = np.diff(valleys) * math.dist(*points_px[:2]) / _MM_PER_VALLEY
    scales = (float(np.median(each)) if len(each) else None for each in (by_digits, by_valleys))
    return PaperReading(outline_px, digits, quad_px, side_px, *scales)
