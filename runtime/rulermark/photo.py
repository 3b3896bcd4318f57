"""Turns a path, encoded bytes or an array into upright RGB pixels and a focal length."""

import hashlib
import io
import math
import os
import struct
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, WebPImagePlugin  # noqa: F401 (they register)

from rulermark_geometry.arrays import Bytes
from rulermark_geometry.plane import Lens

from .errors import InputError
from .files import read_bytes

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Bytes

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 1_000_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_BAD_HEADER = (OSError, SyntaxError, ValueError, LookupError, TypeError, struct.error)
_DAMAGED = "the picture is cut off or damaged"
FULL_FRAME_DIAGONAL_MM = 43.27
_MM_PER_EXIF_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}


@dataclass(frozen=True, eq=False)
class Photo:
    rgb: Bytes
    focal_px: float | None = None
    orientation: int = 1  # the EXIF rotation that has been applied
    encoded: bytes | None = None

    @property
    def size_px(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]

    @property
    def lens(self) -> Lens:
        return Lens(self.size_px, self.focal_px)

    def sha256(self) -> str:
        """Of the file, or of the pixels when there was none."""
        return hashlib.sha256(self.encoded or self.rgb.data).hexdigest()


def load_photo(source: Source | Photo) -> Photo:
    """Raises InputError when the source is no whole photo, or is past the limits."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim != 3 or source.shape[2] != 3 or not source.size:
            raise InputError(
                f"need an (H, W, 3) uint8 RGB array, not {source.shape} {source.dtype}"
            )
        _check_size(source.shape[1], source.shape[0])
        return Photo(np.ascontiguousarray(source))
    if isinstance(source, bytes | bytearray | memoryview):
        return _decode(bytes(source))
    if isinstance(source, str | os.PathLike):
        return _decode(read_bytes(Path(source), MAX_FILE_BYTES))
    raise InputError(f"need a path, encoded bytes or an RGB array, not {type(source).__name__}")


def _check_size(width_px: int, height_px: int) -> None:
    if width_px * height_px > MAX_PIXELS:
        raise InputError(f"{width_px} x {height_px} is over the limit of {MAX_PIXELS // 10**6} MP")


def open_header(data: bytes) -> Image.Image:
    """The picture, not yet decoded, if it is of a format and size that we take."""
    if not data:
        raise InputError("the file is empty")
    stream, prefix = io.BytesIO(data), data[:16]
    Image.preinit()
    # Image.open would hold every picture to Pillow's own pixel limit, which the host may rely on.
    for name in _FORMATS:
        factory, accepts = Image.OPEN[name]
        if accepts and accepts(prefix) is True:
            try:
                header = factory(stream, "")
            except Image.DecompressionBombError as error:
                raise InputError(
                    f"the picture is over {MAX_PIXELS // 10**6} MP, the limit"
                ) from error
            except _BAD_HEADER as error:
                raise InputError(_DAMAGED) from error
            _check_size(*header.size)
            return header
    raise InputError("not a JPEG, PNG, TIFF, WebP or BMP picture")


def _decode(data: bytes) -> Photo:
    header = open_header(data)
    try:
        rgb = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
    except cv2.error as error:
        raise InputError(_DAMAGED) from error
    if rgb is None:
        raise InputError(_DAMAGED)
    focal_px, orientation = None, 1
    if "exif" in header.info or header.format == "TIFF":  # else Pillow would decode a whole PNG
        with suppress(*_BAD_HEADER):  # the pixels are good even if a tag is not
            exif = header.getexif()
            orientation = exif.get(ExifTags.Base.Orientation) or 1
            focal_px = _focal_px(exif.get_ifd(ExifTags.IFD.Exif), math.hypot(*header.size))
    return Photo(np.asarray(rgb, np.uint8), focal_px, orientation, data)


def _focal_px(tags: dict[int, object], diagonal_px: float) -> float | None:
    def number(tag: int) -> float:
        value = tags.get(tag)
        return float(value) if isinstance(value, Real) and math.isfinite(value) else 0.0

    focal_px = number(ExifTags.Base.FocalLengthIn35mmFilm) / FULL_FRAME_DIAGONAL_MM * diagonal_px
    if not focal_px:
        unit_mm = _MM_PER_EXIF_UNIT.get(int(number(ExifTags.Base.FocalPlaneResolutionUnit)), 25.4)
        focal_px = number(ExifTags.Base.FocalLength) * number(ExifTags.Base.FocalPlaneXResolution)
        focal_px /= unit_mm
    return focal_px if 0.2 * diagonal_px < focal_px < 20 * diagonal_px else None
