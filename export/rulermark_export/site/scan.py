"""Turns a flat scan of a ruler into a face that the renderer can stage. Its ticks set its scale."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rulermark import InputError
from rulermark.kinds import Rank, RowKind
from rulermark.photo import load_photo
from rulermark_geometry.arrays import Bytes, Floats, Ints
from rulermark_geometry.valleys import find_valleys

from ..render.chance import Chance
from ..render.face import Face, Material, Row
from ..render.glyphs import Glyphs

_MIN_TICKS = 8
_MAX_LENGTH_PX = 3000
_MAX_PX_PER_STEP = 24  # no network looks closer
_APART = 25  # grey levels, of the ruler from the scanner's lid


def _cropped(rgb: Bytes) -> Bytes:
    """The least rectangle round all that is not the ground, with its long side level."""
    rim = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    apart = (np.abs(rgb - np.median(rim, axis=0).astype(np.float32)).max(2) > _APART).astype("u1")
    points_px = cv2.findNonZero(cv2.medianBlur(apart, 5))
    if points_px is None:
        raise InputError("it is blank")
    corners_px = cv2.boxPoints(cv2.minAreaRect(points_px))
    sides_px = np.linalg.norm(corners_px - np.roll(corners_px, -1, axis=0), axis=1)
    corners_px = np.roll(corners_px, -int(sides_px[1] > sides_px[0]), axis=0)
    length_px, width_px = int(sides_px.max()) + 1, int(sides_px.min()) + 1
    target_px = np.array([(0, 0), (length_px - 1, 0), (length_px - 1, width_px - 1)], np.float32)
    move = cv2.getAffineTransform(corners_px[:3], target_px)
    level = cv2.warpAffine(rgb, move, (length_px, width_px), borderMode=cv2.BORDER_REPLICATE)
    zoom = min(1, _MAX_LENGTH_PX / length_px)
    return np.asarray(cv2.resize(level, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))


def _even_valleys(profile: Floats) -> Floats:
    """The valleys that are at the usual distance from both of their neighbours."""
    places_px = np.unique(find_valleys(profile, max(15, np.ptp(profile) / 8))[0].round(1))
    if len(places_px) < _MIN_TICKS:
        return np.empty(0)
    even = np.abs(np.diff(places_px) / np.median(np.diff(places_px)) - 1) < 0.08
    return np.asarray(places_px[1:-1][even[1:] & even[:-1]])


def _ticks(grey: Floats) -> tuple[Floats, int, int]:
    """The places of the finest dark ticks, and the first and last row that they all cross."""
    found = [_even_valleys(profile) for profile in grey]
    counts = np.array([len(places_px) for places_px in found])
    if counts[best := int(counts.argmax())] < _MIN_TICKS:
        return np.empty(0), 0, 0
    bounds = np.concatenate([[-1], np.flatnonzero(counts < 0.7 * counts[best]), [len(grey)]])
    first, last = bounds[bounds < best].max() + 1, bounds[bounds > best].min() - 1
    places_px = found[best]
    steps = np.rint(np.diff(places_px) / np.median(np.diff(places_px)))
    pitch_px, start_px = np.polyfit(np.concatenate([[0], steps.cumsum()]), places_px, 1)
    return start_px + pitch_px * np.arange(-1, steps.sum() + 2), int(first), int(last)


def _ranks(beyond: Floats, per_cm: int) -> Ints | None:
    """From how dark the scan is past each tick's tip. None unless they are grouped 1-5-10."""
    index = np.arange(len(beyond))
    if not per_cm or len(beyond) < 2 * per_cm:
        return None
    means = np.array([np.median(beyond[index % per_cm == phase]) for phase in range(per_cm)])
    if means.max() - np.median(means) < 8:
        return None
    index -= means.argmax()
    return np.asarray(sum(index % (per_cm // parts) == 0 for parts in (10, 2, 1)), np.int64)


def scanned_face(path: Path, tick_mm: float) -> Face:
    try:
        rgb = _cropped(load_photo(path).rgb)
        grey = cv2.blur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (3, 3)).astype(float)
        if np.median(grey) < grey.mean():  # light ink on a dark body
            grey = 255 - grey
        places_px, first, last = _ticks(grey)
        if not len(places_px):
            raise InputError(f"it shows no row of {_MIN_TICKS} even ticks along the ruler")
    except InputError as error:
        raise InputError(f"cannot use the scan {path}: {error}") from error
    if first + last > len(grey):  # turn it, so that the ticks hang from the top
        rgb, grey, places_px = rgb[::-1, ::-1], grey[::-1, ::-1], len(grey.T) - 1 - places_px[::-1]
        first, last = len(grey) - 1 - last, len(grey) - 1 - first
    px_per_mm = float(places_px[1] - places_px[0]) / tick_mm
    columns = np.clip(np.rint(places_px), 0, len(grey.T) - 1).astype(int)
    beyond = 255 - grey[last : 3 * last - 2 * first + 3, columns].mean(axis=0)
    kind, step_mm, ranks = RowKind.METRIC, 1.0, _ranks(beyond, {1.0: 10, 0.5: 20}.get(tick_mm, 0))
    if ranks is None:
        kind, step_mm = RowKind.PLAIN, 0.8 * tick_mm
        ranks = np.full(len(places_px), Rank.MINOR)
    width_mm, length_mm = np.divide(grey.shape, px_per_mm)
    face = Face.rounded(length_mm, width_mm, 0, Material((1, 1, 1)))
    origin_mm = (places_px[0] + 0.5) / px_per_mm, (first + last + 1) / 2 / px_per_mm
    at_mm, short_mm = (
        np.arange(len(places_px), dtype=float) * tick_mm,
        (last - first + 1) / px_per_mm,
    )
    face.rows.append(Row(kind, origin_mm, (1, 0), (0, 1), at_mm, ranks, short_mm, step_mm))
    zoom = min(1, _MAX_PX_PER_STEP / step_mm / px_per_mm)
    small = cv2.resize(np.ascontiguousarray(rgb), None, None, zoom, zoom, cv2.INTER_AREA)
    face.scan = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2RGBA), np.uint8)
    return face


def from_scan(face: Face, rng: Chance, _: Glyphs) -> Face:
    """The scanned face, matt or glossy."""
    material = replace(face.material, grain=rng.uniform(0, 0.04), sheen=rng.uniform(0, 0.3))
    return replace(face, material=material)
