"""A folder of photos with a `labels.jsonl`, real or rendered."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from rulermark import InputError
from rulermark.files import read_text

Point = tuple[float, float]


@dataclass(frozen=True)
class PrintedSymbol:
    symbol: str
    box_px: tuple[Point, ...]  # its corners
    numeral: bool = True  # part of a number at a tick


@dataclass(frozen=True)
class Label:
    file: str
    kind: Literal["ruler", "none"]
    family: str = ""
    grade: str = ""
    p: Point = (0, 0)  # two ticks on one graduated edge
    q: Point = (0, 0)
    mm: float = 0  # between them
    outline: tuple[Point, ...] = ()
    symbols: tuple[PrintedSymbol, ...] = ()
    cut_symbols: tuple[PrintedSymbol, ...] = ()  # partly hidden
    source: str = ""
    lesion: tuple[Point, ...] = ()
    lesion_mm2: float | None = None
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        measured = self.mm > 0 and self.p != self.q
        if self.kind == "ruler" and not (measured or (self.outline and not self.mm)):
            raise ValueError("a ruler needs p, q and the mm between them, or an outline alone")


def load_labels(folder: Path) -> list[Label]:
    path, labels, number = folder / "labels.jsonl", [], 0
    try:
        for number, line in enumerate(read_text(path, 10**9).splitlines(), 1):  # noqa: B007
            if line.strip():
                labels.append(msgspec.json.decode(line, type=Label))
    except (InputError, msgspec.DecodeError) as error:
        raise InputError(f"{path}{f', line {number}' if number else ''}: {error}") from error
    return labels
