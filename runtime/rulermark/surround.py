"""The surroundings of a row, laid out the same way for every ruler, for the outline network.

The row runs along the middle, with its ticks' tips downward. Samples lie close together near the
row and ever further apart away from it, so one small picture serves a narrow tape and a wide card.
"""

import cv2
import numpy as np

from rulermark_geometry.arrays import Bytes, Floats, Picture

from .levels import Level
from .preprocess import segmenter_input
from .track import Track

ROWS, COLUMNS = 96, 160
_END_COLUMNS = 32  # past each end of the row
_FINE = 2  # samples averaged each way, against aliasing


def surround_px(track: Track, tick: Floats, x: np.ndarray, y: np.ndarray) -> Floats:
    """The photo's pixels at columns x and rows y, which broadcast. `tick` points to the tips."""
    inside = np.clip(x + 0.5, _END_COLUMNS, COLUMNS - _END_COLUMNS)
    s_px = np.interp(inside, (_END_COLUMNS, COLUMNS - _END_COLUMNS), track.span_px)
    s_px = s_px + 4.5 * np.sinh(0.105 * (x + 0.5 - inside)) * track.step_px
    depth_px = 5.5 * np.sinh(0.064 * (y - (ROWS - 1) / 2)) * track.step_px
    across = tick / abs(tick @ track.normal)
    return np.asarray(track.points(s_px).reshape(*x.shape, 2) + depth_px[..., None] * across)


def surround_grid(track: Track, tick: Floats) -> Picture:
    """Where `sample_surround` looks."""
    x, y = ((np.arange(count * _FINE) + 0.5) / _FINE - 0.5 for count in (COLUMNS, ROWS))
    middle = np.full((1, 1), (ROWS - 1) / 2)
    along_px = surround_px(track, tick, x[None], middle)
    across_px = surround_px(track, tick, x[None, :1], y[:, None]) - along_px[0, 0]
    planes = [np.add(along_px[..., i], across_px[..., i], dtype=np.float32) for i in (0, 1)]
    return np.asarray(cv2.merge(planes), np.float32)


def cell_means(fine: np.ndarray) -> np.ndarray:
    return cv2.resize(fine, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)


def sample_surround(image: Bytes | Picture, grid: Picture, outside: float = 0) -> np.ndarray:
    return cell_means(cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderValue=(outside,) * 3))


def outline_input(level: Level, grid: Picture) -> Picture:
    """(4, ROWS, COLUMNS): the colours, and 1 where they lie in the photo."""
    x, y = cv2.split(cell_means(grid))
    inside = (x > 0) & (x < level.size_px[0] - 1) & (y > 0) & (y < level.size_px[1] - 1)
    stored_grid = np.asarray(cv2.transform(grid, level.to_stored), np.float32)
    colours = segmenter_input(sample_surround(level.stored, stored_grid, 116))
    return np.concatenate([colours, inside[None]], dtype=np.float32)
