"""Looks along one track: is there a row of ticks, and is it surely a ruler's?"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .kinds import BODILESS_KINDS, Rank, RowKind
from .later import Later
from .marks import Marks, read_marks
from .networks import Networks
from .numerals import Print, read_print
from .outline import body_share
from .photo import Photo
from .reasons import Reason, Refusal
from .refine import Row, refine
from .track import Track
from .views import View

_WORTH_ZOOMING, _WORTH_ZOOMING_ALONE = 0.45, 0.65  # of the band
_LEAST_PRESENCE = 0.8
ON_BODY = 0.5
_ZOOMS = (1, 2.4, 0.45)


@dataclass(frozen=True, eq=False)
class Sighting:
    """A row of marks, and either the checked row or why it failed its checks."""

    marks: Marks
    row: Row | Refusal
    band: float  # the segmenter's belief in the row
    body: float  # and in a body under it
    printed: Later[Print]

    @property
    def length_px(self) -> float:
        return float(np.ptp(self.marks.track.span_px))

    @property
    def confirmed(self) -> bool:
        """Whether this alone shows a ruler, readable or not.

        Vents, stitches and gauze are even too, so evenness needs a second witness: a grouping
        that can be measured, numerals that count the ticks, or two networks that are both sure.
        """
        marks = self.marks
        fits_body = self.body < 0.3 if marks.kind in BODILESS_KINDS else self.body > 0.7
        sure = self.band > 0.7 and fits_body and marks.presence > 0.95
        if marks.kind == RowKind.PROBE:  # too thin for the segmenter to be sure of
            sure = min(marks.certainty, marks.presence) > 0.98
        if isinstance(self.row, Refusal):
            sure &= marks.kind != RowKind.RETICLE  # one that fails its checks may be stitches
            return sure and marks.certainty > 0.9 and len(marks.places_px[Rank.FINE]) >= 4
        grouped = self.row.levels >= 2 or (marks.kind == RowKind.BLOCK and self.row.finest == 10)
        if sure or (grouped and marks.presence > 0.92):
            return True
        return len(self.printed().numerals) >= (2 if self.row.levels == 3 else 3)

    @property
    def standing(self) -> tuple[bool, bool, float]:
        """For choosing between two looks at one track."""
        return self.confirmed, isinstance(self.row, Row), self.marks.certainty


def _check(networks: Networks, photo: Photo, view: View, marks: Marks, band: float) -> Sighting:
    body = body_share(view, marks)
    try:
        if marks.kind == RowKind.PROBE:
            raise Refusal(Reason.UNIT_UNKNOWN, "this looks like a periodontal probe")
        row = refine(photo, marks, body > ON_BODY)
    except Refusal as refusal:
        why = Refusal(refusal.reason, refusal.detail)  # its traceback would keep the photo alive
        return Sighting(marks, why, band, body, Later(Print))
    printed = Later(partial(read_print, networks, photo, view, row))
    return Sighting(row.marks, row, band, body, printed)


def _promising(view: View, track: Track, band: float, best: Sighting | None) -> bool:
    borne_out = view.body_under(track) > ON_BODY or (best is not None and best.marks.presence > 0.9)
    return band > (_WORTH_ZOOMING if borne_out else _WORTH_ZOOMING_ALONE)


def sight(
    networks: Networks, photo: Photo, view: View, track: Track, band: float
) -> Sighting | None:
    """The best that can be made of one track, at other zooms too if it looks promising."""
    best = None
    for zoom in _ZOOMS:
        step_px = track.step_px * zoom
        if best and abs(math.log2(best.marks.track.step_px / step_px)) < 0.5:
            continue
        marks = read_marks(networks, photo, replace(track, step_px=step_px))
        if marks and marks.presence > _LEAST_PRESENCE:
            sighting = _check(networks, photo, view, marks, band)
            if best is None or sighting.standing > best.standing:
                best = sighting
            if best.confirmed and (isinstance(best.row, Row) or best.marks.kind == RowKind.PROBE):
                break
        if not _promising(view, track, band, best):
            break
    return best
