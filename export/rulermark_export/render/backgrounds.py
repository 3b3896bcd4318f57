"""What lies behind a ruler: crops of photos from a folder, and procedural grounds."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from .chance import Chance
from .paint import Picture

_FIELD = np.random.default_rng(1).standard_normal((512, 512)).astype(np.float32)


def cloud(rng: Chance, size_px: tuple[int, int], cells: tuple[float, float]) -> Picture:
    """Smooth noise of about unit variance, with so many cells across and down."""
    columns, rows = (min(256, max(2, round(count))) for count in cells)
    x, y = rng.randrange(256), rng.randrange(256)
    field = _FIELD[y : y + rows, x : x + columns]
    return np.asarray(cv2.resize(field, size_px, interpolation=cv2.INTER_CUBIC), np.float32)


def _tissue(rng: Chance, size_px: tuple[int, int]) -> Picture:
    """Skin or mucosa, with a darker or redder patch."""
    fine = rng.log_uniform(20, 120)
    shade = 1 + 0.1 * cloud(rng, size_px, (4, 4))
    shade += rng.uniform(0.01, 0.06) * cloud(rng, size_px, (fine, fine))
    patch = cloud(rng, size_px, (4, 4)) + 0.2 * cloud(rng, size_px, (18, 18))
    patch = np.clip((patch - rng.uniform(0, 1.5)) * rng.uniform(1, 6), 0, 1)
    base = rng.skin() if rng.hit(0.6) else rng.warm((-0.15, 0.02), 0.45, 0.55)
    spot = rng.warm((-0.03, 0.1), 0.6, 0.15)
    return np.asarray(
        cv2.merge([(b + (s - b) * patch) * shade for b, s in zip(base, spot, strict=True)]),
        np.float32,
    )


def _surface(rng: Chance, size_px: tuple[int, int]) -> Picture:
    """A blank, grained or speckled table top."""
    colour = rng.choice(
        (
            rng.colour((0, 0.1), (0.75, 1)),
            rng.colour((0, 0.3), (0, 0.2)),
            rng.colour((0, 0.6), (0.2, 0.9)),
            rng.warm((0.05, 0.12), 0.5, 0.35),
        )
    )
    cells = rng.log_uniform(2, 150), rng.log_uniform(10, 150)
    shade = 1 + rng.log_uniform(0.003, 0.25) * cloud(rng, size_px, rng.choice((cells, cells[::-1])))
    return np.asarray(cv2.merge([shade * value for value in colour]), np.float32)


class Backgrounds:
    """Photos without a ruler. With none, every background is procedural."""

    def __init__(self, paths: Sequence[Path] = (), procedural_share: float = 0.3) -> None:
        self._paths = list(paths)
        self._procedural_share = procedural_share if paths else 1
        self._photos: dict[Path, NDArray[np.uint8]] = {}

    def draw(self, rng: Chance, size_px: tuple[int, int], tissue: bool = False) -> Picture:
        """A random background. `tissue` prefers photos whose names start with oral or skin."""
        if rng.hit(self._procedural_share):
            return (_tissue if tissue or rng.hit(0.25) else _surface)(rng, size_px)
        path = rng.choice(self._paths)
        for _ in range(8 * tissue):
            if not path.name.startswith(("oral", "skin")):
                path = rng.choice(self._paths)
        if path not in self._photos:
            decoded = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
            if decoded is None:
                raise ValueError(f"{path} is no picture")
            self._photos[path] = np.asarray(decoded, np.uint8)
        photo = self._photos[path]
        height_px, width_px = photo.shape[:2]
        scale = min(1.6, min(height_px, width_px) / max(size_px) * rng.log_uniform(0.35, 1.1))
        angle = rng.uniform(0, math.tau) if rng.hit(0.5) else rng.randrange(4) * math.pi / 2
        cos, sin = math.cos(angle) * scale, math.sin(angle) * scale
        linear = np.array([[cos, -sin], [sin, cos]])
        centre = np.array([width_px * rng.uniform(0.3, 0.7), height_px * rng.uniform(0.3, 0.7)])
        matrix = np.column_stack([linear, centre - linear @ size_px / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(photo, matrix, size_px, flags=flags, borderMode=cv2.BORDER_REFLECT)
        gains = np.diag([rng.uniform(0.85, 1.15) for _ in range(3)]) * rng.uniform(0.7, 1.3) / 255
        return np.asarray(cv2.transform(crop.astype(np.float32), gains), np.float32)
