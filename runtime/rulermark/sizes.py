"""Holds a ruler's outline against the length and width that its profile gives."""

import math

import numpy as np

from rulermark_geometry.arrays import Floats
from rulermark_geometry.plane import Plane, Ticks

from .edges import near
from .profiles import Profile
from .reasons import Reason, Refusal
from .results import Ruler

# An outline is less exact than ticks are, and the width also rests on the tilt.
_LENGTH_TOLERANCE, _LENGTH_ERROR = 0.06, 0.03
_WIDTH_TOLERANCE, _WIDTH_ERROR = 0.3, 0.025


def _across_px(ruler: Ruler, ticks: Ticks, plane: Plane) -> Floats | None:
    """The two points where the middle tick, run on, leaves the outline."""
    u, v = plane.to_mm(ruler.outline, best_only=True)[0].T
    middle = float(ticks.values_mm.mean())
    after_u, after_v = np.roll(u, -1), np.roll(v, -1)
    cut = (u <= middle) != (after_u <= middle)
    crossings = v[cut] + (after_v - v)[cut] * (middle - u[cut]) / (after_u - u)[cut]
    if len(crossings) < 2 or not np.isfinite(crossings).all():
        return None
    return plane.to_px(np.array([[middle, crossings.min()], [middle, crossings.max()]]))


def size_spans(ruler: Ruler, ticks: Ticks, plane: Plane, profile: Profile) -> list[Floats]:
    """The known sizes, as spans for `fit_plane`. Raises Refusal when the ticks contradict one."""
    if profile.length_mm and np.ptp(ticks.values_mm) > profile.length_mm * (1 + _LENGTH_ERROR):
        raise Refusal(Reason.PROFILE_MISMATCH, f"the ticks run for over {profile.length_mm:g} mm")
    if not ruler.fully_visible:
        return []
    spans = []
    for word, ends_px, true_mm, tolerance, error in (
        ("long", ruler.side, profile.length_mm, _LENGTH_TOLERANCE, _LENGTH_ERROR),
        ("wide", _across_px(ruler, ticks, plane), profile.width_mm, _WIDTH_TOLERANCE, _WIDTH_ERROR),
    ):
        if true_mm and ends_px is not None:
            seen_mm = math.dist(*plane.to_mm(ends_px, best_only=True)[0])
            if not near(seen_mm, true_mm, tolerance):
                detail = f"by its ticks the ruler is {seen_mm:.1f} mm {word}, not {true_mm:g}"
                raise Refusal(Reason.PROFILE_MISMATCH, detail)
            spans.append(np.array([*ends_px.ravel(), true_mm, error]))
    return spans
