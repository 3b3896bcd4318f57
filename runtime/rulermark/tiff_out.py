"""A rectified picture as a TIFF with its scale. Needs the `tiff` extra."""

import io
import uuid

import tifffile

from .flatten import Rectified
from .folders import CONVERTER


def imagej_tiff(flat: Rectified, note: str) -> bytes:
    """ImageJ takes the scale from the resolution and its own `unit`, and cannot open tiles."""
    tifffile.imwrite(
        file := io.BytesIO(),
        flat.rgb,
        photometric="rgb",
        compression="zlib",
        imagej=True,
        resolution=(flat.px_per_mm, flat.px_per_mm),
        metadata={"unit": "mm", "Info": note},
        software=CONVERTER,
    )
    return file.getvalue()


def ome_tiff(flat: Rectified, note: str) -> bytes:
    """QuPath takes the scale from the OME description, in micrometres."""
    pixel_um = 1000 / flat.px_per_mm
    tifffile.imwrite(
        file := io.BytesIO(),
        flat.rgb,
        photometric="rgb",
        compression="zlib",
        ome=True,
        tile=(512, 512),
        resolution=(10 * flat.px_per_mm, 10 * flat.px_per_mm),
        resolutionunit="centimeter",
        metadata={
            "axes": "YXS",
            "PhysicalSizeX": pixel_um,
            "PhysicalSizeY": pixel_um,
            "Description": note,
            "Creator": "rulermark",
            "UUID": uuid.uuid4().urn,  # tifffile's own would hold this computer's network address
        },
        software=CONVERTER,
    )
    return file.getvalue()
