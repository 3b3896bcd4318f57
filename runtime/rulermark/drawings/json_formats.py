"""LabelMe, COCO and QuPath's GeoJSON."""

import base64
import json
import math
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..errors import InputError, MeasurementError
from ..files import read_bytes
from ..region import Region
from .drawing import MAX_FILE_BYTES, Drawing, Entry, Line, centred, ellipse, from_runs, rectangle
from .masks import decode_labels

NO_OUTLINE = "the annotation has a box but no outline"


def _labelme(document: dict[str, Any]) -> Drawing:
    drawing = Drawing((int(document["imageWidth"]), int(document["imageHeight"])), "LabelMe")
    for shape in document["shapes"]:
        name, kind = str(shape.get("label") or ""), shape.get("shape_type") or "polygon"
        with drawing.shape(name):
            if kind in ("point", "points"):
                continue
            points = centred(shape["points"])
            if kind in ("line", "linestrip"):
                drawing.lines.append(Line(points, name))
            elif kind == "mask":
                mask = decode_labels(base64.b64decode(shape["mask"])) != 0
                drawing.regions.append(Region.from_mask(mask, name).moved(*(points[0] + 0.5)))
            else:
                if kind == "rectangle":
                    points = rectangle(points)
                elif kind == "circle":
                    points = ellipse(points[0], math.dist(*points))
                drawing.regions.append(Region.from_rings([points], name))
    return drawing


def _unpack_runs(text: str) -> list[int]:
    """COCO's packed run lengths: five bits to a character, each from the fourth as a change."""
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value, shift = value | (bits & 31) << shift, shift + 5
        if shift > 60:
            raise InputError("a run-length mask is damaged")
        if not bits & 32:
            value -= (1 << shift) * bool(bits & 16)
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _coco(image: dict[str, Any], annotations: list[Any], names: dict[Any, str]) -> Drawing:
    drawing = Drawing((int(image["width"]), int(image["height"])), "COCO")
    for annotation in annotations:
        name, shape = (
            names.get(str(annotation.get("category_id")), ""),
            annotation.get("segmentation"),
        )
        with drawing.shape(name):
            if not shape:
                if box := annotation.get("bbox"):
                    corners = centred(np.cumsum(np.reshape(box, (2, 2)), axis=0))
                    drawing.boxes.append((name, rectangle(corners)))
                raise MeasurementError(NO_OUTLINE)
            if isinstance(shape, dict):
                runs, (height_px, width_px) = shape["counts"], shape["size"]
                runs = _unpack_runs(runs) if isinstance(runs, str) else runs
                region = Region.from_mask(from_runs(runs, (width_px, height_px)).T, name)
            else:
                parts = [Region.from_rings([centred(np.reshape(p, (-1, 2)))]).shape for p in shape]
                region = Region(shapely.union_all(parts), name)
            drawing.regions.append(region)
    return drawing


def _geojson(features: list[Any]) -> Drawing:
    drawing = Drawing(tool="QuPath")
    for feature in features:
        geometry, properties = feature.get("geometry", feature), feature.get("properties") or {}
        kind, coordinates = geometry["type"], geometry["coordinates"]
        name = str(
            properties.get("name") or (properties.get("classification") or {}).get("name", "")
        )
        with drawing.shape(name):
            if kind == "LineString":
                drawing.lines.append(Line(centred(coordinates), name))
            elif kind in ("Polygon", "MultiPolygon"):
                parts = [
                    Region.from_rings([centred(ring) for ring in rings])
                    for rings in ([coordinates] if kind == "Polygon" else coordinates)
                ]
                shape = shapely.union_all([part.shape for part in parts])
                drawing.regions.append(replace(parts[0], shape=shape, name=name))
    return drawing


def _document(path: Path) -> dict[str, Any]:
    document = json.loads(read_bytes(path, MAX_FILE_BYTES))
    if isinstance(document, list) and document and isinstance(document[0], dict):
        return {"features": document} if "geometry" in document[0] else {}
    return document if isinstance(document, dict) else {}


def _one_photo(path: Path) -> Drawing:
    """The file is read a second time, since a study's files would not all fit in memory."""
    document = _document(path)
    if "shapes" in document:
        return _labelme(document)
    return _geojson(document.get("features", [document]))


def read_json(path: Path) -> list[Entry] | None:
    """None when it is JSON of some other kind."""
    document = _document(path)
    if document.keys() & {"shapes", "features", "geometry", "coordinates"}:
        return [Entry(None, partial(_one_photo, path))]
    if not ("images" in document and "annotations" in document):
        return None
    names = {
        str(item["id"]): str(item.get("name") or "") for item in document.get("categories", ())
    }
    by_image = defaultdict(list)
    for annotation in document["annotations"]:
        by_image[str(annotation["image_id"])].append(annotation)
    ids = [str(image["id"]) for image in document["images"]]
    if len(set(ids)) < len(ids):  # as in files joined by hand
        raise InputError("two images have one id, so their annotations cannot be told apart")
    return [
        Entry(image["file_name"], partial(_coco, image, by_image[own], names))
        for own, image in zip(ids, document["images"], strict=True)
    ]
