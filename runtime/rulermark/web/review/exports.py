"""What leaves the page: the CSV, the overlay, and two visits side by side."""

import base64
from contextlib import suppress

import numpy as np

from ...change import Allowance, compare
from ...drawings import Line
from ...errors import InputError
from ...pictures import draw_overlay, draw_visits, encode_picture
from ...record import Review, Verdict
from ...region import Region
from ...report import Json, blank_report, report
from ...sheets import Sheet
from .album import Album, Item
from .wording import size_words


def table(album: Album) -> bytes:
    sheet = Sheet(extra=["verdict"])
    rows = [sheet.header()]
    for item in sorted(album.items(), key=lambda item: item.name):
        result, verdict = None, Verdict.UNREVIEWED
        with suppress(Exception):  # the item keeps it
            record = album.work(item, ahead=True).record
            verdict = (record.review or Review()).verdict
            result = report(item.name, record.reading, record.drawing())
        result = result or blank_report(item.name, "error", item.error)
        rows.append(sheet.rows(result, {"verdict": verdict}))
    return b"".join(rows)


def overlay(album: Album, item: Item) -> bytes:
    record = album.work(item).record
    review, drawing = record.review or Review(), record.drawing()
    if review.scale and review.scale.points_px and review.verdict is not Verdict.REJECTED:
        drawing.lines.append(Line(np.array(review.scale.points_px)))
    note = f"reading {review.verdict}"
    return encode_picture(draw_overlay(album.pyramid(item).photo, record.reading, drawing, note))


def visits(album: Album, lesions: list[tuple[Item, int]]) -> Json:
    """The change in a lesion, given as a photo and the number of an outline on it, twice."""
    drawn, measures, rows = [], [], []
    for item, number in lesions:
        record = album.work(item).record
        review, calibration = record.review or Review(), record.reading.calibration
        outlines = [shape for shape in review.shapes if shape.kind == "outline"]
        if calibration is None or review.verdict is Verdict.REJECTED:
            raise InputError(f"{item.name} has no scale, or its reading was rejected")
        if not 0 <= number < len(outlines):
            raise InputError(f"{item.name} no longer has that outline")
        region = Region.from_rings([outlines[number].points_px])
        drawn.append((album.pyramid(item).photo, calibration, region))
        measures.append(sizes := calibration.measure(region))
        words = [size_words(sizes.length_mm, "mm"), size_words(sizes.area_mm2, "mm²")]
        rows.append({"verdict": review.verdict, "sizes": words})
    allowance = Allowance()
    changes = [
        {
            "name": name,
            "difference": size_words(change.difference, unit, "+"),
            "percent": size_words(change.percent, "%", "+"),
            "exceeds_error": change.exceeds_error,
        }
        for name, unit, change in zip(
            ("Length", "Area"),
            ("mm", "mm²"),
            compare(measures[0], measures[1], allowance),
            strict=True,
        )
    ]
    note = (
        f"The measuring error allows {allowance.outline_mm:g} mm for outlining and "
        f"{allowance.stretch_percent:g} % for stretched tissue at each visit."
    )
    picture = base64.b64encode(encode_picture(draw_visits(drawn))).decode()
    return {"visits": rows, "changes": changes, "note": note, "jpeg": picture}
