"""Whole photos for tests and benchmarks. Photo i of a suite depends on the seed and on i alone."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import ExifTags, Image

from rulermark.photo import FULL_FRAME_DIAGONAL_MM

from .camera import Pose
from .chance import Chance
from .face import Face, Floats, Row, Symbol
from .labelled import Labelled
from .rulers import FAMILIES, SHARES, tape
from .scene import Assets, Scene, Staging, bent, random_pose, stage

_FIELD_MM = {"comb": (13, 28), "reticle": (12, 24), "probe": (22, 45), "hundredths": (30, 45)}


@dataclass(frozen=True)
class Shot:
    """A rendered photo with what a benchmark asks of it."""

    scene: Scene
    family: str
    lesion_mm: Floats | None = None  # an outline in the face's plane

    @property
    def focal_35mm(self) -> float:
        pose = self.scene.pose
        return pose.focal_px / math.hypot(*pose.size_px) * FULL_FRAME_DIAGONAL_MM

    def span(self, row: Row) -> tuple[Floats, float] | None:
        """The first and last ticks of a row that are in view, and the millimetres between."""
        points_px = self.scene.pose.project(row.points_mm(row.at_mm))
        seen = np.flatnonzero(self.scene.visible(points_px))
        if len(seen) < 2:
            return None
        return points_px[seen[[0, -1]]], float(row.at_mm[seen[-1]] - row.at_mm[seen[0]])

    def symbols(self, cut: bool = False) -> list[tuple[Symbol, Floats]]:
        """The digits and legends that are wholly in view, or else cut, with their corners."""
        scene, found = self.scene, []
        for symbol in scene.face.symbols if scene.face else ():
            corners_mm = np.array(symbol.box_mm)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
            seen = scene.visible(corners_px := scene.pose.project(corners_mm))
            if seen.any() and seen.all() != cut:
                found.append((symbol, corners_px))
        return found

    def labelled(self) -> Labelled:
        symbols = self.symbols()
        return Labelled(
            self.scene.image,
            np.rint(self.scene.mask * 255).astype(np.uint8),
            np.reshape([corners_px for _, corners_px in symbols], (-1, 4, 2)),
            np.array([symbol.index for symbol, _ in symbols], np.int64),
        )

    def jpeg(self, focal_35mm: float | None = None, quality: int = 90) -> bytes:
        exif, file = Image.Exif(), io.BytesIO()
        if focal_35mm:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = round(focal_35mm)
        Image.fromarray(self.scene.image).save(file, "JPEG", quality=quality, exif=exif)
        return file.getvalue()


def _held_tape(rng: Chance, face: Face, size_px: tuple[int, int]) -> Pose:
    """A tape that takes a third to two thirds of the frame's height, tilted by up to 40°."""
    focal_35mm = rng.randint(26, 100)
    return Pose(
        size_px,
        focal_35mm / FULL_FRAME_DIAGONAL_MM * math.hypot(*size_px),
        (face.length_mm / 2, 0),
        (size_px[0] * rng.uniform(0.35, 0.65), size_px[1] * rng.uniform(0.42, 0.58)),
        min(size_px) * rng.uniform(0.35, 0.7) / face.length_mm,
        rng.uniform(0, math.tau),
        math.radians(rng.uniform(0, 40)),
        rng.uniform(0, math.tau),
    )


def tapes(rng: Chance, assets: Assets, size_px: tuple[int, int]) -> Shot:
    """A 3 to 5 cm tape over tissue, at times held by a finger, with a 6 to 14 mm lesion by it."""
    face = tape(rng, assets.glyphs)
    pose = _held_tape(rng, face, size_px)
    radius_mm, angles = rng.uniform(3, 7), np.linspace(0, math.tau, 48, endpoint=False)
    waves = sum(rng.uniform(0, 0.2 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5))
    rim = (1 + waves) * np.stack([np.cos(angles), np.sin(angles)])
    centre_mm = face.length_mm * rng.uniform(0.3, 0.7), -radius_mm * 1.15 - rng.uniform(0.5, 3)
    lesion_mm = centre_mm + rim.T * radius_mm
    blur_px = 1.5 * max(size_px) / 1600
    staging = Staging(0.6, blur_px, lookalikes=0.1, sheets=0, fingers=0.35, tissue=1)
    return Shot(stage(rng, assets, face, pose, staging, lesion_mm), "tape", lesion_mm)


def family_shot(
    rng: Chance, assets: Assets, size_px: tuple[int, int], family: str, harm: float
) -> Shot:
    make = assets.ruler if family == "site" else FAMILIES[family]
    if make is None:
        raise ValueError("the site suite needs --ruler, --tick-mm or --scan")
    face = make(rng, assets.glyphs)
    row = face.rows[0]
    field_mm = rng.log_uniform(*_FIELD_MM.get(family, (40, 220)))
    if family == "site":
        field_mm = min(field_mm, 4 * row.at_mm[-1])
    x_mm, y_mm = row.points_mm([row.at_mm[-1] * rng.uniform(0.25, 0.75)])[0]
    pose = random_pose(rng, size_px, (x_mm, y_mm), max(size_px) / field_mm, 45 * harm)
    pose = replace(pose, anchor_px=tuple(np.add(pose.anchor_px, np.divide(size_px, 2)) / 2))
    if family in ("tape", "sticker", "rule") and rng.hit(0.3 * harm):
        pose = bent(pose, face, rng)
    if not face.has_body:  # a reticle lies on the dermoscope's glass
        pose = replace(pose, tilt_rad=0)
    staging = Staging(harm, 0.5 + 2.5 * harm, 0.45 * harm, 0.35 * harm, 0.2 * harm)
    return Shot(stage(rng, assets, face, pose, staging), family)


def families(rng: Chance, assets: Assets, size_px: tuple[int, int]) -> Shot:
    """Any family, from easy to unreadable. Some have no unit, and must be refused."""
    return family_shot(rng, assets, size_px, rng.pick(SHARES | {"hundredths": 1}), rng.random())


def decimal_inches(rng: Chance, assets: Assets, size_px: tuple[int, int]) -> Shot:
    """The rules that look most like metric ones. They are too rare in `families` to be counted."""
    family = rng.pick({"tenths": 4, "dual-tenths": 3, "hundredths": 1})
    return family_shot(rng, assets, size_px, family, rng.random())


def site_shot(rng: Chance, assets: Assets, size_px: tuple[int, int]) -> Shot:
    """A site's own ruler, photographed with ordinary care."""
    return family_shot(rng, assets, size_px, "site", rng.uniform(0, 0.6))


def no_ruler(rng: Chance, assets: Assets, size_px: tuple[int, int]) -> Shot:
    """Look-alikes only."""
    pose = random_pose(rng, size_px, (0, 0), 5)
    return Shot(stage(rng, assets, None, pose, Staging(lookalikes=1.2)), "none")


SUITES: dict[str, Callable[[Chance, Assets, tuple[int, int]], Shot]] = {
    "tapes": tapes,
    "families": families,
    "decimal-inches": decimal_inches,
    "no-ruler": no_ruler,
    "site": site_shot,
}


def shoot(
    suite: str, index: int, assets: Assets, seed: int = 0, size_px: tuple[int, int] = (1280, 960)
) -> Shot:
    return SUITES[suite](Chance(f"{suite}/{seed}/{index}"), assets, size_px)
