"""Finds a row's ticks again as valleys, and lets marks and valleys check each other."""

from dataclasses import dataclass, replace

import numpy as np

from rulermark_geometry.arrays import Bools, Floats, Ints, quantile
from rulermark_geometry.curves import Curve, smooth_curve
from rulermark_geometry.plane import Ticks
from rulermark_geometry.tracing import Traces, trace_ticks

from .counting import PATTERNS, count_marks
from .fine_strip import MIDDLE, SAMPLES_PER_STEP, TICK_ROWS, FineStrip
from .grouping import check_ink, count_levels, fives_for_tens
from .kinds import BODILESS_KINDS, Rank, RowKind
from .marks import Marks
from .photo import Photo
from .reasons import Reason, Refusal

_RESOLVED_PX = 3.5  # ticks closer than this may have run together
_LONG_TICK_MM = 3
MIN_AGREEMENT = 0.65  # docs/accuracy.md has the curve of answered against wrong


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


@dataclass(frozen=True, eq=False)
class _Match:
    values: Floats
    places_px: Floats
    found: float  # the share of the expected ticks that have a valley
    purity: float  # the share of the valleys that lie where a tick may be
    finest: int

    @property
    def agreement(self) -> float:
        return float(min(self.found, self.purity))

    @property
    def good(self) -> bool:
        return self.agreement >= MIN_AGREEMENT and len(self.values) >= 4


def _match(
    marks: Marks, place: Curve, valleys: tuple[Floats, Floats], parts: int, finer: tuple[int, ...]
) -> _Match:
    """Give valleys their values on a lattice of `parts` to the major step."""
    step_px = marks.track.step_px
    beyond = parts // 2 if parts > 2 else 0
    counts = np.arange(
        round(place.xs[0] * parts) - beyond, round(place.xs[-1] * parts) + beyond + 1
    )

    def seen(s_px: Floats) -> np.ndarray:
        after = np.searchsorted(marks.present_px, s_px - step_px).clip(0, len(marks.present_px) - 1)
        return np.asarray(np.abs(marks.present_px[after] - s_px) <= step_px)

    # Past the counted marks, a faint ripple would be the best valley there is: ask for a mark too.
    expected_px = place(counts / parts)
    marked = np.abs(expected_px[:, None] - marks.places_px[Rank.MINOR]).min(1, initial=np.inf)
    counted = (expected_px > place.ys[0] - step_px / 2) & (expected_px < place.ys[-1] + step_px / 2)
    counts = counts[seen(expected_px) & (counted | (marked < 0.4 * step_px))]
    places_px, strengths = (column[seen(valleys[0])] for column in valleys)
    if not len(places_px) or len(counts) < 3:
        return _Match(np.empty(0), np.empty(0), 0, 0, parts)
    tolerance = min(0.22, max(0.45 * step_px, 1.2) * parts * np.ptp(place.xs) / np.ptp(place.ys))
    for again in (True, False):
        lattice = place.inverse(places_px) * parts
        distances = np.abs(lattice - counts[:, None]) + (1 - strengths) * tolerance / 2
        nearest = distances.argmin(axis=1)
        hit = np.abs(lattice[nearest] - counts) < tolerance
        if again and hit.sum() >= 6 and parts > 2:
            # The marks are a little off, as when a tick's lean was misjudged: follow the valleys.
            refit = smooth_curve(counts[hit] / parts, places_px[nearest[hit]], 1, step_px / 20)[0]
            place = refit if np.all(np.diff(refit.ys) > 0) else place
    inside = (lattice > counts[0] - 0.3) & (lattice < counts[-1] + 0.3)
    weights = strengths[inside] ** 2 / max((strengths[inside] ** 2).sum(), 1e-9)
    purities, finest = [], parts
    on_lattice = np.abs(lattice[inside] - np.rint(lattice[inside])) < tolerance
    for division in finer:
        misses = np.abs(lattice[inside] * division - np.rint(lattice[inside] * division))
        on_finer = misses < min(0.22, tolerance * division)
        purities.append(weights[on_finer | (on_lattice & (division == 1))].sum())
        # The finer ticks may fill only one major step, but they must fill it.
        between = lattice[inside][on_finer & ~on_lattice & (strengths[inside] > 0.5)]
        window = min(max(parts, 6 // division), len(counts) - 1)
        crowds = np.searchsorted(between, between + window) - np.arange(len(between))
        if division > 1 and crowds.max(initial=0) >= 0.75 * (division - 1) * window:
            finest = parts * division
    kept = hit & _solid(counts, hit)
    return _Match(counts[kept] / parts, places_px[nearest[kept]], hit.mean(), max(purities), finest)


def _solid(counts: Ints, hit: Bools) -> Bools:
    """From the first good run of hits to the last: any texture past the row gives a few."""
    found = counts[hit]
    run = min(6, len(found))
    starts = np.flatnonzero(found[run - 1 :] - found[: len(found) - run + 1] <= run)
    if not len(starts):
        return hit
    return np.asarray((counts >= found[starts[0]]) & (counts <= found[starts[-1] + run - 1]))


def _flat_ticks(marks: Marks, match: _Match) -> Ticks:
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


def _ticks(strip: FineStrip, match: _Match, traces: Traces, short: Bools) -> Ticks:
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


def _why_not(strip: FineStrip, match: _Match, minor_px: float) -> Refusal:
    band = np.abs(strip.picture[MIDDLE - 4 : MIDDLE + 5])
    if minor_px < _RESOLVED_PX:
        return Refusal(Reason.TOO_SMALL, f"the ticks are only {minor_px:.1f} px apart")
    if np.mean(np.fmin.reduce(band, axis=0) > 245) > 0.5:
        return Refusal(Reason.GLARE, "the ticks are washed out")
    if match.found < MIN_AGREEMENT:
        return Refusal(Reason.BLURRED, f"only {match.found:.0%} of the marks have a valley")
    return Refusal(Reason.CUES_DISAGREE, f"{1 - match.purity:.0%} of the valleys miss the marks")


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
    if not flat and minor_px > _RESOLVED_PX:
        strip = strip.uprighted(photo)
        marks = strip.marks
    fine = match = _match(marks, place, strip.valleys(minor_px), pattern.minors, pattern.finer)
    aliased = minor_px < _RESOLVED_PX and fine.agreement < 0.85
    if (aliased or not fine.good) and marks.kind in (RowKind.METRIC, RowKind.COMB):
        # Past the tips of the short ticks, the long ones may still stand apart.
        for parts, rows in ((2, (MIDDLE + 5, MIDDLE + 8)), (1, (MIDDLE + 7, MIDDLE + 11))):
            coarse = _match(marks, place, strip.valleys(major_px / 2, *rows), parts, (2 // parts,))
            if coarse.good and coarse.agreement > fine.agreement:
                match = coarse
                break
    if not match.good:
        if len(fine.values) < 4 and fine.found > MIN_AGREEMENT:
            raise Refusal(Reason.TOO_LITTLE_IN_VIEW, "fewer than four ticks are in view")
        raise _why_not(strip, fine, minor_px)
    pitches_px = np.diff(match.places_px) / np.diff(match.values)
    if marks.kind == RowKind.RETICLE and np.median(np.abs(np.diff(np.log(pitches_px)))) > 0.06:
        raise Refusal(Reason.CUES_DISAGREE, "the ticks are too uneven for a reticle")  # stitches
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
