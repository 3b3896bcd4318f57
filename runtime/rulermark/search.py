"""Searches a photo for rows of ticks, and sorts them by the ruler that they lie on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from rulermark_geometry.arrays import Floats

from .kinds import BODILESS_KINDS
from .locate import View, band_tracks, body_track, whole_view
from .marks import Marks
from .networks import Networks
from .outline import rough_outline, ticks_hull
from .photo import Photo
from .preprocess import paper_zoom
from .refine import Row
from .sighting import Sighting, sight
from .track import Track

# Four rulers in five show in the first, which costs a third of the second and a ninth of the last.
_FRAME_SIDES_PX = (288, 480, 864)
_PROBE_SIDE_PX = 224  # the broad bands of a probe, seen close up, may show only in a smaller one
_STRONG_BAND = 0.6  # once a row is read, weaker bands are not followed


@dataclass(eq=False)
class Candidate:
    """The rows seen on one object."""

    view: View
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


def search(
    networks: Networks, photo: Photo, side_px: int, vetoed: Sequence[Marks] = ()
) -> list[Candidate]:
    """The rulers seen in a frame of one size, less the rows that an earlier frame ruled out."""
    view = whole_view(networks, photo, side_px)
    tracks = band_tracks(view)
    if not tracks and (track := body_track(view)):
        tracks = [(0.0, track)]
    sightings: list[Sighting] = []
    for band, track in tracks:
        read = [s.marks for s in sightings if isinstance(s.row, Row) and s.confirmed]
        known = [*read, *vetoed]
        if (read and band < _STRONG_BAND) or any(_along(track, marks) for marks in known):
            continue
        sighting = sight(networks, photo, view, track, band)
        if sighting and not any(_along(sighting.marks.track, marks) for marks in known):
            sightings.append(sighting)
    candidates: list[Candidate] = []
    for sighting in sorted(sightings, key=lambda s: (not s.confirmed, -s.length_px)):
        marks = sighting.marks
        home = next((candidate for candidate in candidates if candidate.holds(marks)), None)
        if home:
            home.sightings.append(sighting)
        elif sighting.confirmed:
            has_body = sighting.body > (0.5 if marks.kind in BODILESS_KINDS else 0.25)
            outline_px = rough_outline(view, marks) if has_body else ticks_hull(marks)
            candidates.append(Candidate(view, outline_px, has_body, [sighting]))
    return candidates


def frame_sides_px(networks: Networks, photo_px: tuple[int, int], probe: bool = False) -> list[int]:
    """The frames worth trying, in order. A small photo gains nothing from being blown up."""
    if short_side_px := networks.entries["segmenter"].short_side_px:
        return [round(math.sqrt(math.prod(photo_px)) * paper_zoom(photo_px, short_side_px))]
    largest_px = max(_FRAME_SIDES_PX[1], 2.2 * math.sqrt(math.prod(photo_px)))
    sides_px = [side_px for side_px in _FRAME_SIDES_PX if side_px <= largest_px]
    return sides_px + [_PROBE_SIDE_PX] * probe
