"""Stages a ruler among other things, and keeps the truth about it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from . import lookalikes
from .backgrounds import Backgrounds
from .camera import Pose
from .chance import Chance
from .effects import Bytes, photograph, strands
from .face import Face, Floats
from .glyphs import Glyphs
from .labelled import Labelled
from .paint import Picture, paint
from .rulers import FAMILIES, Family


@dataclass(frozen=True)
class Assets:
    """What scenes are made of, and a site's own ruler and labelled photos, with their shares."""

    glyphs: Glyphs
    backgrounds: Backgrounds
    ruler: Family | None = None
    ruler_share: float = 0.3
    photos: Callable[[Chance], Labelled] | None = None
    photo_share: float = 0.25

    def face(self, rng: Chance, shares: Mapping[str, float]) -> tuple[str, Face]:
        if self.ruler and rng.hit(self.ruler_share):
            return "site", self.ruler(rng, self.glyphs)
        family = rng.pick(shares)
        return family, FAMILIES[family](rng, self.glyphs)


@dataclass(frozen=True)
class Staging:
    """How hard a scene is. Shares are probabilities."""

    harm: float = 1.0
    blur_px: float = 1.3
    lookalikes: float = 0.45
    sheets: float = 0.35
    fingers: float = 0.2
    tissue: float = 0.3


@dataclass(frozen=True)
class Scene:
    image: Bytes
    face: Face | None
    pose: Pose
    cover: Picture  # where the face is in view, body or not

    @property
    def mask(self) -> Picture:
        """The visible part of the ruler's body, from 0 to 1."""
        return self.cover if self.face and self.face.has_body else np.zeros_like(self.cover)

    def visible(self, points_px: Floats) -> NDArray[np.bool_]:
        """Which of the (N, 2) points lie on the ruler, in the frame and unhidden."""
        inside = np.all((points_px >= 0) & (points_px <= np.subtract(self.pose.size_px, 1)), axis=1)
        x, y = np.rint(np.where(inside[:, None], points_px, 0)).astype(int).T
        return np.asarray(inside & (self.cover[y, x] > 0.3))


def random_pose(
    rng: Chance,
    size_px: tuple[int, int],
    anchor_mm: tuple[float, float],
    px_per_mm: float,
    max_tilt_deg: float = 45,
) -> Pose:
    """A pose near the frame's middle, at any angle."""
    square = rng.hit(0.35)  # as on a copy stand
    roll_rad = rng.randrange(4) * math.pi / 2 + rng.gauss(0, 0.02) if square else rng.uniform(0, 7)
    return Pose(
        size_px,
        max(size_px) * rng.log_uniform(1, 5),
        anchor_mm,
        (size_px[0] * rng.uniform(0.15, 0.85), size_px[1] * rng.uniform(0.15, 0.85)),
        px_per_mm,
        roll_rad,
        0 if square and rng.hit(0.7) else math.radians(max_tilt_deg) * rng.random() ** 1.5,
        rng.uniform(0, math.tau),
        mirrored=rng.hit(0.12),
    )


def bent(pose: Pose, face: Face, rng: Chance) -> Pose:
    """The pose, with the face bent as round a limb, but never out of its own sight."""
    reach_mm = max(pose.anchor_mm[0], face.length_mm - pose.anchor_mm[0])
    return replace(pose, bend_per_mm=rng.uniform(0.1, 0.75) / reach_mm * rng.pick({1: 4, -1: 1}))


def _beside(pose: Pose, face: Face, other: Face, rng: Chance) -> Pose:
    """A pose for `other` in the ruler's plane: under it, touching a long edge, or near one."""
    gap_mm = rng.choice((0, rng.uniform(-face.width_mm - 10, 0), rng.uniform(0, 15)))
    y_mm = pose.anchor_mm[1] + (
        other.width_mm + gap_mm if rng.hit(0.5) else -face.width_mm - gap_mm
    )
    anchor_mm = other.length_mm * rng.uniform(0, 1), y_mm
    return replace(
        pose, anchor_mm=anchor_mm, bend_per_mm=0, roll_rad=pose.roll_rad + rng.gauss(0, 0.02)
    )


def _holding(pose: Pose, face: Face, finger: Face, rng: Chance) -> Pose:
    """A pose for a finger that comes in from an end of the ruler, or over its far edge."""
    if rng.hit(0.5):
        end = rng.randrange(2)
        reach_mm = min(rng.uniform(2, 10), face.length_mm / 4)
        tip_mm = np.array(
            [abs(end * face.length_mm - reach_mm), face.width_mm * rng.uniform(0.3, 1)]
        )
        angle = math.pi * (1 - end) + rng.uniform(-0.8, 0.8)
    else:
        x_mm = pose.anchor_mm[0] + rng.uniform(-20, 20)
        tip_mm = np.array([x_mm, face.width_mm * rng.uniform(-0.1, 0.8)])
        angle = math.pi / 2 + rng.uniform(-0.7, 0.7)
    tip_px, next_px = pose.project([tip_mm, tip_mm + (math.cos(angle), math.sin(angle))])
    dx, dy = next_px - tip_px
    anchor_mm, anchor_px = (0, finger.width_mm / 2), (tip_px[0], tip_px[1])
    return Pose(
        pose.size_px, pose.focal_px, anchor_mm, anchor_px, pose.px_per_mm, math.atan2(dy, dx)
    )


def _calm(picture: Picture, face: Face, rng: Chance) -> None:
    """Fade the ground under a see-through ruler, so that its ink can be seen."""
    tint = picture[::8, ::8].mean((0, 1)) + 0.05
    dark_ink = max(face.stamps[0][-3:]) < 0.7
    tint *= (rng.uniform(0.55, 1) if dark_ink else rng.uniform(0.2, 0.6)) / tint.max()
    share = rng.uniform(0.3, 0.85)
    cv2.transform(picture, np.column_stack([np.eye(3) * (1 - share), tint * share]), picture)


def _vignette(picture: Picture, rng: Chance) -> Picture:
    """The dark rim of a dermoscope's round field."""
    height_px, width_px = picture.shape[:2]
    y, x = np.ogrid[:height_px, :width_px]
    size_px = max(height_px, width_px)
    radii = np.hypot(x - width_px * rng.uniform(0.3, 0.7), y - height_px * rng.uniform(0.3, 0.7))
    light = (size_px * rng.uniform(0.6, 0.8) - radii) / (size_px * rng.uniform(0.02, 0.2))
    return np.asarray(np.clip(light, 0.03, 1), np.float32)


def _lesion(picture: Picture, outline_px: Floats, rng: Chance) -> None:
    patch = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillPoly(patch, [np.rint(outline_px * 16).astype(np.int32)], 1, shift=4)
    picture[patch > 0] = 0.3 * picture[patch > 0] + 0.7 * np.array(
        rng.warm((-0.02, 0.08), 0.5, 0.5)
    )


def stage(
    rng: Chance,
    assets: Assets,
    face: Face | None,
    pose: Pose,
    staging: Staging,
    lesion_mm: Floats | None = None,
) -> Scene:
    """Render `face` (or no ruler at all) at `pose`, and a lesion's outline in its plane."""
    glyphs, size_px = assets.glyphs, pose.size_px
    on_skin = face is not None and not face.has_body
    picture = assets.backgrounds.draw(rng, size_px, on_skin or rng.hit(staging.tissue))
    if not on_skin:
        for make, share in ((lookalikes.sheet, staging.sheets), (None, staging.lookalikes)) * 2:
            if not rng.hit(share * 0.7):
                continue
            other = (make or rng.pick(lookalikes.LOOKALIKES))(rng, glyphs)
            if face and rng.hit(0.75 if make else 0.3):
                place = _beside(pose, face, other, rng)
                if make and rng.hit(0.3):  # white on white, or black on black
                    gain = rng.uniform(0.8, 1.2)
                    red, green, blue = (value * gain for value in face.material.colour)
                    other.material = replace(other.material, colour=(red, green, blue))
            else:
                scale = max(size_px) / other.length_mm * rng.log_uniform(0.3, 2)
                place = random_pose(rng, size_px, (other.length_mm / 2, other.width_mm / 2), scale)
            paint(picture, other, place, glyphs, rng)
        if rng.hit(0.1 * staging.sheets if face else staging.sheets):
            strands(picture, rng, rng.colour((0, 0.7), (0.1, 0.7)), rng.randint(1, 5))
    if lesion_mm is not None:
        _lesion(picture, pose.project(lesion_mm), rng)
    cover = np.zeros(picture.shape[:2], np.float32)
    if face:
        if face.material.opacity < 0.7 and face.stamps:
            _calm(picture, face, rng)
        if on_skin and rng.hit(0.35):  # hair, under the reticle's glass
            for _ in range(rng.randint(1, 3)):
                strands(picture, rng, rng.colour((0, 0.5), (0.03, 0.3)), max(1, size_px[0] // 500))
        cover = paint(picture, face, pose, glyphs, rng)
        if face.has_body and face.width_mm > 5 and rng.hit(staging.fingers):
            finger = lookalikes.finger(rng, glyphs)
            cover *= 1 - paint(picture, finger, _holding(pose, face, finger, rng), glyphs, rng)
    if rng.hit(0.3 if on_skin else 0.02 * staging.harm):
        light = _vignette(picture, rng)
        picture *= light[..., None]
        cover *= light > 0.2
    return Scene(photograph(picture, rng, staging.harm, staging.blur_px), face, pose, cover)
