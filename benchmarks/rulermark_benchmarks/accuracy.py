"""How often and how well a labelled folder is read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from rulermark import Reader
from rulermark.drawings import Drawing, Line
from rulermark.photo import load_photo
from rulermark.pictures import draw_overlay, save_picture
from rulermark_export.labels import Label
from rulermark_export.scoring import Outcome, score, summary
from rulermark_export.tables import Table

_TILE_PX = (480, 360)
_MAX_TILES, _TILES_ACROSS = 48, 4


def read_all(reader: Reader, folder: Path, labels: Sequence[Label]) -> list[Outcome]:
    return [score(label, reader.read(folder / label.file)) for label in labels]


def tables(outcomes: Sequence[Outcome]) -> dict[str, Table]:
    rulers = [outcome for outcome in outcomes if outcome.label.kind == "ruler"]
    others = [outcome.reading for outcome in outcomes if outcome.label.kind == "none"]
    rows: Table = []
    for grade in sorted({outcome.label.grade for outcome in rulers}):
        graded = [outcome for outcome in rulers if outcome.label.grade == grade]
        families = sorted({outcome.label.family for outcome in graded})
        for family in families + ["all"] * (len(families) > 1):
            group = [outcome for outcome in graded if family in (outcome.label.family, "all")]
            rows.append({"grade": grade, "family": family} | summary(group))
    false_rulers: dict[str, object] = {
        "photos": len(others),
        "ruler reported": sum(bool(reading.rulers) for reading in others),
        "scale given": sum(bool(reading.calibration) for reading in others),
    }
    refused = (outcome.reading for outcome in rulers if outcome.length_mm is None)
    reasons = Counter(str(reading.reason or reading.status) for reading in refused)
    return {
        "Photos with a ruler": rows,
        "Photos without one": [false_rulers] if others else [],
        "Not answered": [{"why": why, "photos": count} for why, count in reasons.most_common()],
        "Wrong": [
            {"file": outcome.label.file, "error %": round(outcome.error_percent or 0, 1)}
            for outcome in rulers
            if outcome.wrong
        ],
    }


def contact_sheet(path: Path, folder: Path, outcomes: Sequence[Outcome]) -> None:
    """The overlays of the photos that were misread, refused or missed, the misread first."""
    failures = sorted((o for o in outcomes if o.failed), key=lambda o: not o.wrong)[:_MAX_TILES]
    width_px, height_px = _TILE_PX
    rows = max(1, -(-len(failures) // _TILES_ACROSS))
    sheet = np.zeros((rows * (height_px + 24), _TILES_ACROSS * width_px, 3), np.uint8)
    for index, outcome in enumerate(failures):
        label = outcome.label
        drawing = Drawing(lines=[Line(np.array([label.p, label.q]))])
        if label.kind == "none":
            drawing = replace(drawing, lines=[])
        picture = draw_overlay(load_photo(folder / label.file), outcome.reading, drawing)
        zoom = min(width_px / picture.shape[1], height_px / picture.shape[0])
        size_px = max(1, int(picture.shape[1] * zoom)), max(1, int(picture.shape[0] * zoom))
        x, y = index % _TILES_ACROSS * width_px, index // _TILES_ACROSS * (height_px + 24)
        tile = cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA)
        sheet[y + 24 : y + 24 + size_px[1], x : x + size_px[0]] = tile
        why = outcome.reading.reason or outcome.reading.status
        verdict = f"{outcome.error_percent:.0f} % off" if outcome.wrong else why
        cv2.putText(
            sheet, f"{Path(label.file).name[-30:]}: {verdict}", (x + 4, y + 17), 0, 0.5, (255,) * 3
        )
    save_picture(path, sheet)
