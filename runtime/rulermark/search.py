"""Searches a photo for rows of ticks, and sorts them by the ruler that they lie on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rulermark_geometry.arrays import Floats
from rulermark_geometry.curves import Curve

from .frames import is_first, nearer_view
from .kinds import BODILESS_KINDS, INCH_KINDS, INCH_MM, RowKind
from .locate import band_tracks, body_track
from .marks import Marks
from .networks import Networks
from .outline import body_share, rough_outline, ticks_hull
from .photo import Photo
from .refine import Row
from .sighting import ON_BODY, Sighting, sight
from .track import Track
from .views import View

_STRONG_BAND, _FAINT_BODY = 0.6, 0.3


@dataclass(eq=False)
class Candidate:
    """The rows seen on one object."""

    view: View
    sightings: list[Sighting]

    @property
    def has_body(self) -> bool:
        first = self.sightings[0]
        return first.marks.kind not in BODILESS_KINDS or first.body > ON_BODY

    @cached_property
    def outline_px(self) -> Floats:
        marks = self.sightings[0].marks
        return rough_outline(self.view, marks) if self.has_body else ticks_hull(marks)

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


def _hopeless(view: View, track: Track) -> bool:
    """Of a weak band. A large frame shows ticks well, so one with no body there is some texture."""
    return not is_first(view) and view.body_under(track) < _FAINT_BODY


def sight_rows(
    networks: Networks, photo: Photo, view: View, vetoed: Sequence[Marks] = ()
) -> Iterator[Sighting]:
    """What is seen along each of a frame's tracks."""
    tracks = band_tracks(view)
    if not tracks and (track := body_track(view)):
        tracks = [(0.0, track)]
    read: list[Marks] = []
    for band, track in tracks:
        known = [*read, *vetoed]
        if band < _STRONG_BAND and (read or _hopeless(view, track)):
            continue
        if any(_along(track, marks) for marks in known):
            continue
        sighting = sight(networks, photo, view, track, band)
        if sighting and not any(_along(sighting.marks.track, marks) for marks in known):
            read += [sighting.marks] * (isinstance(sighting.row, Row) and sighting.confirmed)
            yield sighting


def _far_edge(networks: Networks, photo: Photo, candidate: Candidate) -> Sighting | None:
    """A rule seen only by its inches often has millimetres along its other edge."""
    rows = candidate.rows
    if not rows or any(row.marks.kind not in INCH_KINDS for row in rows):
        return None
    marks, step_px = rows[0].marks, rows[0].major_px / INCH_MM
    inward = np.sign(marks.tick.ys.mean())
    depth_px = (inward * marks.track.locate(candidate.outline_px)[1]).max() - 3 * step_px
    offset = Curve(marks.track.offset.xs, marks.track.offset.ys + inward * depth_px)
    track = replace(marks.track, offset=offset, step_px=step_px)
    found = sight(networks, photo, candidate.view, track, band=0)
    metric = found and isinstance(found.row, Row) and found.marks.kind == RowKind.METRIC
    return found if found and metric and not _along(found.marks.track, marks) else None


def search(
    networks: Networks, photo: Photo, view: View, vetoed: Sequence[Marks] = ()
) -> list[Candidate]:
    """The rulers seen in one frame, less the rows that an earlier frame ruled out."""
    sightings = sight_rows(networks, photo, view, vetoed)
    candidates: list[Candidate] = []
    for sighting in sorted(sightings, key=lambda s: (not s.confirmed, -s.length_px)):
        marks = sighting.marks
        if home := next((candidate for candidate in candidates if candidate.holds(marks)), None):
            home.sightings.append(sighting)
        elif sighting.confirmed and (near := nearer_view(networks, photo, view, marks)):
            body = max(sighting.body, body_share(near, marks))
            candidates.append(Candidate(near, [replace(sighting, body=body)]))
        elif sighting.confirmed:
            candidates.append(Candidate(view, [sighting]))
    for candidate in candidates:
        far = _far_edge(networks, photo, candidate)
        if far and not any(_along(far.marks.track, marks) for marks in vetoed):
            candidate.sightings.append(far)
    return candidates
