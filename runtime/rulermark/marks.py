"""Runs the mark network along a track, and moves the track to where it says the row is."""

from dataclasses import dataclass, replace

import numpy as np

from rulermark_geometry.arrays import Bools, Floats, Picture, quantile
from rulermark_geometry.curves import Curve, smooth_curve

from .kinds import RowKind
from .networks import Networks, sigmoid, softmax
from .photo import Photo
from .preprocess import (
    STRIP_PX_PER_STEP,
    STRIP_ROWS,
    STRIP_SQUEEZE,
    STRIP_STRIDE,
    Trait,
    strip_input,
)
from .track import Track

_MARGIN_STEPS = 27  # enough to cross a finger
_MAX_STEPS = 700
_MIN_STEP_PX = 1.0
_MIN_CELLS = 6
_WORTH_FOLLOWING = (0.7, 0.85, 0.85, 1)  # the presence after each pass; teeth stay under it
_SURE = 0.93
_STRONG_LEAN = 0.13  # past it, the network may put bold ticks half a step off
_PEAK_FLOOR = 0.25
# The least that a reduced photo must have, to show whether there is a row and to read it.
_PX_PER_STEP_TO_SEE, _PX_PER_STEP = 1.5, 2.5


@dataclass(frozen=True, eq=False)
class Marks:
    """The mark network's word on one row. Places are s on `track`."""

    track: Track  # through the middle of the shortest ticks
    kind: RowKind
    shares: Floats  # the belief in each kind, given that there is a row
    presence: float  # the certainty that there is a row at all
    places_px: tuple[Floats, ...]  # for each Rank
    present_px: Floats  # places at which the row was seen
    tick: Curve  # the shortest ticks' extent along the normal, signed from root to tip
    slant: Curve  # their advance in s for each pixel along the normal
    settled: bool  # the strip was sharp, well aimed and well zoomed, and held the whole row

    @property
    def certainty(self) -> float:
        return float(self.shares[self.kind])

    def belief(self, *kinds: RowKind) -> float:
        return float(self.shares[list(kinds)].sum())

    def within(self, start_px: float, end_px: float) -> "Marks":
        """Only this stretch: the network at times sees a row run on into teeth or wood grain."""
        span_px = start_px - self.track.step_px / 2, end_px + self.track.step_px / 2
        present_px = self.present_px[
            (self.present_px > span_px[0]) & (self.present_px < span_px[1])
        ]
        return replace(self, track=replace(self.track, span_px=span_px), present_px=present_px)

    def tick_vectors(self, s_px: Floats) -> Floats:
        """From the root to the tip of a shortest tick, at each place."""
        leaning = self.track.normal + np.outer(self.slant(s_px), self.track.direction)
        return np.asarray(leaning * self.tick(s_px)[:, None])


def _peaks(heat: Picture) -> Floats:
    index = np.flatnonzero((heat[1:-1] > heat[:-2]) & (heat[1:-1] >= heat[2:])) + 1
    index = index[heat[index] > _PEAK_FLOOR]
    before, top, after = (np.log(heat[index + shift] + 1e-6) for shift in (-1, 0, 1))
    return np.asarray(
        index + 0.5 * (before - after) / (before - 2 * top + after - 1e-9), np.float64
    )


def _inside(points_px: Floats, photo: Photo, slack_px: float) -> Bools:
    inside = (points_px > -slack_px) & (points_px < np.add(photo.size_px, slack_px))
    return np.asarray(inside.all(axis=1))


def _widened(track: Track, photo: Photo, steps: float) -> Track:
    """The track run on at both ends, but not far past the photo."""
    (start_px, end_px), margin_px = track.span_px, steps * track.step_px
    s_px = np.linspace(start_px - margin_px, end_px + margin_px, 200)
    inside = _inside(track.points(s_px), photo, 3 * track.step_px)
    s_px = s_px[inside] if inside.any() else s_px
    excess_px = max(0, np.ptp(s_px) - _MAX_STEPS * track.step_px) / 2
    return replace(track, span_px=(s_px[0] + excess_px, s_px[-1] - excess_px))


def _look(networks: Networks, photo: Photo, track: Track, last: Marks | None) -> Marks | None:
    """The strip is cut along the lean that the last look saw."""
    lean = float(last.slant.ys.mean()) if last else 0.0
    level = photo.level(track.step_px / (_PX_PER_STEP if last else _PX_PER_STEP_TO_SEE), grey=True)
    sharp = level.factor <= max(1, track.step_px / _PX_PER_STEP)
    along_px = track.step_px / STRIP_PX_PER_STEP
    across_px = along_px / STRIP_SQUEEZE
    s_px = track.columns(along_px, 8 * STRIP_STRIDE)
    steps_px = track.direction * along_px, (track.normal + lean * track.direction) * across_px
    strip = level.strip(track.points(s_px), *steps_px, STRIP_ROWS)
    heat, logits, traits = networks.run("marks", strip_input(strip))
    chances = softmax(logits)
    votes = (chances[1:] ** 2).sum(axis=1)
    kind = RowKind(int(votes.argmax()) + 1)
    present = (chances[RowKind.NONE] < 0.5) & (chances[kind] > 0.15)
    if present.sum() < _MIN_CELLS:
        return None
    cells_px = s_px.reshape(-1, STRIP_STRIDE).mean(axis=1)[present]
    traits, weights = traits[:, present].astype(float), chances[kind, present].astype(float) ** 2

    def smooth(values: Floats, gap_steps: float, floor: float) -> Curve:
        return smooth_curve(cells_px, values, gap_steps * track.step_px, floor, 3, weights)[0]

    zoom = quantile(traits[Trait.STEP])
    moves_px = traits[Trait.OFFSET] * 8 * across_px
    slants = traits[Trait.SLANT] / 4 * STRIP_SQUEEZE
    peaks_px = [s_px[0] + _peaks(sigmoid(rank)) * along_px for rank in heat]
    aimed = abs(zoom) < 0.55 and quantile(np.abs(traits[Trait.OFFSET]), 0.9) < 1
    tick_px = 8 * 2 ** traits[Trait.LENGTH] * across_px
    tick_px *= 1 if traits[Trait.DOWNWARD] @ weights > 0 else -1
    # The row may go on if it comes near an end of the strip, and the photo goes on past that.
    gaps_px = cells_px[[0, -1]] - s_px[[0, -1]]
    beyond_px = track.points(s_px[[0, -1]] + np.array([-2, 2]) * track.step_px)
    open_ends = (np.abs(gaps_px) < _MARGIN_STEPS / 3 * track.step_px) & _inside(beyond_px, photo, 0)
    runs_out = open_ends.any() and np.ptp(s_px) < (_MAX_STEPS - 10) * track.step_px
    return Marks(
        replace(
            track,
            offset=smooth(track.offset(cells_px) + moves_px, 20, across_px / 2),
            span_px=(cells_px[0], cells_px[-1]),
            step_px=track.step_px * 2**zoom,
        ),
        kind,
        chances[:, present].sum(axis=1).astype(float) / chances[1:, present].sum(),
        float(1 - chances[RowKind.NONE, present].mean()),
        tuple(np.sort(at + lean * np.interp(at, cells_px, moves_px)) for at in peaks_px),
        cells_px,
        smooth(tick_px, np.inf, across_px / 2),
        smooth(lean + slants, np.inf, 0.02),
        sharp and aimed and abs(quantile(slants)) < _STRONG_LEAN and not runs_out,
    )


def read_marks(networks: Networks, photo: Photo, track: Track) -> Marks | None:
    """The row on or near a track, followed to its ends; None when there is none."""
    marks, margin_steps = None, float(_MARGIN_STEPS)
    for least_presence in _WORTH_FOLLOWING:
        track = replace(track, step_px=max(track.step_px, _MIN_STEP_PX))
        if (found := _look(networks, photo, _widened(track, photo, margin_steps), marks)) is None:
            break
        if marks and marks.settled:  # a second opinion, from a strip that is aimed better still
            both = replace(found, shares=(marks.shares + found.shares) / 2)
            return both if found.settled else marks
        marks, track = found, found.track
        if (marks.settled and marks.certainty > _SURE) or marks.presence < least_presence:
            break
        if not marks.settled:
            margin_steps = max(margin_steps, np.ptp(track.span_px) / track.step_px / 2)
    return marks
