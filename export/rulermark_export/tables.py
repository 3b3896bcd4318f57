"""Figures as Markdown tables, ready for a terminal or for the docs."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from rulermark_geometry.arrays import Floats

Table = list[dict[str, object]]


def quantile(values: Sequence[float] | Floats, share: float, digits: int = 2) -> float | None:
    return round(float(np.quantile(values, share)), digits) if len(values) else None


def percent(flags: Sequence[bool]) -> float | None:
    return round(100 * float(np.mean(flags)), 1) if len(flags) else None


def show(tables: Mapping[str, Table], as_json: bool) -> None:
    if as_json:
        print(json.dumps(tables))
        return
    for title, rows in tables.items():
        if not rows:
            continue
        cells = [list(rows[0])] + [["-" if v is None else str(v) for v in r.values()] for r in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        print(f"{title}\n")
        for row in cells:
            print(f"| {' | '.join(c.ljust(w) for c, w in zip(row, widths, strict=True))} |")
        print()
