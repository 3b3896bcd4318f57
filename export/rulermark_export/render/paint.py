"""Paints a posed face into a picture, with exact area coverage for every tick and letter."""

import math

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from .camera import Pose
from .chance import Chance
from .face import ELLIPSE, RECTANGLE, Face, Floats
from .glyphs import TILE_PX, Glyphs

Picture = NDArray[np.float32]
_NOISE = np.random.default_rng(0).standard_normal((256, 256)).astype(np.float32)
_NOISE = np.pad(_NOISE, (0, 1), "wrap")
_MAX_TEXELS = 16e6


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _bilinear(table: Picture, x: float, y: float) -> float:
    column, row = min(int(x), table.shape[1] - 2), min(int(y), table.shape[0] - 2)
    fx, fy = x - column, y - row
    top = table[row, column] * (1 - fx) + table[row, column + 1] * fx
    bottom = table[row + 1, column] * (1 - fx) + table[row + 1, column + 1] * fx
    return float(top * (1 - fy) + bottom * fy)


@njit(cache=True, fastmath=True, error_model="numpy")
def _glyph_cover(table: Picture, u: float, v: float, du: float, dv: float, turns: int) -> float:
    """The mean ink in a box of du by dv about (u, v), in fractions of the turned glyph."""
    for _ in range(turns):
        u, v, du, dv = v, 1 - u, dv, du
    du, dv = max(du * TILE_PX, 1.0), max(dv * TILE_PX, 1.0)
    x0, x1 = max(u * TILE_PX - du / 2, 0.0), min(u * TILE_PX + du / 2, TILE_PX)
    y0, y1 = max(v * TILE_PX - dv / 2, 0.0), min(v * TILE_PX + dv / 2, TILE_PX)
    if x1 <= x0 or y1 <= y0:
        return 0.0
    ink = _bilinear(table, x1, y1) - _bilinear(table, x0, y1)
    return (ink - _bilinear(table, x1, y0) + _bilinear(table, x0, y0)) / (du * dv)


@njit(cache=True, fastmath=True, error_model="numpy")
def _stamp(ink: Picture, stamps: Floats, tables: Picture) -> None:
    """Lay stamps, given in texels, into premultiplied RGBA."""
    for x0, y0, x1, y1, shape, turns, red, green, blue in stamps:
        if x1 - x0 < 1e-6 or y1 - y0 < 1e-6:
            continue
        du, dv = 1 / (x1 - x0), 1 / (y1 - y0)
        for row in range(max(0, int(y0)), min(ink.shape[0], math.ceil(y1))):
            v = (row + 0.5 - y0) * dv
            for column in range(max(0, int(x0)), min(ink.shape[1], math.ceil(x1))):
                u = (column + 0.5 - x0) * du
                if shape == RECTANGLE:
                    cover = min(x1, column + 1) - max(x0, column)
                    cover *= min(y1, row + 1) - max(y0, row)
                elif shape == ELLIPSE:
                    cover = (0.5 - math.hypot(u - 0.5, v - 0.5)) / max(du, dv) + 0.5
                else:
                    cover = _glyph_cover(tables[int(shape)], u, v, du, dv, int(turns))
                if cover > 0:
                    cover = min(cover, 1.0)
                    for channel, value in enumerate((red, green, blue, 1.0)):
                        ink[row, column, channel] += cover * (value - ink[row, column, channel])


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _hit(eye: Floats, rays: Floats, bend: float, x: float, y: float) -> tuple[float, float]:
    """Where a pixel's ray meets the face, in mm from the anchor; far away when it misses."""
    dx = rays[0, 0] * x + rays[0, 1] * y + rays[0, 2]
    dy = rays[1, 0] * x + rays[1, 1] * y + rays[1, 2]
    dz = rays[2, 0] * x + rays[2, 1] * y + rays[2, 2]
    if bend == 0:
        if dz < 1e-6:
            return 1e6, 1e6
        reach = -eye[2] / dz
        return eye[0] + reach * dx, eye[1] + reach * dy
    ez = eye[2] - 1 / bend
    a, b = dx * dx + dz * dz, eye[0] * dx + ez * dz
    square = b * b - a * (eye[0] ** 2 + ez * ez - 1 / bend**2)
    if square < 0:
        return 1e6, 1e6
    reach = (-b - math.copysign(math.sqrt(square), bend)) / a
    angle = math.atan2((eye[0] + reach * dx) * bend, -(ez + reach * dz) * bend)
    return angle / bend, eye[1] + reach * dy


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _inside_mm(outline: Floats, x_mm: float, y_mm: float) -> tuple[float, float]:
    """The distance inside the outline, and the place across it from -1 to 1."""
    last = outline.shape[1] - 1
    index = 0
    if outline[0, last // 2] < x_mm:  # most points lie between the corners' curves
        index = last // 2
    while index < last - 1 and outline[0, index + 1] < x_mm:
        index += 1
    part = (x_mm - outline[0, index]) / max(outline[0, index + 1] - outline[0, index], 1e-9)
    part = min(max(part, 0.0), 1.0)
    top = outline[1, index] + part * (outline[1, index + 1] - outline[1, index])
    bottom = outline[2, index] + part * (outline[2, index + 1] - outline[2, index])
    inside = min(y_mm - top, bottom - y_mm, x_mm - outline[0, 0], outline[0, last] - x_mm)
    return inside, (2 * y_mm - top - bottom) / max(bottom - top, 1e-6)


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _noise(table: Picture, x: float, y: float) -> float:
    x, y = abs(x), abs(y)
    return _bilinear(table, x - (int(x) & ~255), y - (int(y) & ~255))


@njit(cache=True, fastmath=True, error_model="numpy")
def _composite(
    picture: Picture,
    cover: Picture,
    window_px: tuple[int, int, int, int],
    view: tuple[Floats, Floats, float, float, float, float],
    outline: Floats,
    ink: Picture,
    ink_place: tuple[float, float, float, float],
    material: Floats,
    shadow: tuple[float, float, float, float],
    noise: Picture,
) -> None:
    eye, rays, bend, anchor_x_mm, anchor_y_mm, px_per_mm = view
    ink_x_mm, ink_y_mm, texels_per_mm, ink_opacity = ink_place
    opacity, grain, grain_x, grain_y, sheen, sheen_x, sheen_y, roundness, rim, seed = material[3:]
    shadow_x_mm, shadow_y_mm, shadow_soft_mm, shadow_depth = shadow
    inks = (ink[:, :, 0], ink[:, :, 1], ink[:, :, 2], ink[:, :, 3])
    margin_mm, width_mm = 2 * shadow_soft_mm + 1 / px_per_mm, outline[2].max()
    for row in range(window_px[1], window_px[3]):
        for column in range(window_px[0], window_px[2]):
            x_mm, y_mm = _hit(eye, rays, bend, column, row)
            x_mm, y_mm = x_mm + anchor_x_mm, y_mm + anchor_y_mm
            if not (-margin_mm < y_mm < width_mm + margin_mm):
                continue
            inside_mm, across = _inside_mm(outline, x_mm, y_mm)
            alpha = min(inside_mm * px_per_mm + 0.5, 1.0)
            if alpha < 1 and shadow_depth > 0 and inside_mm > -4 * shadow_soft_mm:
                shade = _inside_mm(outline, x_mm - shadow_x_mm, y_mm - shadow_y_mm)[0]
                shade = 1 - shadow_depth * min(max(shade / shadow_soft_mm + 0.5, 0.0), 1.0)
                for channel in range(3):
                    picture[row, column, channel] *= shade
            if alpha <= 0:
                continue
            cover[row, column] = alpha
            light = 1 + sheen * _noise(noise, seed + x_mm * sheen_x, seed + y_mm * sheen_y)
            light += grain * _noise(noise, seed + x_mm * grain_x, y_mm * grain_y)
            light *= 1 - roundness * min(across**2, 1.0)
            edge = 1 + rim * max(0.0, 1 - inside_mm / max(0.5, 1.2 / px_per_mm))
            x = min(max((x_mm - ink_x_mm) * texels_per_mm - 0.5, 0.0), ink.shape[1] - 1.0)
            y = min(max((y_mm - ink_y_mm) * texels_per_mm - 0.5, 0.0), ink.shape[0] - 1.0)
            inked = _bilinear(inks[3], x, y) * ink_opacity
            for channel in range(3):
                under = picture[row, column, channel]
                value = (under + opacity * (material[channel] * light - under)) * edge
                if inked > 0:
                    value *= 1 - inked
                    value += _bilinear(inks[channel], x, y) * ink_opacity * (1 + light) / 2
                picture[row, column, channel] = under + alpha * (value - under)


@njit(cache=True)
def _seen_mm(eye: Floats, rays: Floats, bend: float, window_px: tuple[int, ...]) -> Floats:
    hits = np.empty((25, 2))
    for index in range(25):
        x = window_px[0] - 1 + (window_px[2] - window_px[0] + 1) * (index % 5) / 4
        y = window_px[1] - 1 + (window_px[3] - window_px[1] + 1) * (index // 5) / 4
        hits[index] = _hit(eye, rays, bend, x, y)
    return hits


def _scanned(face: Face, low_mm: Floats, texels_per_mm: float, size: tuple[int, int]) -> Picture:
    """Texels from `low_mm` on, that hold the face's scan, or nothing."""
    if face.scan is None:
        return np.zeros((size[1], size[0], 4), np.float32)
    wanted = np.array([face.length_mm, face.width_mm]) * texels_per_mm
    whole = np.clip(np.ceil(wanted), 1, face.scan.shape[1::-1]).astype(int)
    reduced, zooms = (
        cv2.resize(face.scan, whole.tolist(), None, 0, 0, cv2.INTER_AREA),
        wanted / whole,
    )
    move = np.column_stack([np.diag(zooms), zooms / 2 - 0.5 - low_mm * texels_per_mm])
    texels = cv2.warpAffine(reduced, move, size, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(texels / np.float32(255), np.float32)


def paint(picture: Picture, face: Face, pose: Pose, glyphs: Glyphs, rng: Chance) -> Picture:
    """Paint a face over an RGB picture with values from 0 to 1. Returns the face's coverage."""
    cover = np.zeros(picture.shape[:2], np.float32)
    low_mm, high_mm = np.array([face.x_mm[0], 0]), np.array([face.length_mm, face.width_mm])
    x_mm = np.linspace(low_mm[0] - 3, high_mm[0] + 3, 9)
    rim_px = pose.project(np.stack([np.tile(x_mm, 2), np.repeat([-3, high_mm[1] + 3], 9)], 1))
    x0, y0 = np.clip(rim_px.min(0) - 2, 0, pose.size_px).astype(int).tolist()
    x1, y1 = np.clip(rim_px.max(0) + 3, 0, pose.size_px).astype(int).tolist()
    if x1 <= x0 or y1 <= y0:
        return cover
    eye, rays = pose.rays()
    bend = float(pose.bend_per_mm)
    seen_mm = _seen_mm(eye, rays, bend, (x0, y0, x1, y1)) + pose.anchor_mm
    if seen_mm.max() < 1e5:
        low_mm = np.maximum(low_mm, seen_mm.min(0) - 1)
        high_mm = np.maximum(np.minimum(high_mm, seen_mm.max(0) + 1), low_mm + 0.01)
    # Finer texels are skipped over, so tiny ticks alias, as in a photo that was crudely reduced.
    oversample = rng.uniform(1.3, 2.6) if pose.px_per_mm < 4 else 1.4
    texels_per_mm = min(
        pose.px_per_mm * oversample, math.sqrt(_MAX_TEXELS / np.prod(high_mm - low_mm))
    )
    printed = bool(face.stamps) or face.scan is not None
    columns, rows = ((high_mm - low_mm) * texels_per_mm * printed).astype(int) + 2
    ink = _scanned(face, low_mm, texels_per_mm, (columns, rows))
    if face.stamps:
        stamps = np.array(face.stamps, np.float64)
        stamps[:, :4] = (stamps[:, :4] - np.tile(low_mm, 2)) * texels_per_mm
        _stamp(ink, stamps, glyphs.tables)
    body = face.material
    grain_per_mm = np.minimum(body.grain_per_mm, pose.px_per_mm * 0.7)
    sheen_per_mm = rng.log_uniform(0.01, 0.08), rng.log_uniform(0.02, 0.2)
    material = np.array(
        [*body.colour, body.opacity, body.grain, *grain_per_mm, body.sheen, *sheen_per_mm]
        + [body.roundness, body.rim, rng.uniform(0, 200)]
    )
    soft_mm = rng.log_uniform(0.3, 1.5)
    depth = rng.uniform(0.1, 0.6) * rng.hit(0.55) * body.opacity
    shadow = (rng.uniform(-1, 1) * soft_mm, rng.uniform(-1, 1) * soft_mm, soft_mm, depth)
    anchor_x_mm, anchor_y_mm = map(float, pose.anchor_mm)
    _composite(
        picture,
        cover,
        (x0, y0, x1, y1),
        (eye, rays, bend, anchor_x_mm, anchor_y_mm, float(pose.px_per_mm)),
        np.stack([face.x_mm, face.top_mm, face.bottom_mm]),
        ink,
        (low_mm[0], low_mm[1], float(texels_per_mm), float(face.ink_opacity)),
        material,
        shadow,
        _NOISE,
    )
    return cover
