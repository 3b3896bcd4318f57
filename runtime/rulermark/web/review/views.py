"""What the page is told of the album, of one photo, and of its shapes."""

from dataclasses import asdict, replace

from ...errors import MeasurementError
from ...pictures import outward, tick_labels
from ...record import Record, Review, Shape
from ...report import PLANE_NOTE, Json
from ...results import Ruler
from .album import Album, Item, Work
from .edits import MAX_SHAPES
from .tiles import LEVELS, TILE_PX
from .wording import advice, doubts, facts, sentence, size_words

_LABEL_ROOM_PX = 46  # on the screen
_ZOOMS = range(-LEVELS, 5)  # the screen's pixels to one of the photo's, as powers of 2


def row(item: Item) -> Json:
    """One line of the list."""
    state, doubt, review = "error" if item.error else "waiting", None, Review()
    if work := item.work:
        reading, review = work.record.reading, work.record.review or review
        state, doubt = reading.status, next(iter(doubts(reading)), None)
    outlines = [shape.name for shape in review.shapes if shape.kind == "outline"]
    head = {"key": item.key, "name": item.name, "dropped": item.dropped}
    return head | {"state": state, "doubt": doubt, "verdict": review.verdict, "outlines": outlines}


def listing(album: Album) -> Json:
    folder = album.folder and album.folder.name
    return {"folder": folder, "photos": [row(item) for item in album.items()], "note": PLANE_NOTE}


def _ruler(ruler: Ruler, chosen: bool) -> Json:
    """Only the ruler that gives the scale has values."""
    labels = {
        zoom: [
            (tick_px.tolist(), foot_px.tolist(), text)
            for tick_px, foot_px, text in tick_labels(ruler, _LABEL_ROOM_PX / 2**zoom)
        ]
        for zoom in (_ZOOMS if chosen else ())
    }
    return {
        "outline_px": ruler.outline.tolist(),
        "ticks_px": ruler.ticks_px.tolist(),
        "outward": outward(ruler).tolist() if chosen else (0, 0),
        "labels": labels,
    }


def _shape_sizes(record: Record, shape: Shape) -> Json:
    if not (calibration := record.reading.calibration):
        raise MeasurementError("there is no scale")
    # By way of the record, so that the page and the exports refuse the same things.
    alone = replace(record.review or Review(), shapes=(shape,))
    drawing = replace(record, review=alone).drawing()
    if drawing.faults:
        raise MeasurementError(drawing.faults[0][1])
    if drawing.lines:
        return {"sizes": {"Length": size_words(calibration.length(shape.points_px), "mm")}}
    measures = calibration.measure(drawing.regions[0])
    words = {
        "Area": size_words(measures.area_mm2, "mm²"),
        "Length": size_words(measures.length_mm, "mm"),
        "Width": size_words(measures.width_mm, "mm"),
        "Perimeter": size_words(measures.perimeter_mm, "mm"),
    }
    return {
        "sizes": words,
        "axes_px": [measures.length_ends_px.tolist(), measures.width_ends_px.tolist()],
    }


def sizes(record: Record, shape: Shape) -> Json:
    try:
        return _shape_sizes(record, shape)
    except MeasurementError as error:
        return {"error": sentence(f"not measured: {error}")}


def sheet(item: Item, work: Work) -> Json:
    """All that the page shows of one photo."""
    record, reading, review = work.record, work.record.reading, work.record.review or Review()
    scaled = reading.calibration is not None
    return row(item) | {
        "revision": work.revision,
        "saved_at": work.saved_at and str(work.saved_at),
        "sha256": record.photo_sha256,
        "size_px": reading.size_px,
        "tiles": {"side_px": TILE_PX, "levels": LEVELS},
        "max_shapes": MAX_SHAPES,
        "scaled": scaled,
        "advice": advice(reading),
        "doubts": list(doubts(reading).values()),
        "facts": facts(record),
        "rulers": [_ruler(ruler, scaled and not n) for n, ruler in enumerate(reading.rulers)],
        "scale": review.scale and asdict(review.scale),
        "shapes": [vars(shape) | sizes(record, shape) for shape in review.shapes],
    }
