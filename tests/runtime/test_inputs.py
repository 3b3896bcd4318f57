"""One photo gives one scale, however it was saved."""

import io
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from rulermark import InputError, extras
from rulermark.folders import find_photos
from rulermark.photo import load_photo

pydicom = pytest.importorskip("pydicom")
pillow_heif = pytest.importorskip("pillow_heif")
tifffile = pytest.importorskip("tifffile")
uid = pydicom.uid

T = Image.Transpose
# What a camera stores, for each EXIF orientation to give the upright picture.
STORED = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE}
STORED |= {6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}
BLOCKS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8).repeat(16, 0).repeat(16, 1)


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def saved(rgb, kind, mode="RGB", **options):
    return written(lambda file: Image.fromarray(rgb).convert(mode).save(file, kind, **options))


def tiff(array, **options):
    return written(lambda file: tifffile.imwrite(file, array, **options))


def tagged(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 50
    return exif.tobytes()


def turned(rgb, orientation):
    return np.asarray(Image.fromarray(rgb).transpose(STORED[orientation]))


def heic(rgb, **options):
    picture = pillow_heif.from_bytes("RGB", rgb.shape[1::-1], rgb.tobytes())
    fast = {"preset": "ultrafast"}
    return written(lambda file: picture.save(file, quality=70, enc_params=fast, **options))


def dicom(array, colours="RGB", kind=uid.VLPhotographicImageStorage, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = kind
    dataset.set_pixel_data(array, colours, array.itemsize * 8)
    dataset.update(tags)
    return written(lambda file: dataset.save_as(file, enforce_file_format=True))


def grey(rgb):
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


WAYS = {
    "jpeg": lambda rgb: saved(rgb, "JPEG", quality=90),
    "progressive": lambda rgb: saved(rgb, "JPEG", quality=90, progressive=True),
    "cmyk": lambda rgb: saved(rgb, "JPEG", "CMYK", quality=90),
    "grey": lambda rgb: saved(rgb, "JPEG", "L", quality=90),
    "trailing video": lambda rgb: saved(rgb, "JPEG", quality=90) + b"\0\0\0\x18ftypmp42" * 999,
    "several pictures": lambda rgb: saved(
        rgb, "MPO", quality=90, save_all=True, append_images=[Image.new("RGB", (64, 48))]
    ),
    **{
        f"orientation {n}": lambda rgb, n=n: saved(
            turned(rgb, n), "JPEG", quality=90, exif=tagged(n)
        )
        for n in STORED
    },
    "palette": lambda rgb: written(lambda f: Image.fromarray(rgb).quantize().save(f, "PNG")),
    "alpha": lambda rgb: saved(rgb, "PNG", "RGBA", compress_level=1),
    "16-bit png": lambda rgb: cv2.imencode(".png", rgb[..., ::-1] * np.uint16(257))[1].tobytes(),
    "12 of 16 bits": lambda rgb: cv2.imencode(".png", grey(rgb) * np.uint16(16))[1].tobytes(),
    "lzw": lambda rgb: saved(rgb, "TIFF", compression="tiff_lzw"),
    "tiles": lambda rgb: tiff(rgb, tile=(256, 256), bigtiff=True),
    "16-bit planes": lambda rgb: tiff(
        np.moveaxis(rgb * np.uint16(256), 2, 0), photometric="rgb", planarconfig="separate"
    ),
    "webp": lambda rgb: saved(rgb, "WEBP", quality=90, method=0),
    "bmp": lambda rgb: saved(rgb, "BMP"),
    "heic": heic,
    "dicom": dicom,
}


@pytest.fixture(scope="module")
def px_per_mm(reader, tape):
    return reader.read(tape.scene.image).calibration.px_per_mm


@pytest.mark.parametrize("way", WAYS)
def test_one_scale_under_a_wrong_and_foreign_name(reader, tape, px_per_mm, tmp_path, way):
    (path := tmp_path / "Röntgen 口腔.JPG").write_bytes(WAYS[way](tape.scene.image))
    assert find_photos([tmp_path]) == [path]
    calibration = reader.read(path).calibration
    assert calibration.px_per_mm == pytest.approx(px_per_mm, rel=0.01)
    ends_px = tape.scene.pose.project([(5, 0), (25, 0)])
    assert calibration.length(ends_px).value == pytest.approx(20, rel=0.01)


def difference(data, expected=BLOCKS):
    return np.abs(load_photo(data).rgb.astype(int) - expected).mean()


@pytest.mark.parametrize("orientation", STORED)
def test_heic_is_turned_once(orientation):
    data = heic(turned(BLOCKS, orientation), exif=tagged(orientation))
    assert difference(data) < 8
    assert load_photo(data).orientation == orientation
    assert load_photo(data).focal_px == pytest.approx(50 / 43.27 * 160)


@pytest.mark.parametrize(
    "kind",
    [
        uid.VLPhotographicImageStorage,
        uid.SecondaryCaptureImageStorage,
        uid.DermoscopicPhotographyImageStorage,
    ],
)
def test_dicom_colours(kind):
    ybr = np.asarray(Image.fromarray(BLOCKS).convert("YCbCr"))
    planes = np.moveaxis(BLOCKS, 2, 0).tobytes()
    assert difference(dicom(BLOCKS, kind=kind)) == 0
    assert difference(dicom(BLOCKS, kind=kind, PlanarConfiguration=1, PixelData=planes)) == 0
    assert difference(dicom(ybr, "YBR_FULL", kind)) < 2
    assert difference(dicom(~grey(BLOCKS), "MONOCHROME1", kind), grey(BLOCKS)[..., None]) == 0
    lens = dicom(BLOCKS, kind=kind, FocalLengthIn35mmFilm=50)
    assert load_photo(lens).focal_px == pytest.approx(50 / 43.27 * 160)


@pytest.mark.skipif(not shutil.which("img2dcm"), reason="DCMTK is not on PATH")
@pytest.mark.parametrize(
    "command",
    [
        "img2dcm -vlp a.jpg",
        "img2dcm -sc a.jpg",
        "dcmcjpeg +eb a.dcm",
        "dcmcjpeg +eb +cr a.dcm",
        "dcmcrle a.dcm",
    ],
)
def test_dicom_as_dcmtk_writes_it(tmp_path, command):
    (tmp_path / "a.jpg").write_bytes(saved(BLOCKS, "JPEG", quality=95, subsampling=1))
    (tmp_path / "a.dcm").write_bytes(dicom(BLOCKS))
    subprocess.run([*command.split(), "IM0001"], cwd=tmp_path, check=True)
    assert difference(tmp_path / "IM0001") < 8
    assert tmp_path / "IM0001" in find_photos([tmp_path])


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"PixelAspectRatio": [4, 3]}, "not square"),
        ({"PixelSpacing": [0.1, 0.11]}, "not square"),
        ({"NumberOfFrames": 2}, "2 frames"),
        ({"SOPClassUID": uid.CTImageStorage}, "no photograph"),
        ({"Rows": 40_000, "Columns": 40_000}, "limit"),
        ({"Rows": 97}, "cut off"),
    ],
)
def test_dicom_that_is_refused(tags, cause):
    with pytest.raises(InputError, match=cause):
        load_photo(dicom(BLOCKS, **tags))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("encode", [dicom, heic])
def test_damage_gives_a_photo_or_an_input_error(encode):
    whole, rng = encode(BLOCKS), np.random.default_rng(0)
    for share in (0.01, 0.3, 0.9):
        with pytest.raises(InputError):
            load_photo(whole[: int(len(whole) * share)])
    for _ in range(200):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(0, 600, 2)] = rng.integers(0, 256, 2)
        try:
            rgb = load_photo(data.tobytes()).rgb
        except InputError:
            continue
        assert (rgb.ndim, rgb.shape[2], rgb.dtype) == (3, 3, np.uint8)


@pytest.mark.parametrize(("encode", "extra"), [(dicom, "dicom"), (heic, "heic")])
def test_a_missing_extra_is_named(monkeypatch, encode, extra):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{extra}\]"'):
        load_photo(encode(BLOCKS))


def test_a_walk_takes_photos_only(tmp_path):
    photos = ["B.JPEG", "a.jfif", "visit/c.HEIC"]
    others = [".a.jpg", "._a.jpg", ".cache/a.jpg", "@eaDir/a.jpg", "README", "a_mask.png"]
    ours = ["a.jpg.overlay.jpg", "a.jpg.rectified.png", "a.jpg.rulermark.json", "a.sr.dcm"]
    for name in photos + others + ours:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_photos([tmp_path, tmp_path / "a.jfif"]) == [tmp_path / name for name in photos]
