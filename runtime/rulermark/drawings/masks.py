"""Mask images: black outside the lesions, and one colour or label for each kind of lesion."""

import io
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from ..errors import InputError
from ..files import read_bytes
from ..photo import open_header
from ..region import Region
from .drawing import MAX_FILE_BYTES, Drawing, Entry

_MAX_LABELS = 64


def decode_labels(data: bytes) -> NDArray[np.integer]:
    """One number for each pixel: 0 where it is black, clear, or of a palette's first colour."""
    image = open_header(io.BytesIO(data))
    if len(image.getbands()) == 1:
        return np.asarray(image).astype(np.uint8 if image.mode == "1" else np.int32)
    pixels = np.asarray(image.convert("RGBA"))
    seen = pixels[..., 3] > 127
    packed = pixels.view("<u4")[..., 0] & 0xFFFFFF
    return np.asarray(packed if seen.all() else np.where(seen, packed + 1, 0))


def _drawing(path: Path) -> Drawing:
    labels = decode_labels(read_bytes(path, MAX_FILE_BYTES))
    values = np.unique(labels[labels != 0])
    drawing = Drawing((labels.shape[1], labels.shape[0]), "mask")
    if labels[[0, 0, -1, -1], [0, -1, 0, -1]].all():
        raise InputError("all four corners are set: a mask must be black outside the lesion")
    for value in values:
        mask = (labels == value).astype(np.uint8)
        # A soft edge would pass for thin rings of further lesions.
        thin = len(values) > 1 and not cv2.erode(mask, np.ones((3, 3), np.uint8)).any()
        if thin or len(values) > _MAX_LABELS:
            raise InputError("it has soft edges or shades: save the mask as a PNG of flat colours")
        with drawing.shape(name := f"label {value}" if len(values) > 1 else ""):
            region = Region.from_mask(mask, name)
            drawing.regions += [replace(region, shape=p) for p in shapely.get_parts(region.shape)]
    return drawing


def read_mask(path: Path) -> list[Entry]:
    return [Entry(None, partial(_drawing, path))]
