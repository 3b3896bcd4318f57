"""Measures how a row's ticks are grouped by length, apart from what the mark network says."""

import numpy as np

from rulermark_geometry.arrays import Bools, Floats, Ints, quantile

from .kinds import RowKind
from .reasons import Reason, Refusal

_LONGER = 0.07  # of a short tick
_ALTERNATING = 0.13
_FAINT = 0.35


def _excess(lengths: Floats, group: Bools, rest: Bools) -> tuple[float, float]:
    """How much longer one group of ticks is than another, and that in standard errors."""
    if not (group.any() and rest.any()):
        return 0, 0
    medians = quantile(lengths[group]), quantile(lengths[rest])
    misses = np.concatenate([lengths[group] - medians[0], lengths[rest] - medians[1]])
    error = max(1.9 * quantile(np.abs(misses)), 0.03) * np.sqrt(1 / group.sum() + 1 / rest.sum())
    return float(medians[0] - medians[1]), float((medians[0] - medians[1]) / error)


def _clearly_longer(lengths: Floats, group: Bools, rest: Bools) -> bool:
    return quantile(lengths[group], 0.3) - quantile(lengths[rest], 0.7) > _LONGER


def fives_for_tens(counts: Ints, lengths: Floats) -> bool:
    """Whether the ticks counted as fives are the longest. With few in view, the marks may err."""
    tens, fives = counts % 10 == 0, counts % 10 == 5
    return bool(tens.any() and fives.any()) and _clearly_longer(lengths, fives, tens)


def check_ink(counts: Ints, depths: Floats) -> None:
    """A camera's sharpening puts a light rim on each tick, and so a faint valley between two."""
    odd = counts % 2 == 1
    if odd.any() and not odd.all():
        faint, dark = sorted(quantile(depths[group]) for group in (odd, ~odd))
        if faint < _FAINT * dark:
            raise Refusal(Reason.CUES_DISAGREE, "every second tick is too faint to be one")


def count_levels(kind: RowKind, counts: Ints, lengths: Floats, minors: int) -> int:
    """In how many lengths the ticks come: 3 for 1-5-10, 2 for 1-5 and 1 for 1-10.

    `counts` number the ticks from a major one, and `lengths` are in short ticks. Raises Refusal
    when no long tick is long, or when short ones alternate, as half and whole millimetres do.
    """
    major = counts % minors == 0
    half = (counts * 2 % minors == 0) & ~major
    short = ~(major | half)
    if short.all() or not short.any():
        raise Refusal(Reason.TOO_LITTLE_IN_VIEW, "no long tick is in view")
    tens, fives = (_excess(lengths, group, short)[0] for group in (major, half))
    if max(tens, fives) < _LONGER:
        raise Refusal(Reason.CUES_DISAGREE, "the marks are grouped, but the ticks are all alike")
    excess, errors = _excess(lengths, short & (counts % 2 == 0), short & (counts % 2 == 1))
    if kind != RowKind.EIGHTHS and abs(excess) > _ALTERNATING and abs(errors) > 3:
        raise Refusal(Reason.CUES_DISAGREE, "every second tick is longer, against the marks")
    if kind != RowKind.RETICLE and fives < _LONGER:
        return 1
    if not (major.any() and half.any()):
        return 2
    return 3 if _clearly_longer(lengths, major, half) else 2
