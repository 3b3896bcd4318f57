"""Gives a row's valleys their values by its marks, and holds each to the other."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rulermark_geometry.arrays import Bools, Floats, Ints
from rulermark_geometry.curves import Curve, smooth_curve

from .counting import PATTERNS
from .fine_strip import MIDDLE, FineStrip
from .kinds import Rank, RowKind
from .marks import Marks
from .reasons import Reason, Refusal

RESOLVED_PX = 3.5  # ticks closer than this may have run together
MIN_AGREEMENT = 0.65  # docs/accuracy.md has the curve of answered against wrong
_CROWDED = 0.7
_END_JUMP = 0.08  # of the pitch
_MOST_SLIP = 0.03  # of the row's length
_SLIP_STEPS = 7


@dataclass(frozen=True, eq=False)
class Match:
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
) -> Match:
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
        return Match(np.empty(0), np.empty(0), 0, 0, parts)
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
    return Match(counts[kept] / parts, places_px[nearest[kept]], hit.mean(), max(purities), finest)


def _solid(counts: Ints, hit: Bools) -> Bools:
    """From the first good run of hits to the last: any texture past the row gives a few."""
    found = counts[hit]
    run = min(6, len(found))
    starts = np.flatnonzero(found[run - 1 :] - found[: len(found) - run + 1] <= run)
    if not len(starts):
        return hit
    return np.asarray((counts >= found[starts[0]]) & (counts <= found[starts[-1] + run - 1]))


def _why_not(strip: FineStrip, match: Match, minor_px: float) -> Refusal:
    band = np.abs(strip.picture[MIDDLE - 4 : MIDDLE + 5])
    if minor_px < RESOLVED_PX:
        return Refusal(Reason.TOO_SMALL, f"the ticks are only {minor_px:.1f} px apart")
    if np.mean(np.fmin.reduce(band, axis=0) > 245) > 0.5:
        return Refusal(Reason.GLARE, "the ticks are washed out")
    if match.found < MIN_AGREEMENT:
        return Refusal(Reason.BLURRED, f"only {match.found:.0%} of the marks have a valley")
    return Refusal(Reason.CUES_DISAGREE, f"{1 - match.purity:.0%} of the valleys miss the marks")


def true_ends(values: Floats, places_px: Floats) -> slice:
    """Less an end tick that breaks both the pitch and its trend: a ruler's corner, or a hair."""
    if len(values) < 4:
        return slice(None)
    jumps = np.diff(np.log(np.diff(places_px) / np.diff(values)))
    first, last = np.minimum(np.abs(jumps[[0, -1]]), np.abs(np.diff(jumps)[[0, -1]])) > _END_JUMP
    return slice(int(first), len(values) - int(last))


def slip(values: Floats, places_px: Floats) -> float:
    """The share by which the row is miscounted, going by the pitch about each step."""
    if len(values) <= _SLIP_STEPS + 1:
        return 0
    gaps_px, half = np.diff(places_px), _SLIP_STEPS // 2
    pitches_px = np.pad(gaps_px / np.diff(values), half, "edge")
    usual_px = np.sort(sliding_window_view(pitches_px, _SLIP_STEPS))[:, half]
    return float(abs((gaps_px / usual_px).sum() / np.ptp(values) - 1))


def _best(strip: FineStrip, place: Curve, fine: Match, minor_px: float) -> Match:
    aliased = minor_px < RESOLVED_PX and fine.agreement < 0.85
    if (aliased or not fine.good) and strip.marks.kind in (RowKind.METRIC, RowKind.COMB):
        # Past the tips of the short ticks, the long ones may still stand apart.
        for parts, rows in ((2, (MIDDLE + 5, MIDDLE + 8)), (1, (MIDDLE + 7, MIDDLE + 11))):
            valleys = strip.valleys(5 * minor_px, *rows)
            coarse = _match(strip.marks, place, valleys, parts, (2 // parts,))
            if coarse.good and coarse.agreement > fine.agreement:
                return coarse
    return fine


def match_row(strip: FineStrip, place: Curve, minor_px: float) -> tuple[Match, Match]:
    """The match to go by, and that of the minor ticks. Raises Refusal when none is good."""
    kind = strip.marks.kind
    pattern = PATTERNS[kind]
    fine = _match(strip.marks, place, strip.valleys(minor_px), pattern.minors, pattern.finer)
    if kind == RowKind.SPARSE and fine.agreement < _CROWDED:
        # Numerals printed between the ticks seldom reach both their roots and their tips.
        ends = (strip.valleys(minor_px, row, row + 1) for row in (MIDDLE - 4, MIDDLE + 3))
        others = (_match(strip.marks, place, end, pattern.minors, pattern.finer) for end in ends)
        fine = max(fine, *others, key=lambda match: match.agreement)
    if kind in (RowKind.SPARSE, RowKind.BLOCK, RowKind.RETICLE):  # too few ticks to outvote one
        kept = true_ends(fine.values, fine.places_px)
        fine = replace(fine, values=fine.values[kept], places_px=fine.places_px[kept])
    match = _best(strip, place, fine, minor_px)
    if not match.good:
        if len(fine.values) < 4 and fine.found > MIN_AGREEMENT:
            raise Refusal(Reason.TOO_LITTLE_IN_VIEW, "fewer than four ticks are in view")
        raise _why_not(strip, fine, minor_px)
    pitches_px = np.diff(match.places_px) / np.diff(match.values)
    if kind == RowKind.RETICLE and np.median(np.abs(np.diff(np.log(pitches_px)))) > 0.06:
        raise Refusal(Reason.CUES_DISAGREE, "the ticks are too uneven for a reticle")  # stitches
    if slip(match.values, match.places_px) > _MOST_SLIP:
        raise Refusal(Reason.CUES_DISAGREE, "the count of the ticks slips against their spacing")
    return match, fine
