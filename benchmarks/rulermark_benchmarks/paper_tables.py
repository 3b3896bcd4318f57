"""The paper's tables for a labelled folder, and its method beside ours."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rulermark.networks import Networks
from rulermark.photo import load_photo
from rulermark_export.labels import Label
from rulermark_export.scoring import Outcome, dice_of, summary
from rulermark_export.tables import Table, percent, quantile
from rulermark_geometry.arrays import Floats
from rulermark_geometry.side import nearest_side

from .paper_method import PaperReading, kept_digits, read_as_the_paper
from .precision import Box, Tally

_COLUMNS = ("photos", "answered", "answered %", "median %", "p95 %", "wrong")
_OURS, _THEIRS = "rulermark", "the paper's steps"


@dataclass(frozen=True, eq=False)
class Pair:
    """One photo by both methods, with the same models."""

    ours: Outcome
    theirs: PaperReading

    @property
    def label(self) -> Label:
        return self.ours.label

    def found(self, method: str) -> tuple[Floats | None, Floats | None, Floats | None]:
        """The outline, the quadrilateral and the measuring side."""
        if method == _THEIRS:
            return self.theirs.outline_px, self.theirs.quad_px, self.theirs.side_px
        rulers = self.ours.reading.rulers
        return (rulers[0].outline, rulers[0].quad, rulers[0].side) if rulers else (None,) * 3


def pair_up(networks: Networks, folder: Path, outcomes: Sequence[Outcome]) -> list[Pair]:
    return [
        Pair(ours, read_as_the_paper(networks, load_photo(folder / ours.label.file)))
        for ours in outcomes
    ]


def _scored(pair: Pair, px_per_mm: float | None) -> Outcome:
    length_mm = math.dist(pair.label.p, pair.label.q) / px_per_mm if px_per_mm else None
    return Outcome(pair.label, pair.ours.reading, length_mm, False, None)


def method_table(pairs: Sequence[Pair]) -> Table:
    ways: dict[str, Callable[[Pair], Outcome]] = {
        _OURS: lambda pair: pair.ours,
        "paper: digits, or else valleys": lambda pair: _scored(
            pair, pair.theirs.px_per_mm_by_digits or pair.theirs.px_per_mm_by_valleys
        ),
        "paper: digits": lambda pair: _scored(pair, pair.theirs.px_per_mm_by_digits),
        "paper: valleys": lambda pair: _scored(pair, pair.theirs.px_per_mm_by_valleys),
    }
    rows: Table = []
    rulers = [pair for pair in pairs if pair.label.mm]
    for grade in sorted({pair.label.grade for pair in rulers}):
        for method, outcome_of in ways.items():
            figures = summary([outcome_of(pair) for pair in rulers if pair.label.grade == grade])
            rows.append({"grade": grade, "method": method} | {c: figures[c] for c in _COLUMNS})
    return rows


def _groups(pairs: Sequence[Pair]) -> Iterator[tuple[str, str, list[Pair]]]:
    """All photos, then those of each source, for each method."""
    sources = sorted({pair.label.source for pair in pairs})
    for source in [None] * bool(pairs) + [*sources] * (len(sources) > 1):
        group = [pair for pair in pairs if source in (None, pair.label.source)]
        for method in (_OURS, _THEIRS):
            yield "all" if source is None else source, method, group


def _segmentation(method: str, pairs: list[Pair]) -> dict[str, object]:
    dices = np.array([dice_of(pair.label.outline, pair.found(method)[0]) for pair in pairs])
    row: dict[str, object] = {"photos": len(pairs)}
    for name, values in (("Dice", dices), ("Jaccard", dices / (2 - dices))):
        row |= {f"{name} mean": round(values.mean(), 3), f"{name} median": quantile(values, 0.5, 3)}
    return row


def _confusion(method: str, pairs: list[Pair]) -> dict[str, object]:
    seen = [(pair.label.kind == "ruler", pair.found(method)[0] is not None) for pair in pairs]
    return {
        "ruler, found": seen.count((True, True)),
        "ruler, missed": seen.count((True, False)),
        "none, but found": seen.count((False, True)),
        "none, none found": seen.count((False, False)),
    }


def _digits(method: str, pairs: list[Pair]) -> dict[str, object]:
    """Whole numerals at the ticks count. Other print counts neither for nor against."""
    tally = Tally()
    for pair in pairs:
        wanted: list[Box] = []
        others: list[Box] = []
        for s in (*pair.label.symbols, *pair.label.cut_symbols):
            box = Box(s.symbol, np.concatenate([np.min(s.box_px, 0), np.max(s.box_px, 0)]))
            (wanted if s.numeral and s in pair.label.symbols else others).append(box)
        found = pair.theirs.digits
        if method == _THEIRS:
            found = kept_digits(found, pair.theirs.outline_px)
        tally.add(found, wanted, others)
    return {digit: tally.ap50(digit) for digit in "0123456789"}


def _sides(method: str, pairs: list[Pair]) -> dict[str, object]:
    def right(pair: Pair) -> bool:
        outline_px, quad_px, side_px = pair.found(method)
        if quad_px is None or side_px is None or dice_of(pair.label.outline, outline_px) < 0.5:
            return False
        true_px = nearest_side(quad_px, np.array([pair.label.p, pair.label.q]))
        return bool(np.allclose(true_px.mean(axis=0), side_px.mean(axis=0)))

    return {"photos": len(pairs), "found %": percent([right(pair) for pair in pairs])}


def tables(pairs: Sequence[Pair]) -> dict[str, Table]:
    def table(row: Callable[[str, list[Pair]], dict[str, object]], kept: list[Pair]) -> Table:
        return [{"source": s, "method": m} | row(m, group) for s, m, group in _groups(kept)]

    outlined = [pair for pair in pairs if len(pair.label.outline) > 2]
    digits = table(_digits, list(pairs) * any(pair.label.symbols for pair in pairs))
    for row in digits:
        row["method"] = "every detection" if row["method"] == _OURS else "by the paper's rules"
    return {
        "Table IV: segmentation": table(_segmentation, outlined),
        "Table V: ruler or no ruler": table(_confusion, list(pairs)),
        "Table VI: AP50 of each digit": digits,
        "Measuring sides": table(_sides, [pair for pair in outlined if pair.label.mm]),
        "Both methods": method_table(pairs),
    }
