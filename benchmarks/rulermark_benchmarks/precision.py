"""Average precision at an overlap of 0.5, for each digit and legend."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rulermark_geometry.arrays import Floats


class Box(NamedTuple):
    symbol: str
    box: Floats  # x0, y0, x1, y1
    score: float = 1.0


def overlap(a: Floats, b: Floats) -> float:
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return float(shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared))


def average_precision(hits: Sequence[bool], truths: int) -> float:
    """The area under the precision envelope, for detections in order of falling score."""
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    envelope = np.maximum.accumulate(precisions[::-1])[::-1]
    return float(envelope[np.array(hits, bool)].sum() / truths)


class Tally:
    """Detections against truth, picture by picture."""

    def __init__(self) -> None:
        self.truths: Counter[str] = Counter()
        self._found: dict[str, list[tuple[float, bool]]] = defaultdict(list)

    def add(self, found: Iterable[Box], wanted: Sequence[Box], ignored: Sequence[Box] = ()) -> None:
        """What lies on an `ignored` symbol counts neither for nor against."""
        self.truths.update(truth.symbol for truth in wanted)
        left = list(wanted)
        for item in sorted(found, key=lambda item: -item.score):
            overlaps = [overlap(t.box, item.box) * (t.symbol == item.symbol) for t in left]
            if hit := max(overlaps, default=0) >= 0.5:
                del left[int(np.argmax(overlaps))]
            if hit or not any(overlap(other.box, item.box) > 0.2 for other in ignored):
                self._found[item.symbol].append((item.score, hit))

    def ap50(self, symbol: str) -> float | None:
        if not self.truths[symbol]:
            return None
        ranked = sorted(self._found[symbol], key=lambda pair: -pair[0])
        return round(average_precision([hit for _, hit in ranked], self.truths[symbol]), 3)
