"""Whether answers survive turning, mirroring and saving again, and what each check adds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from rulermark import Reader, agreement, assess, decimal_inches, refine, sighting
from rulermark.edges import OtherRows
from rulermark.numerals import Print
from rulermark.photo import Photo, load_photo
from rulermark_export.labels import Label, Point
from rulermark_export.scoring import Outcome, score, summary
from rulermark_export.tables import Table, percent
from rulermark_geometry.arrays import Bytes

from .accuracy import read_all

_COLUMNS = ("answered", "answered %", "median %", "p95 %", "wrong")


def _variants(rgb: Bytes) -> Iterator[tuple[str, Bytes, Callable[[Point], Point]]]:
    last_y, last_x = rgb.shape[0] - 1, rgb.shape[1] - 1
    yield "turned 90°", np.rot90(rgb), lambda p: (p[1], last_x - p[0])
    yield "turned 180°", rgb[::-1, ::-1], lambda p: (last_x - p[0], last_y - p[1])
    yield "mirrored", rgb[:, ::-1], lambda p: (last_x - p[0], p[1])
    jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    yield "JPEG quality 60", load_photo(jpeg.tobytes()).rgb, lambda p: p


def variants(reader: Reader, folder: Path, outcomes: Sequence[Outcome]) -> Table:
    results: dict[str, list[tuple[bool, bool]]] = {}
    for outcome in outcomes:
        if (length_mm := outcome.length_mm) is None:
            continue
        label, photo = outcome.label, load_photo(folder / outcome.label.file)
        for name, rgb, move in _variants(photo.rgb):
            moved = replace(label, p=move(label.p), q=move(label.q), outline=())
            again = score(moved, reader.read(Photo(np.ascontiguousarray(rgb), photo.focal_px)))
            kept = abs((again.length_mm or 0) / length_mm - 1) <= 0.01
            results.setdefault(name, []).append((kept, again.wrong))
    return [
        {
            "variant": name,
            "answers": len(pairs),
            "kept within 1 %": percent([kept for kept, _ in pairs]),
            "wrong": sum(wrong for _, wrong in pairs),
        }
        for name, pairs in results.items()
    ]


def _brief(outcomes: Sequence[Outcome]) -> dict[str, object]:
    return {key: value for key, value in summary(outcomes).items() if key in _COLUMNS}


def cues(reader: Reader, folder: Path, outcomes: Sequence[Outcome]) -> Table:
    """Each cue left out in turn. They are patched out here, so the product has no such switch."""
    left_out: dict[str, AbstractContextManager[object]] = {
        "numerals and legends": patch.object(sighting, "read_print", return_value=Print()),
        "the valleys' check": patch.object(agreement, "MIN_AGREEMENT", 0),
        "tick lengths": patch.object(refine, "count_levels", return_value=3),
        "the other edge": patch.object(assess, "check_other_rows", return_value=OtherRows()),
    }
    rulers = [outcome for outcome in outcomes if outcome.label.kind == "ruler"]
    labels = [outcome.label for outcome in rulers]
    rows: Table = [{"left out": "nothing"} | _brief(rulers)]
    for name, patches in [(name, [p]) for name, p in left_out.items()] + [
        ("all four", [*left_out.values()])
    ]:
        with ExitStack() as stack:
            for item in patches:
                stack.enter_context(item)
            rows.append({"left out": name} | _brief(read_all(reader, folder, labels)))
    return rows


def curve(reader: Reader, folder: Path, labels: Sequence[Label]) -> Table:
    """Answered against wrong, as each of the two main thresholds is moved alone."""
    rows: Table = []
    rulers = [label for label in labels if label.kind == "ruler"]
    for title, module, name, values in (
        ("least agreement", agreement, "MIN_AGREEMENT", (0.35, 0.65, 0.8, 0.95)),
        ("most doubt", decimal_inches, "DOUBT_START_HIDDEN", (0.5, 0.2, 0.08, 0.025, 0.01)),
    ):
        for value in values:
            with patch.object(module, name, value):
                figures = _brief(read_all(reader, folder, rulers))
            rows.append({"threshold": title, "value": value} | figures)
    return rows
