"""The family of rulers that a profile or a scan describes."""

import math
from functools import partial
from pathlib import Path

from rulermark import InputError, Profile
from rulermark.kinds import INCH_MM

from ..render import graduation
from ..render.chance import Chance
from ..render.face import Face
from ..render.glyphs import Glyphs
from ..render.rulers import RULE_STUFF, Family, Graduate, marked_rod, strip
from .scan import from_scan, scanned_face


def _graduate(tick_mm: float) -> Graduate:
    if tick_mm in (0.5, 1):
        return partial(graduation.metric, halves_to_mm=1000 * (tick_mm < 1))
    if tick_mm == 10:
        return partial(graduation.sparse, parts=1)
    for parts in (4, 8, 16, 32, 10, 20, 50, 100):
        if math.isclose(tick_mm * parts, INCH_MM, rel_tol=0.005):
            return partial(graduation.inch, decimal=parts % 5 == 0, parts=parts)
    return partial(graduation.plain, pitch_mm=tick_mm)


def _from_profile(profile: Profile, rng: Chance, glyphs: Glyphs) -> Face:
    """What the profile leaves open is drawn at random."""
    if profile.marks_mm:
        return marked_rod(rng, profile.marks_mm, ())
    tick_mm = profile.tick_mm or 1
    span_mm = max((profile.length_mm or rng.uniform(45, 150)) - 8, 6 * tick_mm, 12)
    width_mm = profile.width_mm or rng.log_uniform(9, 35)
    return strip(rng, glyphs, rng.pick(RULE_STUFF), span_mm, width_mm, _graduate(tick_mm))


def site_family(profile: Profile | None, scan: Path | None) -> Family | None:
    if scan is None:
        return partial(_from_profile, profile) if profile else None
    if not (profile and profile.tick_mm):
        raise InputError("--scan needs the distance between ticks, from --tick-mm or --ruler")
    return partial(from_scan, scanned_face(scan, profile.tick_mm))
