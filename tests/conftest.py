import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rulermark import Calibration, Reader, UnitSource
from rulermark_export.render.backgrounds import Backgrounds
from rulermark_export.render.camera import Pose
from rulermark_export.render.chance import Chance
from rulermark_export.render.glyphs import Glyphs
from rulermark_export.render.scene import Assets
from rulermark_export.render.suites import family_shot, shoot
from rulermark_geometry.plane import Lens, Ticks, fit_plane

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def assets():
    return Assets(Glyphs(), Backgrounds())


@pytest.fixture(scope="session")
def reader():
    return Reader()


@pytest.fixture(scope="session")
def tape(assets):
    """A rendered tape with a lesion beside it."""
    return shoot("tapes", 0, assets, seed=7)


@pytest.fixture(scope="session")
def clean_shot(assets):
    def make(family, seed):
        return family_shot(Chance(f"test/{family}/{seed}"), assets, (1200, 900), family, 0.1)

    return make


@pytest.fixture(scope="session")
def real_photos():
    folder = ROOT.parent / "shared" / "photos"
    if not (folder / "labels.jsonl").exists():
        pytest.skip(f"the labelled real photos are not in {folder}")
    return folder


@pytest.fixture(scope="session")
def pose():
    """A 40 mm row, tilted by 25°, in a 1600 x 1200 photo."""
    return Pose((1600, 1200), 2000, (20, 0), (760, 640), 15, 0.4, math.radians(25), 0.9)


@pytest.fixture(scope="session")
def ticks_at():
    """The ticks that a pose shows, straight from the camera's equations."""

    def make(pose, rng=None, noise_px=0.0):
        values_mm = np.arange(41.0)
        roots, tips = (pose.project(np.c_[values_mm, np.full(41, y)]) for y in (0, 3))
        if noise_px:
            roots, tips = (p + rng.normal(0, noise_px, p.shape) for p in (roots, tips))
        directions = (tips - roots) / np.linalg.norm(tips - roots, axis=1, keepdims=True)
        return Ticks(roots, values_mm, directions, np.ones(41))

    return make


@pytest.fixture(scope="session")
def calibration_at(ticks_at):
    def make(pose, **changes):
        pose = replace(pose, **changes)
        plane = fit_plane(ticks_at(pose), Lens(pose.size_px, pose.focal_px))
        return Calibration(plane, UnitSource.CONVENTION, pose.size_px)

    return make
