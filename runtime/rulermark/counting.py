"""Gives a row's marks their values, by the pattern of its kind."""

from dataclasses import dataclass

import numpy as np

from rulermark_geometry import count_ticks
from rulermark_geometry.arrays import Floats
from rulermark_geometry.curves import Curve, smooth_curve

from .kinds import INCH_MM, Rank, RowKind
from .marks import Marks
from .reasons import Reason, Refusal

_JUMP = 0.11  # of the pitch, from one step to the next
# Round a limb, each centimetre may look a sixth shorter than the last.
_GAP_AND_MEMORY = {Rank.MINOR: (3, 5), Rank.HALF: (8, 5), Rank.MAJOR: (8, 1)}


@dataclass(frozen=True)
class Pattern:
    """How a kind of row is counted. Its unit here is the major step, of a length not yet known."""

    steps: float  # in one major step
    minors: int  # ticks in one major step
    counted: tuple[tuple[Rank, int], ...]  # ranks to count by, with their marks in one major step
    finer: tuple[int, ...] = (1,)  # how its minor steps may be divided further


_GROUPED = ((Rank.HALF, 2), (Rank.MAJOR, 1), (Rank.MINOR, 10))
PATTERNS = {
    RowKind.METRIC: Pattern(10, 10, _GROUPED, (1, 2)),
    RowKind.EIGHTHS: Pattern(INCH_MM / 1.5, 8, ((Rank.HALF, 2), (Rank.MINOR, 8)), (1, 2, 4)),
    RowKind.TENTHS: Pattern(INCH_MM / 1.5, 10, _GROUPED, (1, 2, 5)),
    RowKind.COMB: Pattern(1 / 0.12, 10, _GROUPED),
    RowKind.RETICLE: Pattern(5 / 0.3, 5, ((Rank.MINOR, 5),)),
    RowKind.SPARSE: Pattern(9, 1, ((Rank.MAJOR, 1),), (1, 2)),
    RowKind.BLOCK: Pattern(8, 1, ((Rank.MAJOR, 1),), (1, 10)),
    RowKind.PLAIN: Pattern(1.25, 1, ((Rank.MINOR, 1),)),
}


def _steady(values: Floats, places_px: Floats) -> tuple[Floats, Floats]:
    """The marks, less those at an end past a jump in pitch, which are false."""
    jumps = (
        np.flatnonzero(np.abs(np.diff(np.log(np.diff(places_px) / np.diff(values)))) > _JUMP) + 1
    )
    jumps = jumps[(jumps < 4) | (jumps > len(values) - 5)]  # in mid row, its neighbours outvote it
    bounds = np.concatenate([[0], jumps, [len(values) - 1]])
    longest = np.diff(bounds).argmax()
    stretch = slice(bounds[longest], bounds[longest + 1] + 1)
    return values[stretch], places_px[stretch]


def count_marks(marks: Marks, pattern: Pattern) -> Curve:
    """From value to place, by the rank of marks that reaches furthest in an even row."""
    best: tuple[Floats, Floats] | None = None
    for rank, parts in pattern.counted:
        places_px = marks.places_px[rank]
        counts = count_ticks(places_px, *_GAP_AND_MEMORY[rank])
        values, places_px = counts[np.isfinite(counts)] / parts, places_px[np.isfinite(counts)]
        if rank != Rank.MINOR and pattern.minors > 1:
            values, places_px = _steady(values, places_px)
        if len(values) < (5 if rank == Rank.MINOR else 3):
            continue
        steps = np.ptp(places_px) / np.ptp(values) / marks.track.step_px
        plausible = 0.72 < steps / pattern.steps < 1.4
        if plausible and (best is None or np.ptp(values) > np.ptp(best[0]) * 1.15 + 0.3):
            best = values, places_px
    if best is None:
        raise Refusal(Reason.TOO_LITTLE_IN_VIEW, "too few marks in an even row")
    values, places_px = best
    place = smooth_curve(values, places_px, 1, marks.track.step_px / 20)[0]
    if np.any(np.diff(place.ys) <= 0):
        raise Refusal(Reason.CUES_DISAGREE, "the marks make no even row")
    if pattern.minors == 1:
        return place
    # Shift the values so that the longest ticks are whole, or failing those the halves.
    for rank in (Rank.MAJOR, Rank.HALF):
        longest = place.inverse(marks.places_px[rank])
        longest = longest[(longest > values[0] - 0.1) & (longest < values[-1] + 0.1)]
        if len(longest):
            phases = np.rint(longest * pattern.minors).astype(int) % pattern.minors
            return Curve(place.xs - np.bincount(phases).argmax() / pattern.minors, place.ys)
    raise Refusal(Reason.TOO_LITTLE_IN_VIEW, "no long tick is in view")
