"""The surroundings of a row that has been read, with the body of its ruler."""

from dataclasses import replace

import numpy as np

from rulermark.levels import Level
from rulermark.surround import (
    COLUMNS,
    ROWS,
    outline_input,
    sample_surround,
    surround_grid,
    surround_px,
)
from rulermark.track import Track
from rulermark_geometry.arrays import Floats, Picture
from rulermark_geometry.curves import Curve

from ..render.chance import Chance
from ..render.face import Row
from ..render.rulers import SHARES
from ..render.scene import Assets, Scene, Staging, stage
from .rows import level_pose

_SHARES = SHARES | {"comb": 0, "reticle": 0, "block": 14, "probe": 1}
_VIEWS_PER_SCENE = 2
_SCENE_PIXELS = 55_000


def _scene(rng: Chance, assets: Assets) -> tuple[Scene, Row]:
    _, face = assets.face(rng, _SHARES)
    row = rng.choice(face.rows)
    width_mm = face.length_mm * rng.uniform(0.2, 1) if rng.hit(0.25) else face.length_mm + 110
    size_mm = np.array([max(width_mm, 12), rng.uniform(60, 110) * row.step_mm])
    px_per_mm = np.sqrt(_SCENE_PIXELS / size_mm.prod())
    size_px = round(size_mm[0] * px_per_mm), round(size_mm[1] * px_per_mm)
    pose = level_pose(rng, face, row, size_px, px_per_mm)
    if width_mm > face.length_mm and row.along[0]:
        x_px = pose.anchor_px[0] - pose.project([(face.length_mm / 2, pose.anchor_mm[1])])[0, 0]
        pose = replace(pose, anchor_px=(pose.anchor_px[0] + x_px, pose.anchor_px[1]))
    if rng.hit(0.25):
        pose = replace(pose, anchor_px=(pose.anchor_px[0], size_px[1] * rng.uniform(0.03, 0.97)))
    staging = Staging(0.7, 0.8, lookalikes=0.5, sheets=0.7, fingers=0.15)
    return stage(rng, assets, face, pose, staging), row


def _track(rng: Chance, scene: Scene, row: Row) -> tuple[Track, Floats] | None:
    """The row as the mark network might give it: a little off, and at times cut short."""
    at_mm = np.linspace(row.at_mm[0], row.at_mm[-1], 60)
    at_mm = at_mm[scene.visible(scene.pose.project(row.points_mm(at_mm)))]
    if len(at_mm) < 5:
        return None
    cuts = (round(len(at_mm) * rng.uniform(0, 0.3)) * rng.hit(0.15) for _ in range(2))
    at_mm = at_mm[next(cuts) : len(at_mm) - next(cuts)][:: rng.sign()]
    points_px, tips_px = (scene.pose.project(row.points_mm(at_mm, depth)) for depth in (0, 1))
    step_px = float(np.linalg.norm(points_px[-1] - points_px[0]) / np.ptp(at_mm)) * row.step_mm
    track = Track.between(points_px[0], points_px[-1], step_px * rng.log_uniform(0.8, 1.25))
    s_px, offsets_px = track.locate(points_px)
    if np.any(np.diff(s_px) <= 0):
        return None
    offsets_px += np.linspace(rng.gauss(0, 0.25), rng.gauss(0, 0.25), len(s_px)) * step_px
    span_px = s_px[0] + step_px * rng.gauss(-0.4, 0.6), s_px[-1] + step_px * rng.gauss(0.4, 0.6)
    tick = (tips_px - points_px).mean(axis=0) * (-1 if rng.hit(0.06) else 1)
    tick += track.direction * np.linalg.norm(tick) * rng.gauss(0, 0.04)
    return replace(track, offset=Curve(s_px, offsets_px), span_px=span_px), tick


def batch(rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    samples: list[tuple[Picture, ...]] = []
    while len(samples) < size:
        scene, row = _scene(rng, assets)
        for view in range(_VIEWS_PER_SCENE):
            if (found := _track(rng, scene, row)) is None:
                break
            grid = surround_grid(*found)
            inputs = outline_input(Level(scene.image, scene.pose.size_px), grid)
            if view:  # other colours make the second view of a scene worth as much as the first
                inputs[:3] = inputs[rng.sample(range(3), 3)] * rng.sign() * rng.uniform(0.6, 1.1)
            corners = surround_px(*found, np.arange(COLUMNS + 1)[None] - 0.5, np.zeros((1, 1)))
            depths = surround_px(*found, np.zeros((1, 1)), np.arange(ROWS + 1)[:, None] - 0.5)
            widths, heights = (
                np.linalg.norm(np.diff(a, axis=0), axis=1) for a in (corners[0], depths[:, 0])
            )
            areas = (np.outer(heights, widths) * inputs[3]).astype(np.float32)
            samples.append((inputs, sample_surround(scene.mask, grid), areas))
    return samples
