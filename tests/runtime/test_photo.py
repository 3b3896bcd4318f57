import io
import math
import struct
import tracemalloc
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


@pytest.mark.parametrize("kept", [0.6, 0.98], ids=["a hole", "closed early"])
def test_a_jpeg_that_lost_data_is_an_error_though_it_ends_well(kept):
    data = encode("JPEG")
    with pytest.raises(InputError, match="damaged"):
        load_photo(data[: len(data) // 2] + data[int(len(data) * kept) :])


def chunk(name, content):
    return (
        struct.pack(">I", len(content))
        + name
        + content
        + struct.pack(">I", zlib.crc32(name + content))
    )


def test_a_rotation_after_a_pngs_pixels_is_applied_and_known():
    exif, data = Image.Exif(), encode("PNG")
    exif[ExifTags.Base.Orientation] = 6
    photo = load_photo(data[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:])
    assert photo.orientation == 6
    assert np.array_equal(photo.rgb, np.rot90(PIXELS, -1))


@pytest.mark.filterwarnings("error")
def test_harmless_quirks_are_read_in_silence(capfd):
    jpeg = encode("JPEG", subsampling=0, quality=98)
    for data in (
        jpeg[:-2] + b"\1" * 30 + jpeg[-2:],
        encode("PNG", icc_profile=b"x" * 200),
        encode("TIFF", tiffinfo={51838: "a private tag"}),
    ):
        assert np.abs(load_photo(data).rgb.astype(int) - PIXELS).mean() < 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("start", [b"a video", b"huge"])
def test_a_large_file_is_refused_without_being_read(tmp_path, start):
    if start == b"huge":
        start = encode("PNG")
        start = (
            start[:8]
            + chunk(b"IHDR", struct.pack(">II", 40_000, 40_000) + start[24:29])
            + start[33:]
        )
    for size_bytes in (900 * 10**6, 1001 * 10**6):
        with (tmp_path / "a.png").open("wb") as file:
            file.write(start)
            file.truncate(size_bytes)
        tracemalloc.start()
        with pytest.raises(InputError, match=r"limit|not a JPEG"):
            load_photo(tmp_path / "a.png")
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak_bytes < 10**7
    (tmp_path / "a.png").unlink()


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


@pytest.mark.filterwarnings("ignore")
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
