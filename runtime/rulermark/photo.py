"""Turns a path, encoded bytes or an array into upright RGB pixels and a focal length."""

import hashlib
import io
import math
import os
import re
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, TiffImagePlugin, WebPImagePlugin  # noqa: F401 (they register)

from rulermark_geometry.arrays import Bytes
from rulermark_geometry.plane import Lens

from .errors import InputError
from .extras import require
from .files import check_length, open_file, starts_as_dicom
from .jpeg import Jpeg, decode_strictly
from .levels import Level, upright
from .preprocess import as_grey

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Bytes

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 1_000_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_HEIC = re.compile(rb"....ftyp(hei[cxms]|mif1)", re.DOTALL)
DAMAGE = (
    *(OSError, SyntaxError, ValueError, LookupError, TypeError, AttributeError),
    *(ArithmeticError, EOFError, RuntimeError, struct.error, cv2.error),
)
FULL_FRAME_DIAGONAL_MM = 43.27
_MM_PER_EXIF_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Bytes | Jpeg  # upright RGB, or a JPEG that is known to decode
    focal_px: float | None = None
    orientation: int = 1  # the EXIF rotation that has been applied
    encoded: bytes | None = None

    @property
    def size_px(self) -> tuple[int, int]:
        pixels = self.pixels
        return pixels.size_px if isinstance(pixels, Jpeg) else (pixels.shape[1], pixels.shape[0])

    @property
    def side_px(self) -> float:
        """Of a square of the same area."""
        return math.sqrt(math.prod(self.size_px))

    @cached_property
    def rgb(self) -> Bytes:
        """Upright, and at full size."""
        level = self.level(1)
        return upright(level.stored, level.orientation)

    @cached_property
    def _grey(self) -> Bytes:
        return as_grey(self.rgb)

    def level(self, coarsest_px: float = math.inf, grey: bool = False) -> Level:
        """The pixels, reduced by at most so much."""
        if not isinstance(self.pixels, Jpeg):
            return Level(self._grey if grey else self.pixels, self.size_px)
        with decoding():
            if (level := self.pixels.level(coarsest_px, grey)) is None:
                raise ValueError("it decodes at one size only")
        return level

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
        check_size(source.shape[1], source.shape[0])
        return Photo(np.ascontiguousarray(source))
    if isinstance(source, bytes | bytearray | memoryview):
        check_length(memoryview(source).nbytes, MAX_FILE_BYTES)
        return _decode(io.BytesIO(source))
    if isinstance(source, str | os.PathLike):
        with open_file(Path(source), MAX_FILE_BYTES) as file:
            return _decode(file)
    raise InputError(f"need a path, encoded bytes or an RGB array, not {type(source).__name__}")


def check_size(width_px: int, height_px: int) -> None:
    if width_px * height_px > MAX_PIXELS:
        raise InputError(f"{width_px} x {height_px} is over the limit of {MAX_PIXELS // 10**6} MP")


@contextmanager
def decoding() -> Iterator[None]:
    """Turns whatever a decoder raises on a bad file into an InputError."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"the picture is over the limit: {error}") from error
    except DAMAGE as error:
        raise InputError("the picture is cut off or damaged") from error


def whole(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def open_header(file: BinaryIO) -> Image.Image:
    """The picture, not yet decoded, if it is of a format and size that we take."""
    if not (prefix := file.read(16)):
        raise InputError("the file is empty")
    file.seek(0)
    Image.preinit()
    # Image.open would hold every picture to Pillow's own pixel limit, which the host may rely on.
    for name in _FORMATS:
        factory, accepts = Image.OPEN[name]
        if accepts and accepts(prefix) is True:
            with decoding():
                header = factory(file, "")
            check_size(*header.size)
            return header
    raise InputError("not a JPEG, PNG, TIFF, WebP, BMP, HEIC or DICOM picture")


def _decode(file: BinaryIO) -> Photo:
    """The header comes first, so that a file past the limits is refused before it is read."""
    prefix = file.read(132)
    file.seek(0)
    if starts_as_dicom(prefix):  # before TIFF, which its preamble may imitate
        require("dicom", "pydicom")
        from .dicom_photo import decode_dicom

        return decode_dicom(file)
    if _HEIC.match(prefix):
        require("heic", "pillow_heif")
        from .heic_photo import decode_heic

        return decode_heic(file)
    header = open_header(file)
    with decoding():
        if isinstance(header, TiffImagePlugin.TiffImageFile):
            focal_px, orientation = read_exif(header)  # decoding turns it, and drops the tag
            return Photo(_tiff_pixels(header, file), focal_px, orientation, whole(file))
        data = whole(file)
        if header.format in ("JPEG", "MPO"):
            focal_px, orientation = read_exif(header)
            if (jpeg := Jpeg(data, header.size, orientation)).level():
                return Photo(jpeg, focal_px, orientation, data)
        rgb = _pixels(header)
    focal_px, orientation = read_exif(header)  # a PNG's may follow its pixels
    return Photo(upright(rgb, orientation), focal_px, orientation, data)


def _tiff_pixels(header: TiffImagePlugin.TiffImageFile, file: BinaryIO) -> Bytes:
    bits = header.tag_v2.get(ExifTags.Base.BitsPerSample, (1,))
    planes = header.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2 and len(bits) > 1
    if planes and bits[0] > 8:  # Pillow would take each byte for a sample
        rgb = cv2.imdecode(np.frombuffer(whole(file), np.uint8), cv2.IMREAD_COLOR_RGB)
        return np.asarray(rgb, np.uint8)
    return _pixels(header)


def jpeg_pixels(header: Image.Image, data: bytes) -> Bytes:
    rgb = decode_strictly(data)
    return _pixels(header) if rgb is None else rgb


def _pixels(header: Image.Image) -> Bytes:
    """By Pillow, since OpenCV's decoders write their remarks to the host's standard error."""
    if header.mode.startswith(("I", "F")):
        return as_rgb(np.asarray(header))
    if header.mode == "P":
        header = header.convert("RGBA")  # straight to RGB, Pillow warns of clear colours
    return np.asarray(header if header.mode == "RGB" else header.convert("RGB"))


def as_rgb(pixels: NDArray[Any]) -> Bytes:
    """From grey or RGB of any depth. Deep ones are scaled to their brightest, which few fill."""
    if pixels.dtype != np.uint8:
        levels = np.nan_to_num(pixels.astype(np.float32), copy=False).clip(0)
        pixels = cv2.convertScaleAbs(levels, alpha=255 / (float(levels.max()) or 1))
    return np.ascontiguousarray(np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels)


def read_exif(header: Any) -> tuple[float | None, int]:
    """The focal length in pixels and the orientation, of a picture with `info` and `size`."""
    focal_px, orientation = None, 1
    with suppress(*DAMAGE):  # the pixels are good even if a tag is not
        if isinstance(header, TiffImagePlugin.TiffImageFile):
            exif = header.getexif()
        else:  # getexif would add an orientation from XMP, which viewers do not apply
            (exif := Image.Exif()).load(header.info.get("exif") or b"")
        if (tag := exif.get(ExifTags.Base.Orientation)) in range(1, 9):
            orientation = int(tag or 1)
        focal_px = focal_from_tags(exif.get_ifd(ExifTags.IFD.Exif), math.hypot(*header.size))
    return focal_px, orientation


def focal_from_tags(tags: Mapping[int, object], diagonal_px: float) -> float | None:
    def number(tag: int) -> float:
        value = tags.get(tag)
        return float(value) if isinstance(value, Real) and math.isfinite(value) else 0.0

    focal_px = number(ExifTags.Base.FocalLengthIn35mmFilm) / FULL_FRAME_DIAGONAL_MM * diagonal_px
    if not focal_px:
        unit_mm = _MM_PER_EXIF_UNIT.get(int(number(ExifTags.Base.FocalPlaneResolutionUnit)), 25.4)
        focal_px = number(ExifTags.Base.FocalLength) * number(ExifTags.Base.FocalPlaneXResolution)
        focal_px /= unit_mm
    return focal_px if 0.2 * diagonal_px < focal_px < 20 * diagonal_px else None
