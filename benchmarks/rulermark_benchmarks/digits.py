"""The digit detector's average precision on rendered strips."""

from rulermark.kinds import SYMBOLS
from rulermark.networks import Networks
from rulermark.symbols import detect_symbols
from rulermark_export.render.chance import Chance
from rulermark_export.render.scene import Assets
from rulermark_export.samples.digits import strip_with_truth
from rulermark_export.tables import Table

from .precision import Box, Tally

_ROWS, _COLUMNS = 96, 480
# The paper's digits are a ruler's own numerals, which a person could mark in the photo.
_PLAIN_PX = 12


def precision_table(networks: Networks, assets: Assets, count: int, seed: int) -> Table:
    """Symbols that are cut off, hidden or under 6 px high count neither for nor against."""
    every, large = Tally(), Tally()
    for index in range(count):
        strip, printed = strip_with_truth(Chance(f"digits/{seed}/{index}"), assets, _ROWS, _COLUMNS)
        found = [Box(d.symbol, d.box, d.score) for d in detect_symbols(networks, strip)]
        for tally, least_px in ((every, 0), (large, _PLAIN_PX)):
            wanted: list[Box] = []
            ignored: list[Box] = []
            for p in printed:
                counts = p.legible and p.height_px >= least_px and p.within(_ROWS, _COLUMNS)
                (wanted if counts else ignored).append(Box(SYMBOLS[p.index], p.box))
            tally.add(found, wanted, ignored)
    return [
        {
            "symbol": symbol,
            "printed": every.truths[symbol],
            "AP50": every.ap50(symbol),
            f"from {_PLAIN_PX} px high": large.truths[symbol],
            "their AP50": large.ap50(symbol),
        }
        for symbol in SYMBOLS
        if every.truths[symbol]
    ]
