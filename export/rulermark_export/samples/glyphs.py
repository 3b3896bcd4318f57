"""What the shipped digit detector proposes in rendered strips, with what is truly there."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np

from rulermark.guesses import glance
from rulermark.kinds import SYMBOLS
from rulermark.networks import Networks
from rulermark.preprocess import glyph_input
from rulermark_geometry.arrays import Floats, Picture

from ..render.chance import Chance
from ..render.scene import Assets
from .digits import Printed, strip_with_truth

_ROWS, _COLUMNS = 80, 208
_MOST_PER_STRIP = 20
_SAME = 0.3  # of overlap


@cache
def _networks() -> Networks:
    return Networks(threads=1)


def _overlap(centre: Floats, size: Floats, symbol: Printed) -> float:
    """With thin boxes widened, since a 1 is found even if its box is half a stroke off."""
    a, b = (np.maximum(each, min(each.max() / 2, 2 * each.min())) for each in (size, symbol.size))
    sides = np.clip((a + b) / 2 - np.abs(centre - symbol.centre), 0, np.minimum(a, b))
    return float(sides.prod() / (a.prod() + b.prod() - sides.prod()))


def _strip_samples(rng: Chance, assets: Assets) -> Iterator[tuple[Picture, ...]]:
    zoom = rng.pick({1: 7, 0.6: 1.5, 2: 1})
    strip, printed = strip_with_truth(rng, assets, _ROWS, _COLUMNS, zoom=zoom)
    guesses = glance(_networks(), strip)
    count = len(guesses.scores)
    for i in rng.sample(range(count), count):
        centre, size, window = guesses.centres[i], guesses.sizes[i], guesses.windows[i]
        overlaps = [_overlap(centre, size, symbol) for symbol in printed]
        truth = printed[np.argmax(overlaps)] if max(overlaps, default=0) > _SAME else None
        if truth and not truth.within(_ROWS, _COLUMNS):
            continue
        # Faint false finds are many and teach little. A flip is a new sample at no cost.
        copies = 2.5 if truth and truth.legible else min(10 * guesses.scores[i] - 0.3, 2.5)
        for _ in range(int(copies * (1 + guesses.legends[i]) + rng.random())):
            flips = rng.sign(), rng.sign()
            shifted = centre + window * (rng.gauss(0, 0.015), rng.gauss(0, 0.015))
            yield _sample(strip, shifted, window * rng.uniform(0.93, 1.07), flips, truth)


def _sample(
    strip: Picture, centre: Floats, window: Floats, flips: tuple[int, int], truth: Printed | None
) -> tuple[Picture, ...]:
    (glyph,) = glyph_input(strip, centre[None], (window * flips)[None])
    if truth is None:
        return glyph, np.zeros(4, np.float32), np.array([len(SYMBOLS), 0], np.float32)
    box = np.r_[(truth.centre - centre) * flips / window, np.log(truth.size / window)]
    return glyph, box.astype(np.float32), np.array(truth.flipped(*flips).labels, np.float32)


def batch(rng: Chance, assets: Assets, size: int) -> list[tuple[Picture, ...]]:
    samples: list[tuple[Picture, ...]] = []
    while len(samples) < size:
        samples += islice(_strip_samples(rng, assets), min(_MOST_PER_STRIP, size - len(samples)))
    return samples
