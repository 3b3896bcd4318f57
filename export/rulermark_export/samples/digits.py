"""Crops beside a row of ticks, with the box, class and orientation of each digit and legend."""

from dataclasses import dataclass, replace

import numpy as np

from rulermark.kinds import SYMBOLS
from rulermark.preprocess import DIGIT_PX_PER_STEP, DIGIT_STRIDE, as_grey, digit_input
from rulermark_geometry.arrays import Floats, Picture
from rulermark_geometry.sampling import sample_strip

from ..render.chance import Chance
from ..render.rulers import SHARES
from ..render.scene import Assets, Scene, Staging, stage
from .rows import level_pose

_ROWS, _COLUMNS = 80, 160
_CROPS_PER_SCENE = 2
_SHARES = SHARES | {"inch": 14, "sticker": 22, "inch-sticker": 4, "hundredths": 2, "probe": 0}
_LEGIBLE_PX = 6.0  # the height below which a glyph is neither demanded nor held against


@dataclass(frozen=True, eq=False)
class Printed:
    """A symbol as it appears in a strip."""

    index: int
    box: Floats  # x0, y0, x1, y1
    orientation: int
    legible: bool
    height_px: float  # in the photo

    @property
    def centre(self) -> Floats:
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def size(self) -> Floats:
        return np.maximum(self.box[2:] - self.box[:2], 0.1 * DIGIT_STRIDE)

    @property
    def labels(self) -> tuple[int, int]:
        """Its class and orientation. By itself a 9 is a 6 upside down: its neighbours tell."""
        nine = SYMBOLS[self.index] == "9"
        return (6, self.orientation ^ 2) if nine else (self.index, self.orientation)

    def flipped(self, x_sign: int, y_sign: int) -> "Printed":
        """With its orientation as a flip leaves it. The box stays."""
        mirrored, turns = divmod(self.orientation, 4)
        turns = (turns * x_sign * y_sign + 2 * (y_sign < 0)) % 4
        return replace(self, orientation=turns + 4 * (mirrored ^ (x_sign != y_sign)))

    def within(self, rows: int, columns: int) -> bool:
        return bool(self.box[:2].min() > -1 and (self.box[2:] < (columns, rows)).all())


def _orientation(right: Floats, down: Floats) -> int:
    """From the directions in which a glyph's own right and down point."""
    mirrored = right[0] * down[1] - right[1] * down[0] < 0
    return int(round(np.arctan2(-down[0], down[1]) / (np.pi / 2)) % 4 + 4 * mirrored)


def _printed(scene: Scene, to_strip: Floats) -> list[Printed]:
    if not (scene.face and scene.face.symbols):
        return []
    boxes_mm = np.array([symbol.box_mm for symbol in scene.face.symbols])
    corners_px = scene.pose.project(boxes_mm[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2))
    seen = scene.visible(corners_px).reshape(-1, 4).sum(1)
    corners = (corners_px @ to_strip[:, :2].T + to_strip[:, 2]).reshape(-1, 4, 2)
    native = min(1.0, abs(np.linalg.det(to_strip[:, :2])) ** -0.5)
    printed = []
    for index in np.flatnonzero(seen):
        symbol = scene.face.symbols[index]
        first, second, _, fourth = np.roll(corners[index], -symbol.turns, axis=0)
        sides = (corners[index] + np.roll(corners[index], 1, axis=0)) / 2
        height_px = np.hypot(*(fourth - first)) * native
        legible = seen[index] == 4 and height_px >= _LEGIBLE_PX * (1 if symbol.index < 10 else 0.6)
        box = np.concatenate([sides.min(0), sides.max(0)])
        printed.append(
            Printed(
                symbol.index, box, _orientation(second - first, fourth - first), legible, height_px
            )
        )
    return printed


def strip_with_truth(
    rng: Chance, assets: Assets, rows: int, columns: int, harm: float = 0.5, zoom: float = 1.0
) -> tuple[Picture, list[Printed]]:
    """A grey strip beside a row of ticks, upright as the reader cuts it, and what it shows."""
    _, face = assets.face(rng, _SHARES)
    row = rng.choice(face.rows)
    strip_px_per_mm = DIGIT_PX_PER_STEP / row.step_mm * rng.log_uniform(0.8, 1.3) * zoom
    shrink = rng.log_uniform(0.4, 1.2) / max(1, zoom)
    size_px = round(columns * shrink) + 8, round(rows * shrink) + 4
    pose = level_pose(rng, face, row, size_px, strip_px_per_mm * shrink)
    # Aim at a digit, at a legend, or at some other word that must not pass for a legend.
    digits = [symbol.box_mm for symbol in face.symbols if symbol.index < 10]
    legends = [symbol.box_mm for symbol in face.symbols if symbol.index >= 10]
    words = [box for box in face.lines_mm if box[2] - box[0] > 3 * (box[3] - box[1])]
    if boxes_mm := rng.choices((digits, legends, words), (5.5, 2.5, 2))[0] or digits:
        x0, y0, x1, y1 = rng.choice(boxes_mm)
        anchor_px = size_px[0] * rng.uniform(0.2, 0.8), size_px[1] * rng.uniform(0.3, 0.7)
        pose = replace(pose, anchor_mm=((x0 + x1) / 2, (y0 + y1) / 2), anchor_px=anchor_px)
    pose = replace(pose, bend_per_mm=0)
    staging = Staging(harm, (0.4 + 1.6 * harm) * shrink, lookalikes=0, sheets=0.1, fingers=0.05)
    scene = stage(rng, assets, face, pose, staging)
    start_px, tip_px = pose.project(np.add(pose.anchor_mm, [(0, 0), row.inward]))
    dx, dy = tip_px - start_px
    along_px = np.array([shrink, 0])
    across_px = shrink * np.array([np.clip(dx / dy, -0.7, 0.7) + rng.gauss(0, 0.05), 1])
    steps = np.stack([along_px, across_px], axis=1)
    origin_px = (np.subtract(size_px, 1) - steps @ (columns - 1, rows - 1)) / 2
    centres_px = origin_px + across_px * (rows - 1) / 2 + np.outer(np.arange(columns), along_px)
    strip = sample_strip(as_grey(scene.image), centres_px, along_px, across_px, rows)
    to_strip = np.linalg.inv(steps) @ np.column_stack([np.eye(2), -origin_px])
    return strip, _printed(scene, to_strip)


def _targets(printed: list[Printed]) -> tuple[Picture, ...]:
    shape = _ROWS // DIGIT_STRIDE, _COLUMNS // DIGIT_STRIDE
    heat, weights = np.zeros(shape, np.float32), np.ones(shape, np.float32)
    boxes, labels = np.zeros((4, *shape), np.float32), np.zeros((2, *shape), np.float32)
    y, x = np.indices(shape)
    for symbol in printed:
        centre_x, centre_y = (symbol.centre + 0.5) / DIGIT_STRIDE - 0.5
        dx, dy, (width, height) = centre_x - x, centre_y - y, symbol.size / DIGIT_STRIDE
        spread = (dx / max(0.55, width / 5)) ** 2 + (dy / max(0.55, height / 5)) ** 2
        if not symbol.legible or spread.min() > 1.7:
            weights[spread < 6] = 0
            continue
        bump = np.exp(-0.5 * (spread - spread.min()))
        mine = bump > np.maximum(heat, 0.05)
        heat[mine] = bump[mine]
        boxes[0, mine], boxes[1, mine] = dx[mine], dy[mine]
        boxes[2, mine], boxes[3, mine] = np.log(width), np.log(height)
        labels[0, mine], labels[1, mine] = symbol.labels
    return heat, np.maximum(weights, heat > 0.3), boxes, labels


def batch(rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    samples = []
    for _ in range(size // _CROPS_PER_SCENE):
        zoom = rng.pick({1: 6, 1.7: 3, 0.6: 1})  # the reader also looks closer, and wider
        strip, printed = strip_with_truth(rng, assets, _ROWS, _COLUMNS, zoom=zoom)
        samples.append((digit_input(strip), *_targets(printed)))
        # A flip is a new sample at no cost in rendering.
        flipped = [
            replace(
                symbol.flipped(1, -1),
                box=np.array([0, _ROWS - 1] * 2) + symbol.box[[0, 3, 2, 1]] * (1, -1, 1, -1),
            )
            for symbol in printed
        ]
        strip = 255 - strip if rng.hit(0.15) else strip
        samples.append((digit_input(strip[::-1]), *_targets(flipped)))
    return samples
