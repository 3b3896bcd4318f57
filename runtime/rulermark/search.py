"""Searches a photo for rows of ticks, and sorts them by the ruler that they lie on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np

from rulermark_geometry.arrays import Floats

from .kinds import BODILESS_KINDS
from .locate import band_tracks, body_track
from .marks import Marks
from .networks import Networks
from .outline import body_share, rough_outline, ticks_hull
from .photo import Photo
from .preprocess import paper_zoom
from .refine import Row
from .scout import scout
from .sighting import Sighting, sight
from .track import Track
from .views import View, around, view_photo

# Four rulers in five show in the first, which costs a third of the second and a ninth of the last.
_FRAME_SIDES_PX = (288, 480, 864)
_PROBE_SIDE_PX = 224  # the broad bands of a probe, seen close up, may show only in a smaller one
_STRONG_BAND = 0.6  # once a row is read, weaker bands are not followed
_OUTLINED_STEP_PX, _SURROUND_STEPS = 1.5, 50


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


def _sightings(
    networks: Networks, photo: Photo, view: View, vetoed: Sequence[Marks]
) -> list[Sighting]:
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
    return sightings


def _nearer(networks: Networks, photo: Photo, side_px: int, marks: Marks) -> View | None:
    """The row's surroundings in a larger frame, if its ruler is too thin to outline in this one."""
    track, sides_px = marks.track, frame_sides_px(networks, photo.size_px)
    least_px = _OUTLINED_STEP_PX * math.sqrt(math.prod(photo.size_px)) / track.step_px
    larger_px = next((side for side in sides_px if side >= least_px), sides_px[-1])
    if larger_px <= side_px or marks.kind in BODILESS_KINDS:
        return None
    ends_px, margin_px = track.points(track.span_px), _SURROUND_STEPS * track.step_px
    shares = np.vstack([ends_px - margin_px, ends_px + margin_px]) / photo.size_px
    return view_photo(networks, photo, larger_px, partial(around, shares))


def _candidate(view: View, sighting: Sighting) -> Candidate:
    marks = sighting.marks
    has_body = marks.kind not in BODILESS_KINDS or sighting.body > 0.5
    outline_px = rough_outline(view, marks) if has_body else ticks_hull(marks)
    return Candidate(view, outline_px, has_body, [sighting])


def search(
    networks: Networks, photo: Photo, side_px: int, vetoed: Sequence[Marks] = ()
) -> list[Candidate]:
    """The rulers seen in a frame of one size, less the rows that an earlier frame ruled out."""
    scouted = networks.scouts and side_px > _FRAME_SIDES_PX[0]
    view = view_photo(networks, photo, side_px, partial(scout, networks) if scouted else None)
    sightings = _sightings(networks, photo, view, vetoed)
    candidates: list[Candidate] = []
    for sighting in sorted(sightings, key=lambda s: (not s.confirmed, -s.length_px)):
        marks = sighting.marks
        if home := next((candidate for candidate in candidates if candidate.holds(marks)), None):
            home.sightings.append(sighting)
        elif sighting.confirmed and (near := _nearer(networks, photo, side_px, marks)):
            body = max(sighting.body, body_share(near, marks))
            candidates.append(_candidate(near, replace(sighting, body=body)))
        elif sighting.confirmed:
            candidates.append(_candidate(view, sighting))
    return candidates


def frame_sides_px(networks: Networks, photo_px: tuple[int, int], probe: bool = False) -> list[int]:
    """The frames worth trying, in order. A small photo gains nothing from being blown up."""
    if short_side_px := networks.entries["segmenter"].short_side_px:
        return [round(math.sqrt(math.prod(photo_px)) * paper_zoom(photo_px, short_side_px))]
    largest_px = max(_FRAME_SIDES_PX[1], 2.2 * math.sqrt(math.prod(photo_px)))
    sides_px = [side_px for side_px in _FRAME_SIDES_PX if side_px <= largest_px]
    return sides_px + [_PROBE_SIDE_PX] * probe
