"""Scenes with the ruler's body, its bands of ticks and their step."""

import math
from dataclasses import replace

import cv2
import numpy as np

from rulermark.preprocess import SEGMENTER_STRIDE, Plane, segmenter_input
from rulermark_geometry.arrays import Picture

from ..render.chance import Chance
from ..render.labelled import Labelled, random_turn, recoloured
from ..render.rulers import SHARES
from ..render.scene import Assets, Scene, Staging, bent, random_pose, stage

UNKNOWN = -1
# Mixed sizes keep the network from leaning on the nearness of the frame's edge.
_SIZES_PX = {(192, 192): 5, (288, 160): 2, (320, 288): 3}
_PIXELS_PER_SAMPLE = 192 * 192
_PX_PER_MM = {"comb": (7, 55), "reticle": (9, 60), "probe": (3, 22), "tape": (1.2, 12)}


def scene(
    rng: Chance, assets: Assets, size_px: tuple[int, int], no_ruler_share: float = 0.15
) -> Scene:
    staging = Staging(blur_px=1.0)
    if rng.hit(no_ruler_share):
        pose = random_pose(rng, size_px, (0, 0), 3)
        return stage(rng, assets, None, pose, replace(staging, lookalikes=1.0, sheets=0.7))
    family, face = assets.face(rng, SHARES)
    px_per_mm = rng.log_uniform(*_PX_PER_MM.get(family, (0.85, 5) if rng.hit(0.7) else (4, 26)))
    row = rng.choice(face.rows)
    x_mm, y_mm = row.points_mm([row.at_mm[-1] * rng.betavariate(0.7, 0.7)])[0]
    if face.width_mm * px_per_mm < min(size_px) and family != "l-scale":
        y_mm = face.width_mm / 2
    pose = random_pose(rng, size_px, (x_mm, y_mm), px_per_mm)
    if rng.hit(0.15):  # flush with the frame
        y_px = rng.uniform(0.1, 0.7) * min(face.width_mm * px_per_mm, size_px[1] * 0.8)
        y_px = rng.choice((y_px, size_px[1] - y_px))
        roll_rad = rng.randrange(2) * math.pi + rng.gauss(0, 0.02)
        pose = replace(pose, anchor_px=(pose.anchor_px[0], y_px), roll_rad=roll_rad, tilt_rad=0)
    if family in ("tape", "sticker", "rule") and rng.hit(0.3):
        pose = bent(pose, face, rng)
    return stage(rng, assets, face, pose, staging)


def targets(scene: Scene) -> Picture:
    planes = np.zeros((len(Plane), *scene.cover.shape), np.float32)
    planes[Plane.BODY] = scene.mask
    for row in scene.face.rows if scene.face else ():
        at_mm = np.linspace(row.at_mm[0], row.at_mm[-1], 120)
        points_px = scene.pose.project(row.points_mm(at_mm))
        seen = np.flatnonzero(scene.visible(points_px))
        if len(seen) < 2:
            continue
        gaps_px = np.linalg.norm(np.gradient(points_px, axis=0)[seen], axis=1)
        px_per_mm = float(np.median(gaps_px)) / (at_mm[1] - at_mm[0])
        runs = np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1)
        lines = [np.rint(points_px[run] * 8).astype(np.int32) for run in runs]
        width_px = round(np.clip(row.tick_mm * px_per_mm, 5, 16))
        step = math.log2(row.step_mm * px_per_mm)
        cv2.polylines(planes[Plane.BAND], lines, False, 1, width_px, shift=3)
        cv2.polylines(planes[Plane.STEP], lines, False, step, width_px + 12, shift=3)
    shrink = 1 / SEGMENTER_STRIDE
    return np.stack(
        [cv2.resize(p, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) for p in planes]
    )


def _from_photo(rng: Chance, photo: Labelled, size_px: tuple[int, int]) -> tuple[Picture, Picture]:
    """An outline does not say where the ticks are, so the band is unknown on and by the body."""
    zoom = rng.log_uniform(220, 860) / math.sqrt(math.prod(photo.size_px))
    turn = random_turn(rng, 0.5, 180 if rng.hit(0.5) else 10, 0.1)
    seen = photo.window(rng, size_px, zoom, photo.body_point_px(rng), turn)
    shrink = 1 / SEGMENTER_STRIDE
    body = cv2.resize(seen.body, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) / 255
    planes = np.zeros((len(Plane), *body.shape), np.float32)
    planes[Plane.BODY] = body
    planes[Plane.BAND, cv2.dilate(body, np.ones((5, 5))) > 0] = UNKNOWN
    return segmenter_input(recoloured(rng, seen.rgb)), planes


def batch(rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    size_px = rng.pick(_SIZES_PX)
    count = max(2, round(size * math.sqrt(_PIXELS_PER_SAMPLE / math.prod(size_px))))
    samples: list[tuple[Picture, ...]] = []
    for _ in range(count):
        if assets.photos and rng.hit(assets.photo_share):
            samples.append(_from_photo(rng, assets.photos(rng), size_px))
        else:
            drawn = scene(rng, assets, size_px)
            samples.append((segmenter_input(drawn.image), targets(drawn)))
    return samples
