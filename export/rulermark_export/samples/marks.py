"""Strips along a row of ticks, with each tick's place and rank, and the row's kind and traits."""

from dataclasses import replace

import numpy as np

from rulermark.kinds import INCH_KINDS, Rank, RowKind
from rulermark.preprocess import (
    STRIP_PX_PER_STEP,
    STRIP_ROWS,
    STRIP_SQUEEZE,
    STRIP_STRIDE,
    Trait,
    as_grey,
    strip_input,
)
from rulermark_geometry.arrays import Floats, Picture
from rulermark_geometry.sampling import sample_strip

from ..render.chance import Chance
from ..render.face import Row
from ..render.lookalikes import LOOKALIKES
from ..render.rulers import SHARES
from ..render.scene import Assets, Scene, Staging, stage
from .rows import level_pose

COLUMNS = 320
IGNORED = -1
_SHARES = SHARES | {"inch": 7, "tenths": 4, "hundredths": 4, "unlabelled": 2.5, "probe": 4}
TENTHS_EXCESS = 3  # decimal inches are rare and look metric, so they are drawn that much more


def _seen(scene: Scene, row: Row, at_mm: Floats, to_strip: Floats) -> tuple[Floats, Floats]:
    """Points of a row in the strip, and a weight of 1 for those in view."""
    points_px = scene.pose.project(row.points_mm(at_mm))
    points = points_px @ to_strip[:, :2].T + to_strip[:, 2]
    inside = np.abs(points[:, 1] - (STRIP_ROWS - 1) / 2) < STRIP_ROWS * 0.45
    return points, (scene.visible(points_px) & inside).astype(np.float64)


def _bumps(x: Floats) -> Floats:
    columns = np.rint(x).astype(int)[:, None] + np.arange(-3, 4)
    bumps = np.zeros(COLUMNS + 16)
    np.maximum.at(bumps, columns + 8, np.exp(-0.5 * (columns - x[:, None]) ** 2))
    return bumps[8:-8]


def _targets(scene: Scene, row: Row | None, to_strip: Floats) -> tuple[Picture, ...]:
    heat = np.zeros((len(Rank), COLUMNS), np.float32)
    kinds = np.zeros(COLUMNS // STRIP_STRIDE, np.float32)
    traits = np.zeros((len(Trait), len(kinds)), np.float32)
    if row is None:
        return heat, kinds, traits
    ticks, seen = _seen(scene, row, row.at_mm, to_strip)
    seen *= np.abs(ticks[:, 0] - COLUMNS / 2) < COLUMNS / 2 + 3
    for rank in Rank:
        x = ticks[(row.ranks >= rank) & (seen > 0), 0]
        if len(x) > 1 and np.median(np.abs(np.diff(x))) < max(2.6, 2.0 * to_strip[0, 0]):
            heat[rank] = IGNORED  # too close to tell apart
        elif len(x):
            heat[rank] = _bumps(x)
    at_mm = np.linspace(row.at_mm[0] - row.step_mm / 2, row.at_mm[-1] + row.step_mm / 2, 300)
    line, seen = _seen(scene, row, at_mm, to_strip)
    tips = scene.pose.project(row.points_mm(at_mm, row.tick_mm)) @ to_strip[:, :2].T
    dx, dy = (tips + to_strip[:, 2] - line).T
    step_px = np.abs(np.gradient(line[:, 0], at_mm)) * row.step_mm
    values = {
        Trait.OFFSET: (line[:, 1] - (STRIP_ROWS - 1) / 2) / 8,
        Trait.STEP: np.log2(step_px / STRIP_PX_PER_STEP + 1e-6),
        Trait.LENGTH: np.log2(np.abs(dy) / 8 + 1e-6),
        Trait.SLANT: np.clip(4 * dx / (dy + 1e-9), -6, 6),
        Trait.DOWNWARD: np.sign(dy),
    }
    order = np.argsort(line[:, 0])
    x = (np.arange(len(kinds)) + 0.5) * STRIP_STRIDE - 0.5
    on_row = np.interp(x, line[order, 0], seen[order], 0, 0) > 0.5
    kinds[on_row] = row.kind
    for trait, value in values.items():
        traits[trait, on_row] = np.interp(x[on_row], line[order, 0], value[order])
    return heat, kinds, traits


def sample(rng: Chance, assets: Assets) -> tuple[Picture, ...]:
    if rng.hit(0.17):
        face = rng.pick(LOOKALIKES)(rng, assets.glyphs)
        y_mm = rng.choice((rng.uniform(0, 5), rng.uniform(0, face.width_mm)))
        at_mm, ranks = np.array([0, face.length_mm]), np.zeros(2, np.int64)
        row = Row(RowKind.NONE, (0, y_mm), (1, 0), (0, 1), at_mm, ranks, 1, rng.log_uniform(0.6, 2))
    else:
        _, face = assets.face(rng, _SHARES)
        row = rng.choice(face.rows)
    zoom = rng.log_uniform(0.62, 1.6) if rng.hit(0.78) else rng.log_uniform(0.3, 3.5)
    if row.kind in INCH_KINDS and rng.hit(0.35):
        zoom = rng.log_uniform(0.3, 0.8)  # as it is cut when taken for a metric rule
    strip_px_per_mm = STRIP_PX_PER_STEP * zoom / row.step_mm
    px_per_mm = max(strip_px_per_mm * rng.log_uniform(0.28, 1.25), 1.8 / row.step_mm)
    along_px = px_per_mm / strip_px_per_mm
    across_px = along_px / STRIP_SQUEEZE
    # A frame smaller than the strip stands for a row at the photo's edge.
    size_px = (
        round(COLUMNS * along_px * (rng.uniform(0.25, 1) if rng.hit(0.2) else 1)) + 4,
        round(STRIP_ROWS * across_px) + 4,
    )
    pose = level_pose(rng, face, row, size_px, px_per_mm)
    shift = rng.gauss(0, 3) if rng.hit(0.8) else rng.uniform(-24, 24)
    pose = replace(pose, anchor_px=(pose.anchor_px[0], pose.anchor_px[1] + shift * across_px))
    blur_px = min(0.36 * px_per_mm * row.step_mm, 2.5)
    staging = Staging(blur_px=blur_px, lookalikes=0.15, sheets=0.2, fingers=0.15)
    scene = stage(rng, assets, None if not face.rows and rng.hit(0.35) else face, pose, staging)
    if rng.hit(0.12):
        cut_px = int(
            max(0, min(pose.anchor_px[1], size_px[1] / 2) - across_px * rng.uniform(0, 16))
        )
        scene.cover[:cut_px] = 0
    else:
        cut_px = 0
    x_px = (size_px[0] - 1) / 2 + (np.arange(COLUMNS) - (COLUMNS - 1) / 2) * along_px
    y_px = (size_px[1] - 1) / 2
    centres_px = np.stack([x_px, np.full(COLUMNS, y_px - cut_px)], 1)
    steps_px = np.array([along_px, 0]), np.array([0, across_px])
    strip = sample_strip(as_grey(scene.image)[cut_px:], centres_px, *steps_px, STRIP_ROWS)
    to_strip = np.array(
        [
            [1 / along_px, 0, -x_px[0] / along_px],
            [0, 1 / across_px, (STRIP_ROWS - 1) / 2 - y_px / across_px],
        ]
    )
    options = [_targets(scene, r, to_strip) for r in face.rows if r.along == row.along]
    heat, kinds, traits = min(options, key=_remoteness, default=_targets(scene, None, to_strip))
    if rng.hit(0.1):
        strip = 255 - strip
    if rng.hit(0.5):
        strip = strip[::-1]
        traits[[Trait.OFFSET, Trait.SLANT, Trait.DOWNWARD]] *= -1
    return strip_input(strip), heat, kinds, traits


def _remoteness(targets: tuple[Picture, ...]) -> float:
    """Of two rows in one strip the nearer is read, with a lean towards the metric one."""
    _, kinds, traits = targets
    if not kinds.any():
        return np.inf
    return float(np.abs(traits[Trait.OFFSET, kinds > 0]).mean() - (kinds.max() == RowKind.METRIC))


def batch(rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    return [sample(rng, assets) for _ in range(size)]
