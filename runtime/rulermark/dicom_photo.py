"""DICOM photographs. Needs the `dicom` extra."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pydicom
from PIL import ExifTags
from pydicom import encaps, uid
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from rulermark_geometry.arrays import Bytes

from .errors import InputError
from .photo import (
    Photo,
    as_rgb,
    check_size,
    decoding,
    focal_from_tags,
    jpeg_pixels,
    open_header,
    whole,
)

# A scale seen in a radiograph or a scan does not hold as a ruler's does in a photo.
_PHOTOGRAPHS = (
    uid.VLPhotographicImageStorage,
    uid.VLEndoscopicImageStorage,
    uid.DermoscopicPhotographyImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
)
_PIXEL_SHAPES = (
    "PixelAspectRatio",
    "PixelSpacing",
    "ImagerPixelSpacing",
    "NominalScannedPixelSpacing",
)


@contextmanager
def _parsing() -> Iterator[None]:
    with decoding():
        try:
            yield
        except (BytesLengthException, InvalidDicomError, StopIteration) as error:
            raise ValueError from error


def _check(tags: pydicom.Dataset) -> None:
    if tags.SOPClassUID not in _PHOTOGRAPHS:
        raise InputError(f"this DICOM file is no photograph: it is {tags.SOPClassUID.name}")
    if (frames := int(tags.get("NumberOfFrames") or 1)) != 1:
        raise InputError(f"it holds {frames} frames: export the one to measure")
    check_size(tags.Columns, tags.Rows)
    for name in _PIXEL_SHAPES:
        # Sizes across the ruler would be wrong by this ratio, and the ticks cannot show it.
        if (sides := tags.get(name)) and not math.isclose(*map(float, sides), rel_tol=0.002):
            raise InputError(f"its pixels are not square: {name} is {sides}")
    syntax = tags.file_meta.TransferSyntaxUID
    if syntax.is_compressed and not get_decoder(syntax).is_available:
        raise InputError(f"pydicom has no decoder installed for {syntax.name}")


def _pixels(tags: pydicom.Dataset) -> Bytes:
    colours = tags.PhotometricInterpretation
    if tags.file_meta.TransferSyntaxUID == uid.JPEGBaseline8Bit:
        frame = encaps.get_frame(tags.PixelData, 0, number_of_frames=1)
        header = open_header(io.BytesIO(frame))
        if header.size != (tags.Columns, tags.Rows):
            raise InputError("its Rows and Columns are not those of the JPEG in it")
        rgb = jpeg_pixels(header, frame)  # pydicom would let lost data pass
        if colours.startswith("YBR"):
            return rgb
    array = pixel_array(tags, index=0)  # YBR comes as RGB
    if colours == "PALETTE COLOR":
        array = apply_color_lut(array, tags)[..., :3]
    return ~as_rgb(array) if colours == "MONOCHROME1" else as_rgb(array)


def decode_dicom(file: BinaryIO) -> Photo:
    """The pixels as they are stored, which is how DICOM viewers show them."""
    # pydicom would unpack all of it, to any size, to reach the header.
    if uid.DeflatedExplicitVRLittleEndian.encode() in file.read(4096):
        raise InputError("deflated DICOM is not read: export it uncompressed or as JPEG")
    file.seek(0)
    with _parsing():
        _check(pydicom.dcmread(file, stop_before_pixels=True))
        data = whole(file)
        tags = pydicom.dcmread(io.BytesIO(data))
        rgb = _pixels(tags)
        lens = {ExifTags.Base.FocalLengthIn35mmFilm.value: tags.get("FocalLengthIn35mmFilm")}
        focal_px = focal_from_tags(lens, math.hypot(*rgb.shape[:2]))
    return Photo(rgb, focal_px, encoded=data)
