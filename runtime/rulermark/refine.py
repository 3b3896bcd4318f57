"""Finds a row's ticks again as valleys, and lets marks and valleys check each other."""

from dataclasses import dataclass, replace

import numpy as np

from rulermark_geometry.arrays import Bools, quantile
from rulermark_geometry.curves import Curve, smooth_curve
from rulermark_geometry.plane import Ticks
from rulermark_geometry.tracing import Traces, trace_ticks

from .agreement import RESOLVED_PX, Match, match_row
from .counting import PATTERNS, count_marks
from .fine_strip import MIDDLE, SAMPLES_PER_STEP, TICK_ROWS, FineStrip
from .grouping import check_ink, count_levels, fives_for_tens
from .kinds import BODILESS_KINDS, RowKind
from .marks import Marks
from .photo import Photo

_LONG_TICK_MM = 3


@dataclass(frozen=True, eq=False)
class Row:
    """A row whose marks and valleys agree."""

    marks: Marks
    ticks: Ticks  # with values in major steps, whole at the major ticks
    place: Curve  # from a value to s on the marks' track
    resolved: bool  # its minor ticks were told apart
    levels: int  # see count_levels; 0 when it does not apply
    finest: int  # the most ticks seen in one major step
    agreement: float  # between marks and valleys, from 0 to 1

    @property
    def major_px(self) -> float:
        return float(np.ptp(self.place.ys) / np.ptp(self.place.xs))

    @property
    def majors(self) -> float:
        """Its length in major steps."""
        return float(np.ptp(self.ticks.values_mm))

    @property
    def tick_mm(self) -> float:
        """The length of the short ticks, if the major step were a centimetre."""
        return float(abs(self.marks.tick.ys.mean()) / self.major_px * 10)

    @property
    def long_ticks(self) -> bool:
        """As fiftieths or hundredths of an inch would have, and millimetres at times."""
        return self.tick_mm > _LONG_TICK_MM


def _flat_ticks(marks: Marks, match: Match) -> Ticks:
    """A reticle is on the dermoscope's glass, square to the lens, whatever a hair suggests."""
    points_px = marks.track.points(match.places_px)
    dx, dy = (points_px[-1] - points_px[0]) / np.linalg.norm(points_px[-1] - points_px[0])
    count = len(points_px)
    return Ticks(points_px, match.values, np.tile((-dy, dx), (count, 1)), np.ones(count))


def _whole(traces: Traces, short: Bools) -> Bools:
    """The short ticks of the usual length. Those under a finger would make the row look bent."""
    lengths = traces.tips - traces.roots
    if not (traced := short & np.isfinite(lengths)).any():
        return np.asarray(traced)
    middle = quantile(lengths[traced])
    usual = traced & (np.abs(lengths - middle) < 0.15 * middle)
    return np.asarray(usual if usual.sum() > max(4, traced.sum() / 2) else traced)


def _ticks(strip: FineStrip, match: Match, traces: Traces, short: Bools) -> Ticks:
    """Each tick where it crosses the line of the short ticks' tips, which is true to the print."""
    marks, s_px = strip.marks, match.places_px
    row_px = marks.tick_vectors(s_px) / TICK_ROWS
    column_px = marks.track.direction * (strip.s_px[1] - strip.s_px[0])
    known = np.isfinite(traces.slopes)
    directions = row_px + np.outer(np.nan_to_num(traces.slopes), column_px)
    middles_px = marks.track.points(s_px)
    rows = np.full(len(s_px), TICK_ROWS / 2)
    if np.count_nonzero(short := _whole(traces, short)) >= 4:
        # The curve goes through the tips' distances from the straight axis, since the track
        # itself is only as good as the network.
        offsets_px, rise_px = marks.track.offset(s_px), row_px @ marks.track.normal
        tips_px = offsets_px + (traces.tips - MIDDLE) * rise_px
        line = smooth_curve(s_px[short], tips_px[short], 15 * marks.track.step_px, 0.1, 3)[0]
        rows = (line(s_px) - offsets_px) / rise_px
    leans = np.zeros(len(s_px))
    if known.sum() >= 4:
        weights = traces.spreads[known] / traces.spreads[known].mean()
        leans = smooth_curve(s_px[known], traces.slopes[known], np.inf, 0.01, 0, weights)[0](s_px)
    points_px = middles_px + (row_px + np.outer(leans, column_px)) * rows[:, None]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return Ticks(points_px, match.values, directions, np.where(known, traces.spreads, 0))


def refine(photo: Photo, marks: Marks, on_body: bool) -> Row:
    """Raises Refusal unless the photo's valleys bear the marks out."""
    pattern = PATTERNS[marks.kind]
    place = count_marks(marks, pattern)
    major_px = float(np.ptp(place.ys) / np.ptp(place.xs))
    minor_px = major_px / pattern.minors
    margin_px = max(0.7 * major_px * (pattern.minors > 1), 3 * marks.track.step_px)
    strip = FineStrip.cut(photo, marks, place.ys[[0, -1]] + (-margin_px, margin_px))
    # A steep tilt makes a rule look like a comb, and then its lean must be measured.
    flat = marks.kind in BODILESS_KINDS and not on_body
    if not flat and minor_px > RESOLVED_PX:
        strip = strip.uprighted(photo)
        marks = strip.marks
    match, fine = match_row(strip, place, minor_px)
    flank = min(minor_px * pattern.minors / fine.finest / 2, marks.track.step_px * 0.7)
    flank *= SAMPLES_PER_STEP / marks.track.step_px
    traces = trace_ticks(strip.picture, strip.columns(match.places_px), MIDDLE, flank)
    counts = np.rint(match.values * pattern.minors).astype(int)
    short, levels = np.ones(len(counts), bool), 0
    if pattern.minors > 1:
        short = counts % (5 if pattern.minors % 5 == 0 else 2) != 0
        if match is fine:
            check_ink(counts, strip.depths(match.places_px, minor_px))
            lengths = (np.nan_to_num(traces.tips, nan=MIDDLE) - MIDDLE) / TICK_ROWS + 0.5
            if marks.kind == RowKind.RETICLE:  # its long ticks may stand out on either side
                lengths += (MIDDLE - np.nan_to_num(traces.roots, nan=MIDDLE)) / TICK_ROWS - 0.5
            if marks.kind == RowKind.METRIC and fives_for_tens(counts, lengths):
                counts, place = counts + 5, Curve(place.xs + 0.5, place.ys)
                fine = match = replace(match, values=match.values + 0.5)
            levels = count_levels(marks.kind, counts, lengths, pattern.minors)
    elif marks.kind != RowKind.PLAIN and fine.finest == 10:
        short[:] = False
    _, trust, _ = smooth_curve(match.values, match.places_px, 1, max(0.15, minor_px / 200))
    ticks = _flat_ticks(marks, match) if flat else _ticks(strip, match, traces, short)
    kept = trust > 0.3
    ticks = Ticks(*(column[kept] for column in vars(ticks).values()))
    marks = marks.within(*match.places_px[[0, -1]])
    return Row(marks, ticks, place, match is fine, levels, match.finest, match.agreement)
