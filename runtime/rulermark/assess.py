"""Makes a Ruler of a candidate: picks its best row, gives it a unit, and fits its plane."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rulermark_geometry import min_bounding_quad
from rulermark_geometry.arrays import Floats
from rulermark_geometry.plane import Lens, Plane, Ticks, fit_plane
from rulermark_geometry.side import nearest_side

from .calibration import Calibration, UnitSource
from .kinds import Rank, RowKind
from .marks import Marks
from .networks import Networks
from .numerals import Print, read_print
from .outline import fine_outline, ticks_hull
from .photo import Photo
from .profiles import Profile
from .reasons import Reason, Refusal
from .refine import Row
from .results import Ruler, Scales
from .search import Candidate, Sighting
from .uneven import read_uneven
from .units import INCH_MM, major_step_mm

_MAX_TILT_DEG = 62
_MIN_SPAN_MM = 3.9
_SIDE_TOLERANCE = 0.06
_WIDTH_TOLERANCE = 0.25
_PREFERENCE = (RowKind.METRIC, RowKind.BLOCK, RowKind.COMB, RowKind.RETICLE, RowKind.SPARSE)


@dataclass(frozen=True, eq=False)
class Assessment:
    """A ruler, with the evidence to fit its plane again when another ruler joins."""

    ruler: Ruler
    ticks: Ticks | None = None
    spans: tuple[Floats, ...] = ()


def span_of(ticks: Ticks, error: float) -> Floats:
    """A row's end-to-end length, as `fit_plane` takes it."""
    return np.array([*ticks.points_px[[0, -1]].ravel(), np.ptp(ticks.values_mm), error])


def _ratio(row: Row, other: Row) -> float:
    """Of their major steps, compared side by side since the scale changes along the ruler."""
    s_px = row.marks.track.locate(other.ticks.points_px[[0, -1]])[0]
    steps = abs(np.diff(row.place.inverse(s_px))[0])
    parallel = abs(row.marks.track.direction @ other.marks.track.direction) > 0.9
    return float(
        steps / np.ptp(other.ticks.values_mm) if parallel else other.major_px / row.major_px
    )


def _near(ratio: float, expected: float, tolerance: float = 0.15) -> bool:
    return abs(math.log(ratio / expected)) < tolerance


def _order(sighting: Sighting) -> tuple[bool, int, float]:
    kind = sighting.marks.kind
    rank = _PREFERENCE.index(kind) if kind in _PREFERENCE else len(_PREFERENCE)
    if isinstance(sighting.row, Refusal):
        return True, rank, -sighting.length_px
    return False, rank, -float(np.ptp(sighting.row.place.ys)) * (1 + sighting.row.resolved)


def _shape(networks: Networks, photo: Photo, candidate: Candidate, marks: Marks) -> Ruler:
    """The ruler with its outline, and as yet no scale."""
    outline_px = ticks_hull(marks)
    if candidate.has_body:
        found_px = fine_outline(networks, photo.rgb, marks, candidate.outline_px)
        outline_px = found_px if cv2.contourArea(found_px.astype(np.float32)) > 4 else outline_px
    quad_px = min_bounding_quad(outline_px)
    margin_px = 2 + 0.003 * max(photo.size_px)
    inside = (outline_px > margin_px) & (outline_px < np.subtract(photo.size_px, margin_px))
    area, quad_area = (cv2.contourArea(p.astype(np.float32)) for p in (outline_px, quad_px))
    return Ruler(
        marks.kind.name.lower(),
        outline_px,
        quad_px,
        nearest_side(quad_px, marks.track.points(marks.track.span_px)),
        bool(candidate.has_body and inside.all() and area > 0.93 * quad_area),
        marks.track.points(marks.places_px[Rank.MINOR]),
        np.empty(0),
    )


def _extent_mm(plane: Plane, points_px: Floats) -> float:
    return float(np.linalg.norm(np.diff(plane.to_mm(points_px, best_only=True)[0], axis=0)))


def _width_span(ruler: Ruler, ticks: Ticks, plane: Plane, width_mm: float) -> Floats | None:
    """The ruler's width through the middle of its ticks, where both edges are in view."""
    u, v = plane.to_mm(ruler.outline, best_only=True)[0].T
    middle = float(ticks.values_mm.mean())
    after_u, after_v = np.roll(u, -1), np.roll(v, -1)
    cut = (u <= middle) != (after_u <= middle)
    crossings = v[cut] + (after_v - v)[cut] * (middle - u[cut]) / (after_u - u)[cut]
    if len(crossings) < 2 or not np.isfinite(crossings).all():
        return None
    ends_px = plane.to_px(np.array([[middle, crossings.min()], [middle, crossings.max()]]))
    return np.array([*ends_px.ravel(), width_mm, 0.02])


def _calibrate(
    photo: Photo,
    ruler: Ruler,
    ticks: Ticks,
    source: UnitSource,
    spans: list[Floats],
    known: Profile | None,
) -> Assessment:
    lens = Lens(photo.size_px, photo.focal_px)
    if np.ptp(ticks.values_mm) < _MIN_SPAN_MM:
        raise Refusal(Reason.TOO_LITTLE_IN_VIEW, f"only {np.ptp(ticks.values_mm):g} mm were read")
    plane = fit_plane(ticks, lens, spans)
    scales = replace(
        ruler.scales, ticks=math.dist(*ticks.points_px[[0, -1]]) / np.ptp(ticks.values_mm)
    )
    if known and known.length_mm and ruler.fully_visible:
        scales = replace(scales, side=math.dist(*ruler.side) / known.length_mm)
        if not _near(side_mm := _extent_mm(plane, ruler.side), known.length_mm, _SIDE_TOLERANCE):
            detail = f"by its ticks the side is {side_mm:.1f} mm long, not {known.length_mm:g}"
            raise Refusal(Reason.PROFILE_MISMATCH, detail)
    if known and known.length_mm and np.ptp(ticks.values_mm) > known.length_mm * 1.01:
        raise Refusal(Reason.PROFILE_MISMATCH, f"the ticks run for over {known.length_mm:g} mm")
    if known and known.width_mm and ruler.fully_visible:
        if (span := _width_span(ruler, ticks, plane, known.width_mm)) is not None:
            width_mm = _extent_mm(plane, span[:4].reshape(2, 2))
            if not _near(width_mm, known.width_mm, _WIDTH_TOLERANCE):
                detail = f"by its ticks the ruler is {width_mm:.1f} mm wide, not {known.width_mm:g}"
                raise Refusal(Reason.PROFILE_MISMATCH, detail)
            spans = [*spans, span]
            plane = fit_plane(ticks, lens, spans)
    if plane.tilt_deg[1] > _MAX_TILT_DEG:
        raise Refusal(Reason.TOO_TILTED, f"the ruler is tilted by about {plane.tilt_deg[0]:.0f}°")
    calibration = Calibration(plane, source, photo.size_px)
    ruler = replace(ruler, ticks_px=ticks.points_px, scales=scales, calibration=calibration)
    return Assessment(ruler, ticks, tuple(spans))


def _printed_mm(values: Floats, printed: Print, major_mm: float) -> Floats:
    """Ticks' values as the numerals give them, or else from the first major tick."""
    if not printed.stride:
        return np.asarray((values - math.floor(values[0])) * major_mm)
    zero = printed.places[0] - printed.numerals[0].value / printed.stride
    return np.asarray((values - zero) * math.copysign(major_mm, printed.stride))


def _other_rows(candidate: Candidate, row: Row) -> list[Row]:
    return [s.row for s in candidate.sightings if isinstance(s.row, Row) and s.row is not row]


def _read_row(
    networks: Networks,
    photo: Photo,
    candidate: Candidate,
    ruler: Ruler,
    row: Row,
    known: Profile | None,
) -> Assessment:
    others = _other_rows(candidate, row)
    ratios = [_ratio(row, other) for other in others]
    if any(_near(1 / ratio, INCH_MM / 10) for ratio in ratios) and row.marks.kind in _PREFERENCE:
        raise Refusal(Reason.CUES_DISAGREE, "this edge is in inches, by the other edge")
    beside_inches = any(_near(ratio, INCH_MM / 10, 0.08) for ratio in ratios)
    printed = read_print(networks, photo.rgb, row)
    try:
        major_mm, source = major_step_mm(row, printed, candidate.has_body, beside_inches, known)
    except Refusal as refusal:
        by_side = known and known.length_mm and ruler.fully_visible
        if not (known and known.length_mm and by_side and refusal.reason == Reason.UNIT_UNKNOWN):
            raise
        side = row.place.inverse(row.marks.track.locate(ruler.side)[0])
        major_mm, source = known.length_mm / float(np.ptp(side)), UnitSource.PROFILE
    spans = []
    for other, ratio in zip(others, ratios, strict=True):
        square = abs(row.marks.track.direction @ other.marks.track.direction) < 0.7
        if other.marks.kind == row.marks.kind == RowKind.METRIC:
            if _near(ratio, 1, 0.6 if square else 0.25):
                spans.append(
                    span_of(replace(other.ticks, values_mm=other.ticks.values_mm * major_mm), 0.004)
                )
            elif not (beside_inches or _near(ratio, INCH_MM / 100)):
                raise Refusal(Reason.CUES_DISAGREE, "the ruler's two edges give different scales")
    digits = None
    if printed.stride:
        first, last = np.argmin(printed.places), np.argmax(printed.places)
        centres_px = (printed.numerals[i].box_px.mean(axis=0) for i in (first, last))
        digits = math.dist(*centres_px) / (np.ptp(printed.places) * major_mm)
    ruler = replace(
        ruler,
        kind=row.marks.kind.name.lower(),
        ticks_mm=_printed_mm(row.ticks.values_mm, printed, major_mm),
        numerals=printed.numerals,
        legends=tuple(sorted(printed.legends)),
        scales=Scales(digits=digits),
        agreement=row.agreement,
    )
    ticks = replace(row.ticks, values_mm=row.ticks.values_mm * major_mm)
    return _calibrate(photo, ruler, ticks, source, spans, known)


def assess(
    networks: Networks, photo: Photo, candidate: Candidate, known: Profile | None
) -> Assessment:
    sightings = sorted(candidate.sightings, key=_order)
    shape = _shape(networks, photo, candidate, sightings[0].marks)
    refusals = []
    for sighting in sightings:
        marks = sighting.marks
        ruler = replace(
            shape, side=nearest_side(shape.quad, marks.track.points(marks.track.span_px))
        )
        try:
            if known and known.marks_mm:
                ticks = read_uneven(photo.rgb, marks, np.array(known.marks_mm, float))
                ruler = replace(ruler, ticks_mm=ticks.values_mm)
                return _calibrate(photo, ruler, ticks, UnitSource.PROFILE, [], known)
            if isinstance(sighting.row, Row):
                return _read_row(networks, photo, candidate, ruler, sighting.row, known)
            refusals.append((sighting.row.reason, sighting.row.detail))
        except Refusal as refusal:
            refusals.append((refusal.reason, refusal.detail))
    return Assessment(replace(shape, reason=refusals[0][0], detail=refusals[0][1]))
