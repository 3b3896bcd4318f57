import io
import math
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from rulermark import InputError
from rulermark.photo import load_photo

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8).repeat(16, 0).repeat(16, 1)


def encode(kind, image=None, **options):
    file = io.BytesIO()
    (image or Image.fromarray(PIXELS)).save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_as_pillow_does(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encode(kind, exif=exif, quality=95) if kind != "TIFF" else encode(kind, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    photo = load_photo(data)
    assert photo.rgb.shape == expected.shape
    assert np.abs(photo.rgb.astype(int) - expected).mean() < 3
    assert photo.orientation == orientation


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("JPEG", "L"), ("PNG", "P"), ("PNG", "RGBA"), ("BMP", "RGB"), ("TIFF", "L")],
)
def test_colour_modes(kind, mode):
    data = encode(kind, Image.fromarray(PIXELS).convert(mode))
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))
    assert np.abs(load_photo(data).rgb.astype(int) - expected).mean() < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 0.9])
def test_a_cut_off_file_is_an_error(kind, share):
    data = encode(kind)
    with pytest.raises(InputError):
        load_photo(data[: int(len(data) * share)])


def test_a_cut_off_progressive_jpeg_is_an_error():
    data = encode("JPEG", progressive=True)
    with pytest.raises(InputError, match="cut off"):
        load_photo(data[: len(data) * 3 // 4])


def test_data_after_a_jpeg_is_ignored():
    data = encode("JPEG")
    assert np.array_equal(load_photo(data + b"a phone's video" * 99).rgb, load_photo(data).rgb)


@pytest.mark.parametrize(
    "source",
    [b"", b"hello", None, 3, PIXELS[..., 0], PIXELS / 255, PIXELS[:0], "no/such.jpg", ".", "a\0b"],
)
def test_what_is_no_photo(source):
    with pytest.raises(InputError):
        load_photo(source)


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(encode("PNG"))
    data[16:24] = struct.pack(">II", 40_000, 40_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit"):
        load_photo(data)


@pytest.mark.parametrize(
    ("tags", "focal_px"),
    [
        ({"FocalLengthIn35mmFilm": 52}, 52 / 43.27 * math.hypot(128, 96)),
        ({"FocalLength": 50.0, "FocalPlaneXResolution": 127.0, "FocalPlaneResolutionUnit": 2}, 250),
        ({"FocalLength": 50.0}, None),
        ({"FocalLengthIn35mmFilm": 0}, None),
    ],
)
def test_focal_length(tags, focal_px):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[k]: v for k, v in tags.items()})
    assert load_photo(encode("JPEG", exif=exif)).focal_px == pytest.approx(focal_px)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
def test_a_damaged_header_gives_a_photo_or_an_input_error(kind):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 50
    whole, rng, refused = encode(kind, exif=exif.tobytes()), np.random.default_rng(1), 0
    for _ in range(150):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(0, 120, 2)] = rng.integers(0, 256, 2)
        try:
            assert load_photo(data.tobytes()).rgb.ndim == 3
        except InputError:
            refused += 1
    assert refused
