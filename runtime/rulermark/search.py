"""Searches a photo for rows of ticks, and sorts them by the ruler that they lie on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from rulermark_geometry.arrays import Bytes, Floats

from .kinds import Rank, RowKind
from .locate import View, band_tracks, body_track, whole_view
from .marks import Marks, read_marks
from .networks import Networks
from .outline import body_share, rough_outline, ticks_hull
from .reasons import Reason, Refusal
from .refine import Row, refine
from .track import Track

# The usual frame; then a larger one for small rulers, and a smaller one for close-ups.
FRAME_SIDES_PX = (480, 864, 224)
_STRONG_BAND = 0.6
_BODILESS = (RowKind.COMB, RowKind.RETICLE)
_UNGROUPED = (RowKind.SPARSE, RowKind.PLAIN, RowKind.PROBE)


@dataclass(frozen=True, eq=False)
class Sighting:
    """A row of marks, and either the checked row or why it failed its checks."""

    marks: Marks
    row: Row | Refusal
    band: float  # the segmenter's belief in the row
    body: float  # and in a body under it

    @property
    def length_px(self) -> float:
        return float(np.ptp(self.marks.track.span_px))

    @property
    def confirmed(self) -> bool:
        """Whether this alone shows a ruler, readable or not."""
        marks = self.marks
        backed = self.band > 0.7 and (self.body > 0.7) != (marks.kind in _BODILESS)
        if isinstance(self.row, Row):
            return backed or marks.kind not in _UNGROUPED
        counted = max(len(marks.places_px[rank]) for rank in Rank) >= 4
        return backed and counted and marks.certainty > 0.9 and marks.presence > 0.9


@dataclass(eq=False)
class Candidate:
    """The rows seen on one object."""

    outline_px: Floats
    has_body: bool
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [s.row for s in self.sightings if isinstance(s.row, Row)]

    def holds(self, marks: Marks) -> bool:
        contour, slack_px = self.outline_px.astype(np.float32), 2 * marks.track.step_px
        points_px = marks.track.points(np.linspace(*marks.track.span_px, 5)).tolist()
        return sum(cv2.pointPolygonTest(contour, p, True) > -slack_px for p in points_px) >= 3


def _along(track: Track, marks: Marks) -> bool:
    """Whether a track only repeats a row that was already seen."""
    s_px, off_px = marks.track.locate(track.points(np.linspace(*track.span_px, 9)))
    start_px, end_px = marks.track.span_px
    reach_px = max(2 * marks.track.step_px, abs(marks.tick.ys.mean()))
    return bool(np.mean((np.abs(off_px) < reach_px) & (s_px > start_px) & (s_px < end_px)) > 0.6)


def _sight(
    networks: Networks, rgb: Bytes, view: View, track: Track, band: float
) -> Sighting | None:
    """The best that can be made of one track, at other zooms too if the band is strong."""
    best = None
    for zoom in (1, 0.45, 2.2) if band > _STRONG_BAND else (1,):
        step_px = track.step_px * zoom
        if best and abs(math.log2(best.marks.track.step_px / step_px)) < 0.5:
            continue
        if not (marks := read_marks(networks, rgb, replace(track, step_px=step_px))):
            continue
        row: Row | Refusal = Refusal(Reason.UNIT_UNKNOWN, "this looks like a periodontal probe")
        if marks.kind != RowKind.PROBE:
            try:
                row = refine(rgb, marks)
            except Refusal as refusal:
                row = refusal.with_traceback(None)
        sighting = Sighting(marks, row, band, body_share(view, marks))
        if isinstance(row, Row) and marks.kind not in _UNGROUPED:
            return sighting
        if best is None or (sighting.confirmed, marks.certainty) > (
            best.confirmed,
            best.marks.certainty,
        ):
            best = sighting
        if sighting.confirmed and (isinstance(row, Row) or marks.kind == RowKind.PROBE):
            return sighting
    return best


def _candidates(networks: Networks, rgb: Bytes, view: View) -> list[Candidate]:
    tracks = band_tracks(view)
    if not tracks and (track := body_track(view)):
        tracks = [(0.0, track)]
    sightings: list[Sighting] = []
    for band, track in tracks:
        read = [s.marks for s in sightings if isinstance(s.row, Row) and s.confirmed]
        if (read and band < _STRONG_BAND) or any(_along(track, marks) for marks in read):
            continue
        sighting = _sight(networks, rgb, view, track, band)
        if sighting and not any(_along(sighting.marks.track, marks) for marks in read):
            sightings.append(sighting)
    candidates: list[Candidate] = []
    for sighting in sorted(sightings, key=lambda s: (not s.confirmed, -s.length_px)):
        marks = sighting.marks
        home = next((candidate for candidate in candidates if candidate.holds(marks)), None)
        if home:
            home.sightings.append(sighting)
        elif sighting.confirmed:
            has_body = sighting.body > 0.5
            outline_px = rough_outline(view, marks) if has_body else ticks_hull(marks)
            candidates.append(Candidate(outline_px, has_body, [sighting]))
    return candidates


def search(networks: Networks, rgb: Bytes) -> Iterator[list[Candidate]]:
    """The rulers seen in each frame in turn, for the caller to stop when it has enough."""
    photo_side_px = math.sqrt(rgb.shape[0] * rgb.shape[1])
    for side_px in FRAME_SIDES_PX:
        if side_px <= max(FRAME_SIDES_PX[0], 2.2 * photo_side_px):
            yield _candidates(networks, rgb, whole_view(networks, rgb, side_px))
