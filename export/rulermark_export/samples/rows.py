"""Small scenes in which a row of ticks runs from left to right, to cut strips from."""

import math
from dataclasses import replace

import numpy as np

from ..render.camera import Pose
from ..render.chance import Chance
from ..render.face import Face, Row
from ..render.scene import bent


def level_pose(
    rng: Chance, face: Face, row: Row, size_px: tuple[int, int], px_per_mm: float
) -> Pose:
    """A tilted pose that shows some of `row` level, through the frame's middle."""
    reach_mm = min(size_px[0] / px_per_mm * 0.2, row.at_mm[-1] / 2)
    x_mm, y_mm = row.points_mm([rng.uniform(reach_mm, row.at_mm[-1] - reach_mm)])[0]
    pose = Pose(
        size_px,
        size_px[0] * rng.log_uniform(1.3, 8),
        (x_mm, y_mm),
        ((size_px[0] - 1) / 2, (size_px[1] - 1) / 2),
        px_per_mm,
        tilt_rad=math.radians(50) * rng.random() ** 1.7,
        tilt_axis_rad=rng.uniform(0, math.tau),
        mirrored=rng.hit(0.2),
    )
    if face.has_body and row.along[0] and rng.hit(0.2):
        pose = bent(pose, face, rng)
    dx, dy = np.diff(pose.project([(x_mm, y_mm), np.add((x_mm, y_mm), row.along)]), axis=0)[0]
    roll_rad = rng.randrange(2) * math.pi - math.atan2(dy, dx) + rng.gauss(0, 0.02)
    return replace(pose, roll_rad=roll_rad)
