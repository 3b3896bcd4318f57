"""CVAT's XML for images."""

import math
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..files import read_bytes
from ..region import Region
from .drawing import MAX_FILE_BYTES, Drawing, Entry, Line, centred, ellipse, from_runs, rectangle


def _add(drawing: Drawing, shape: ElementTree.Element, name: str) -> None:
    def numbers(*keys: str) -> list[float]:
        return [float(shape.attrib[key]) for key in keys]

    if shape.tag == "mask":
        left, top, width, height = numbers("left", "top", "width", "height")
        runs = [int(run) for run in shape.attrib["rle"].split(",")]
        mask = from_runs(runs, (int(height), int(width)))
        drawing.regions.append(Region.from_mask(mask, name).moved(left, top))
        return
    if shape.tag in ("polygon", "polyline"):
        points = centred([pair.split(",") for pair in shape.attrib["points"].split(";")])
    elif shape.tag == "box":
        points = rectangle(centred([numbers("xtl", "ytl"), numbers("xbr", "ybr")]))
    elif shape.tag == "ellipse":
        points = centred(ellipse(numbers("cx", "cy"), numbers("rx", "ry")))
    else:
        return
    if angle := math.radians(float(shape.get("rotation", 0))):
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        points = (points - points.mean(axis=0)) @ turn + points.mean(axis=0)
    if shape.tag == "polyline":
        drawing.lines.append(Line(points, name))
    else:
        drawing.regions.append(Region.from_rings([points], name))


def _drawing(image: ElementTree.Element) -> Drawing:
    drawing = Drawing((int(image.attrib["width"]), int(image.attrib["height"])), "CVAT")
    for shape in image:
        with drawing.shape(name := shape.get("label", "")):
            _add(drawing, shape, name)
    return drawing


def read_cvat(path: Path) -> list[Entry] | None:
    """None when it is XML of some other kind."""
    root = ElementTree.fromstring(read_bytes(path, MAX_FILE_BYTES))
    if root.tag != "annotations":
        return None
    return [Entry(image.attrib["name"], partial(_drawing, image)) for image in root.iter("image")]
