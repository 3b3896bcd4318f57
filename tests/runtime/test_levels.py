import io

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from rulermark import InputError, jpeg, load_photo
from rulermark_export.render.suites import shoot


def saved(rgb, orientation=1):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(rgb).save(file, "JPEG", quality=95, exif=exif)
    return file.getvalue()


@pytest.fixture
def early_reduction(monkeypatch):
    monkeypatch.setattr(jpeg, "_LEAST_PIXELS", 100)


@pytest.mark.usefixtures("early_reduction")
@pytest.mark.parametrize("factor", [1, 2, 4])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_reduced_photo_is_sampled_at_the_same_places(orientation, factor):
    y, x = np.indices((203, 301))  # sides that no factor divides
    spot = 255 * np.exp(-((x - 77.0) ** 2 + (y - 140.0) ** 2) / 200)
    data = saved(np.dstack([spot] * 3).astype(np.uint8), orientation)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))[..., 0]
    level = load_photo(data).level(factor, grey=True)
    assert (level.factor, level.size_px) == (factor, expected.shape[::-1])
    rows, columns = expected.shape
    centres_px = np.c_[np.arange(columns), np.full(columns, (rows - 1) / 2)]
    sampled = np.nan_to_num(level.strip(centres_px, np.array([1, 0]), np.array([0, 1]), rows))
    framed = level.frame(level.size_px)

    def centre_px(picture):
        moments = cv2.moments(np.maximum(picture.astype(np.float32) - 20, 0))
        return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]

    assert centre_px(sampled) == pytest.approx(centre_px(expected), abs=0.1)
    assert centre_px(framed) == pytest.approx(centre_px(expected), abs=factor)


def test_a_large_jpeg_is_read_as_well_at_half_size(reader, assets):
    shot = shoot("tapes", 0, assets, 7, (3001, 2251))
    photo = load_photo(saved(np.rot90(shot.scene.image), 6))
    ends_px, true_mm = shot.span(shot.scene.face.rows[0])
    assert reader.read(photo).calibration.length(ends_px).value == pytest.approx(true_mm, rel=0.002)
    assert {factor for factor, _ in photo.pixels._decoded} == {2}


@pytest.mark.usefixtures("early_reduction")
def test_a_reduced_decode_still_sees_lost_data(tape):
    data = tape.jpeg()
    with pytest.raises(InputError, match="damaged"):
        load_photo(data[: len(data) // 2] + data[-2:])


@pytest.mark.usefixtures("early_reduction")
@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_finer_level_in_grey_is_the_same_picture(tape, mode, progressive):
    picture, file = Image.fromarray(tape.scene.image), io.BytesIO()
    picture.convert(mode).save(file, "JPEG", quality=95, progressive=progressive)
    grey = load_photo(file.getvalue()).level(1, grey=True).stored
    assert np.abs(grey - np.asarray(picture.convert("L"), float)).mean() < 2
