"""Cuts out the part of a ruler that holds its numerals and legends."""

from dataclasses import dataclass, replace

import numpy as np

from rulermark_geometry.arrays import Floats, Picture

from .kinds import RowKind
from .marks import Marks
from .photo import Photo
from .preprocess import DIGIT_MULTIPLE_PX, DIGIT_PX_PER_STEP
from .refine import Row
from .views import View

# In steps from the row: (behind the ticks' roots, towards their tips and beyond).
_REACH = {RowKind.METRIC: (2, 14), RowKind.EIGHTHS: (2, 9), RowKind.TENTHS: (2, 9)}
_REACH_BOTH_WAYS = (13, 14)
_PAST_ENDS_STEPS, _MAX_STEPS = 8, 130
_ON_RULER, _OFF_RULER = 0.9, 0.2  # of belief in a body


@dataclass(frozen=True, eq=False)
class PrintStrip:
    """With the ticks upright."""

    row: Row
    picture: Picture
    s_px: Floats  # of each column
    tops_px: Floats
    across_px: Floats

    def places(self, boxes: Floats) -> Floats:
        """In major steps, of the middles of boxes in the strip."""
        columns = boxes.reshape(-1, 4)[:, ::2].mean(axis=1)
        return self.row.place.inverse(np.interp(columns, np.arange(len(self.s_px)), self.s_px))

    def corners_px(self, boxes: Floats) -> Floats:
        x, y = boxes[:, [0, 2, 2, 0]], boxes[:, [1, 1, 3, 3]]
        columns = np.clip(np.rint(x), 0, len(self.s_px) - 1).astype(int)
        return np.asarray(self.tops_px[columns] + self.across_px[columns] * y[..., None])


def _upright(marks: Marks, s_px: Floats) -> Floats:
    """Along the ticks, by one pixel's depth."""
    return np.asarray(marks.tick_vectors(s_px) / np.abs(marks.tick(s_px))[:, None])


def _on_ruler(view: View, marks: Marks, span_px: Floats, depth_px: float) -> tuple[Floats, float]:
    """The span and depth, less what is surely off the ruler: print there is not the ruler's."""
    step_px = marks.track.step_px
    s_px = np.arange(span_px[0], span_px[1], step_px)
    depths_px = np.arange(step_px, depth_px, step_px)
    points_px = marks.track.points(s_px) + depths_px[:, None, None] * _upright(marks, s_px)
    body = view.body_at(points_px.reshape(-1, 2)).reshape(len(depths_px), -1)
    if np.mean(body[1] > _ON_RULER) < 0.5:
        return span_px, depth_px
    s_px, depths_px = s_px[body.max(axis=0) > _OFF_RULER], depths_px[body.max(axis=1) > _OFF_RULER]
    start_px, end_px = marks.track.span_px
    ends_px = min(s_px[0], start_px) - step_px, max(s_px[-1], end_px) + step_px
    return np.clip(ends_px, *span_px), min(depths_px[-1] + step_px / 2, depth_px)


def cut_print(photo: Photo, view: View, row: Row, zoom: float = 1) -> PrintStrip:
    marks, step_px = row.marks, row.marks.track.step_px / zoom
    pitch_px = step_px / DIGIT_PX_PER_STEP
    behind_px, ahead_px = np.multiply(_REACH.get(marks.kind, _REACH_BOTH_WAYS), step_px)
    span_px = marks.track.span_px + np.array([-1, 1]) * _PAST_ENDS_STEPS * step_px
    if marks.kind in _REACH:
        span_px, ahead_px = _on_ruler(view, marks, span_px, ahead_px)
    rows = round((behind_px + ahead_px) / pitch_px)
    rows += -rows % DIGIT_MULTIPLE_PX
    s_px = replace(marks.track, span_px=tuple(span_px)).columns(pitch_px, DIGIT_MULTIPLE_PX)
    half = int(_MAX_STEPS * DIGIT_PX_PER_STEP / DIGIT_MULTIPLE_PX) * DIGIT_MULTIPLE_PX // 2
    if len(s_px) > 2 * half:  # legends stand at the ends, so a long rule gives up its middle
        s_px = np.concatenate([s_px[:half], s_px[-half:]])
    upright = _upright(marks, s_px)
    tops_px, across_px = marks.track.points(s_px) - upright * behind_px, upright * pitch_px
    centres_px, along_px = tops_px + across_px * (rows - 1) / 2, marks.track.direction * pitch_px
    picture = photo.level(pitch_px, grey=True).strip(centres_px, along_px, across_px, rows)
    return PrintStrip(row, picture, s_px, tops_px, across_px)
