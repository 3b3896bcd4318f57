"""Average precision of the digit detector at an overlap of 0.5, on rendered strips."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from rulermark.kinds import SYMBOLS
from rulermark.networks import Networks
from rulermark.symbols import detect_symbols
from rulermark_export.render.chance import Chance
from rulermark_export.render.scene import Assets
from rulermark_export.samples.digits import strip_with_truth
from rulermark_geometry.arrays import Floats

from .tables import Table

_ROWS, _COLUMNS = 96, 480


def overlap(a: Floats, b: Floats) -> float:
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return float(shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared))


def average_precision(hits: Sequence[bool], truths: int) -> float:
    """The area under the precision envelope, for detections in order of falling score."""
    precisions = np.cumsum(hits) / np.arange(1, len(hits) + 1)
    envelope = np.maximum.accumulate(precisions[::-1])[::-1]
    return float(envelope[np.array(hits, bool)].sum() / truths)


def precision_table(networks: Networks, assets: Assets, count: int, seed: int) -> Table:
    """Symbols that are cut off, hidden or under 6 px high count neither for nor against."""
    found: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    truths: Counter[str] = Counter()
    for index in range(count):
        strip, printed = strip_with_truth(Chance(f"digits/{seed}/{index}"), assets, _ROWS, _COLUMNS)
        wanted = [p for p in printed if p.legible and p.within(_ROWS, _COLUMNS)]
        ignored = [p for p in printed if not (p.legible and p.within(_ROWS, _COLUMNS))]
        truths.update(SYMBOLS[p.index] for p in wanted)
        for item in detect_symbols(networks, strip):
            same = [p for p in wanted if SYMBOLS[p.index] == item.symbol]
            match = next((p for p in same if overlap(p.box, item.box) >= 0.5), None)
            if match:
                wanted.remove(match)
            if match or not any(overlap(p.box, item.box) > 0.2 for p in ignored):
                found[item.symbol].append((item.score, match is not None))
    return [
        {
            "symbol": symbol,
            "printed": truths[symbol],
            "AP50": round(
                average_precision([hit for _, hit in sorted(found[symbol])[::-1]], truths[symbol]),
                3,
            ),
        }
        for symbol in SYMBOLS
        if truths[symbol]
    ]
