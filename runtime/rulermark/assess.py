"""Makes a Ruler of a candidate: picks its best row, gives it a unit, and fits its plane."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from rulermark_geometry import min_bounding_quad
from rulermark_geometry.arrays import Floats
from rulermark_geometry.plane import Plane, Ticks, fit_plane
from rulermark_geometry.side import nearest_side

from .calibration import Calibration, UnitSource
from .cues import Cues
from .edges import check_other_rows, cross
from .kinds import Rank, RowKind
from .marks import Marks
from .networks import Networks
from .numerals import Print
from .outline import fine_outline
from .photo import Photo
from .profiles import Profile
from .reasons import Reason, Refusal, Veto
from .refine import Row
from .results import Ruler, Scales
from .search import Candidate
from .sighting import Sighting
from .sizes import size_spans
from .uneven import read_uneven
from .units import major_step_mm

# Steep tilts are held to be rare, so they are underrated: the interval's top must count too.
_STEEP_DEG, _MAX_TILT_DEG = 42, 60
_MIN_SPAN_MM = 3.9
_USUAL_MAJOR_MM = 10
_PREFERENCE = (RowKind.METRIC, RowKind.BLOCK, RowKind.COMB, RowKind.RETICLE, RowKind.SPARSE)


@dataclass(frozen=True, eq=False)
class Assessment:
    """A ruler, with the evidence to fit its plane again when another ruler joins."""

    ruler: Ruler
    ticks: Ticks | None = None
    spans: tuple[Floats, ...] = ()
    vetoed: tuple[Marks, ...] = ()


def _order(sighting: Sighting) -> tuple[bool, int, float]:
    kind = sighting.marks.kind
    rank = _PREFERENCE.index(kind) if kind in _PREFERENCE else len(_PREFERENCE)
    if isinstance(sighting.row, Refusal):
        return True, rank, -sighting.length_px
    return False, rank, -float(np.ptp(sighting.row.place.ys)) * (1 + sighting.row.resolved)


def _unread(photo: Photo, outline_px: Floats, has_body: bool, marks: Marks) -> Ruler:
    """The ruler as one row shows it, with no scale yet."""
    quad_px = min_bounding_quad(outline_px)
    margin_px = 2 + 0.003 * max(photo.size_px)
    inside = (outline_px > margin_px) & (outline_px < np.subtract(photo.size_px, margin_px))
    fills_quad = shapely.Polygon(outline_px).area > 0.93 * shapely.Polygon(quad_px).area
    return Ruler(
        marks.kind.name.lower(),
        outline_px,
        quad_px,
        nearest_side(quad_px, marks.track.points(marks.track.span_px)),
        bool(has_body and inside.all() and fills_quad),
        marks.track.points(marks.places_px[Rank.MINOR]),
        np.empty(0),
    )


def _check_tilt(plane: Plane, refusal: type[Refusal] = Refusal) -> None:
    if plane.tilt_deg[0] > _STEEP_DEG and plane.tilt_deg[2] > _MAX_TILT_DEG:
        raise refusal(Reason.TOO_TILTED, f"the ruler is tilted by {plane.tilt_deg[0]:.0f}° or more")


def _calibrate(
    photo: Photo,
    ruler: Ruler,
    ticks: Ticks,
    spans: tuple[Floats, ...],
    plane: Plane,
    source: UnitSource,
    profile: Profile | None,
) -> Assessment:
    if (span_mm := float(np.ptp(ticks.values_mm))) < _MIN_SPAN_MM:
        raise Refusal(Reason.TOO_LITTLE_IN_VIEW, f"only {span_mm:g} mm were read")
    scales = replace(ruler.scales, ticks=math.dist(*ticks.points_px[[0, -1]]) / span_mm)
    if profile and (sizes := size_spans(ruler, ticks, plane, profile)):
        spans = (*spans, *sizes)
        plane = fit_plane(ticks, photo.lens, spans)
        if profile.length_mm:
            scales = replace(scales, side=math.dist(*ruler.side) / profile.length_mm)
    _check_tilt(plane)
    calibration = Calibration(plane, source, photo.size_px)
    ruler = replace(ruler, ticks_px=ticks.points_px, scales=scales, calibration=calibration)
    return Assessment(ruler, ticks, spans)


def _with_print(ruler: Ruler, row: Row, printed: Print, major_mm: float) -> Ruler:
    """The ticks get their values from the numerals, or else count from the first major tick."""
    values, zero, way, digits = row.ticks.values_mm, np.floor(row.ticks.values_mm[0]), 1.0, None
    if printed.stride and printed.zero is not None:
        zero, way = printed.zero, math.copysign(1, printed.stride)
        ends = (printed.numerals[i] for i in np.argsort(printed.places)[[0, -1]])
        apart_px = math.dist(*(numeral.box_px.mean(axis=0) for numeral in ends))
        digits = apart_px / float(np.ptp(printed.places) * major_mm)
    return replace(
        ruler,
        ticks_mm=(values - zero) * way * major_mm,
        numerals=printed.numerals,
        legends=tuple(sorted(printed.legends)),
        scales=Scales(digits=digits),
        agreement=row.agreement,
    )


def _cues(photo: Photo, sighting: Sighting, row: Row, ruler: Ruler, beside_inches: bool) -> Cues:
    track, printed = row.marks.track, sighting.printed()

    def outside(s_px: Floats) -> bool:
        points_px = track.points(s_px)
        return bool((points_px < 0).any() or (points_px > photo.size_px).any())

    cut = outside(np.add(track.span_px, (-3 * track.step_px, 3 * track.step_px)))
    start_hidden = cut and (printed.zero is None or outside(row.place([printed.zero])))
    return Cues(row, printed, sighting.body, ruler.outline, cut, start_hidden, beside_inches)


def _read_row(
    photo: Photo, candidate: Candidate, sighting: Sighting, ruler: Ruler, profile: Profile | None
) -> Assessment:
    if isinstance(row := sighting.row, Refusal):
        raise Refusal(row.reason, row.detail)
    others = check_other_rows(row, candidate.rows)
    # The pose needs no unit, so it is fitted while the print is still being read.
    plane = fit_plane(row.ticks.scaled(_USUAL_MAJOR_MM), photo.lens, others.spans(_USUAL_MAJOR_MM))
    cues = _cues(photo, sighting, row, ruler, others.beside_inches)
    try:
        major_mm, source = major_step_mm(cues, profile)
    except Refusal as refusal:
        length_mm = profile.length_mm if profile and ruler.fully_visible else None
        if not length_mm or refusal.reason != Reason.UNIT_UNKNOWN:
            _check_tilt(plane, type(refusal))  # it distorts the cues, and is what the user can mend
            raise
        side = row.place.inverse(row.marks.track.locate(ruler.side)[0])
        major_mm, source = length_mm / float(np.ptp(side)), UnitSource.PROFILE
    ruler = _with_print(ruler, row, cues.printed, major_mm)
    ticks, spans = row.ticks.scaled(major_mm), tuple(others.spans(major_mm))
    plane = plane.scaled(major_mm / _USUAL_MAJOR_MM)
    return _calibrate(photo, ruler, ticks, spans, plane, source, profile)


def _body(networks: Networks, photo: Photo, candidate: Candidate, best: Marks) -> Floats | None:
    if not candidate.has_body:
        return None
    arms = [row.marks for row in candidate.rows if cross(row.marks, best)]
    return fine_outline(networks, photo, candidate.view, [best, *arms[:1]])


def assess(
    networks: Networks, photo: Photo, candidate: Candidate, profile: Profile | None
) -> Assessment:
    """By the first of its rows that gives a scale, or else with the best row's reason."""
    sightings = sorted(candidate.sightings, key=_order)
    if networks.threads != 1:
        sightings[0].printed.start()
    found_px = _body(networks, photo, candidate, sightings[0].marks)
    outline_px = candidate.outline_px if found_px is None else found_px
    refused, vetoed = [], []
    for sighting in sightings:
        ruler = _unread(photo, outline_px, found_px is not None, sighting.marks)
        try:
            if not (profile and profile.marks_mm):
                return _read_row(photo, candidate, sighting, ruler, profile)
            ticks = read_uneven(photo, sighting.marks, np.array(profile.marks_mm, float))
            valued, plane = replace(ruler, ticks_mm=ticks.values_mm), fit_plane(ticks, photo.lens)
            return _calibrate(photo, valued, ticks, (), plane, UnitSource.PROFILE, profile)
        except Refusal as refusal:
            refused.append(replace(ruler, reason=refusal.reason, detail=refusal.detail))
            vetoed += [sighting.marks] * isinstance(refusal, Veto)
    return Assessment(refused[0], vetoed=tuple(vetoed))
