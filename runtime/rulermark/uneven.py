"""Reads a probe, or another scale with uneven marks, by the profile that the user named."""

from itertools import combinations

import numpy as np

from rulermark_geometry.arrays import Floats
from rulermark_geometry.plane import Ticks

from .fine_strip import FineStrip
from .kinds import Rank, RowKind
from .marks import Marks
from .photo import Photo
from .reasons import Reason, Refusal

_PROBE_STEP_MM = 0.4  # what the mark network takes for a step on a probe, from its thickness
_MIN_SHARE = 0.85


def _matches(seen: Floats, marks_mm: Floats) -> list[tuple[int, float, Floats, Floats]]:
    """(pairs, px per mm, places, values) for each way that lays the marks on those seen."""
    tolerance_mm = 0.17 * np.diff(marks_mm).min()
    found = []
    # One false mark is allowed at each end.
    for first, last in ((0, -1), (1, -1), (0, -2)):
        for a, b in combinations(marks_mm, 2):
            for start_mm, end_mm in ((a, b), (b, a)):
                scale = (seen[last] - seen[first]) / (end_mm - start_mm)
                misses_mm = np.abs(start_mm + (seen - seen[first]) / scale - marks_mm[:, None])
                hit = misses_mm.min(axis=1) < tolerance_mm
                within = np.ptp(np.flatnonzero(hit)) + 1
                if hit.sum() >= max(
                    4, _MIN_SHARE * max(int(within), len(seen)), 0.6 * len(marks_mm)
                ):
                    places = seen[misses_mm.argmin(axis=1)[hit]]
                    found.append((int(hit.sum()), abs(scale), places, marks_mm[hit]))
    return found


def read_uneven(photo: Photo, marks: Marks, marks_mm: Floats) -> Ticks:
    """Raises Refusal unless the marks fit the profile at one scale only."""
    step_px = marks.track.step_px
    seen = marks.places_px[Rank.FINE]
    seen = seen[
        (seen > marks.track.span_px[0] - step_px) & (seen < marks.track.span_px[1] + step_px)
    ]
    if len(seen) < 4:
        raise Refusal(Reason.TOO_LITTLE_IN_VIEW, "fewer than four marks are in view")
    found = _matches(seen, marks_mm) if len(seen) * _MIN_SHARE <= len(marks_mm) else []
    if marks.kind == RowKind.PROBE:
        found = [item for item in found if 0.7 < item[1] * _PROBE_STEP_MM / step_px < 1.43]
    if not found:
        raise Refusal(Reason.PROFILE_MISMATCH, "the marks in the photo are spaced otherwise")
    count, scale, places_px, values_mm = max(found, key=lambda item: item[0])
    if any(other[0] == count and abs(np.log(other[1] / scale)) > 0.04 for other in found):
        raise Refusal(Reason.TOO_LITTLE_IN_VIEW, "the marks in view fit the profile in two ways")
    # The photo itself must change more at the marks than half way between them.
    strip = FineStrip.cut(photo, marks, seen[[0, -1]] + (-2 * step_px, 2 * step_px))
    near = np.linspace(-0.2, 0.2, 9) * scale * np.diff(marks_mm).min()
    at_marks, between = (
        np.median(np.ptp(np.interp(at[:, None] + near, strip.s_px, strip.profile()), axis=1))
        for at in (places_px, (places_px[1:] + places_px[:-1]) / 2)
    )
    if not at_marks > between:
        raise Refusal(Reason.BLURRED, "the photo shows no change at the marks")
    directions = np.tile(marks.track.normal, (count, 1))
    return Ticks(marks.track.points(places_px), values_mm, directions, np.zeros(count))
