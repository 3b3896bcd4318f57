"""Converted files, as readers that we did not write measure them."""

import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import shapely
from PIL import ExifTags, Image

from rulermark import extras
from rulermark.cli import main
from rulermark.folders import find_photos
from rulermark_export.render.camera import Pose
from rulermark_export.render.chance import Chance
from rulermark_export.render.rulers import tape
from rulermark_export.render.scene import Staging, stage

pydicom = pytest.importorskip("pydicom")
highdicom = pytest.importorskip("highdicom")
pytest.importorskip("tifffile")

IJ_JAR = Path(os.environ.get("IJ_JAR", "/usr/share/java/ij.jar"))
# Three dots beside the tape: a corner, 10 mm along the tape from it, and 10 mm across.
DOTS_MM = np.array([(12, -3), (22, -3), (12, -13)])
DOT_COLOURS = [(0, 255, 0), (0, 0, 255), (0, 255, 255)]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return done.stdout + done.stderr


def text(points):
    return ",".join(map(str, np.ravel(points)))


@pytest.fixture(scope="module", params=[0, 0.9], ids=["about the tape", "askew"])
def tilted(request, assets, tmp_path_factory):
    """A JPEG with a place and a name in its tags, of a tape tilted by 25°, and its pose."""
    rng, size_px = Chance("test/convert"), (1024, 768)
    face, focal_px = tape(rng, assets.glyphs), 50 / 43.27 * 1280
    tilt = math.radians(25), request.param
    pose = Pose(size_px, focal_px, (face.length_mm / 2, 0), (512, 420), 14, 0.3, *tilt)
    rgb = stage(rng, assets, face, pose, Staging(0.1, 0.6, 0, 0, 0, 1)).image.copy()
    angles = np.linspace(0, math.tau, 24)
    for centre_mm, colour in zip(DOTS_MM, DOT_COLOURS, strict=True):
        rim_px = pose.project(centre_mm + 0.7 * np.c_[np.cos(angles), np.sin(angles)])
        cv2.fillPoly(rgb, [np.rint(rim_px * 16).astype(np.int32)], colour, cv2.LINE_AA, 4)
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "Secret^Name"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"Secret place"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 50
    path = tmp_path_factory.mktemp("tilted") / "photo.jpg"
    Image.fromarray(rgb).save(path, quality=95, subsampling=0, exif=exif)
    return path, pose


@pytest.fixture
def convert(tmp_path, capsys):
    def call(photo, name, *options, status=0):
        assert main(["convert", *map(str, (photo, tmp_path / name, *options))]) == status
        return tmp_path / name

    return call


def dots_px(rgb):
    near = (np.abs(np.asarray(rgb, int) - colour).max(axis=2) < 70 for colour in DOT_COLOURS)
    return np.array([np.argwhere(mask).mean(axis=0)[::-1] for mask in near])


def lengths_mm(rgb, pixel_mm):
    corner, *ends = dots_px(rgb)
    return [math.dist(corner, end) * pixel_mm for end in ends]


@needs("javac")
@pytest.mark.skipif(not IJ_JAR.exists(), reason="set IJ_JAR to ImageJ's ij.jar")
def test_imagej_measures_10_mm_along_and_across(convert, tilted):
    files = [convert(tilted[0], name) for name in ("a.tif", "a.dcm")]
    program = Path(__file__).with_name("MeasureDots.java")
    said = output("java", "-Djava.awt.headless=true", "-cp", IJ_JAR, program, *files)
    print(said)
    assert said.split()[::3] == ["mm", "mm"]
    lengths = [float(word) for word in said.split() if word != "mm"]
    assert lengths == pytest.approx([10] * 4, abs=0.2)


@needs("dcm2pnm")
def test_dcmtk_measures_10_mm_along_and_across(convert, tilted, tmp_path):
    path = convert(tilted[0], "a.dcm")
    output("dcm2pnm", path, tmp_path / "a.ppm")
    tags = output("dcmdump", path)
    rows_mm, columns_mm = re.search(r"\(0028,0030\) DS \[(.+)\\(.+)\]", tags).groups()
    assert rows_mm == columns_mm
    assert "(0028,0a02) CS [FIDUCIAL]" in tags
    picture = Image.open(tmp_path / "a.ppm")
    assert lengths_mm(picture, float(rows_mm)) == pytest.approx([10, 10], abs=0.2)


def test_ome_tiff_holds_its_scale_and_the_ruler(convert, tilted, reader):
    picture = Image.open(path := convert(tilted[0], "a.OME.tif", "--px-per-mm", "12,5"))
    ome = ElementTree.fromstring(picture.tag_v2[ExifTags.Base.ImageDescription])
    pixels = ome.find("{*}Image/{*}Pixels").attrib
    assert float(pixels["PhysicalSizeX"]) == float(pixels["PhysicalSizeY"]) == 80  # µm
    assert lengths_mm(picture, 0.08) == pytest.approx([10, 10], abs=0.2)
    assert reader.read(path).calibration.px_per_mm == pytest.approx(12.5, rel=0.01)
    assert ome.get("UUID")[len("urn:uuid:12345678-1234-")] == "4"  # random, not from the PC


@pytest.fixture
def from_pacs(tilted, tmp_path):
    source = pydicom.Dataset()
    source.SOPClassUID = pydicom.uid.VLPhotographicImageStorage
    source.set_pixel_data(np.asarray(Image.open(tilted[0])), "RGB", 8)
    tags = {
        "SpecificCharacterSet": "ISO_IR 100",
        "PatientName": "Secret^Jürgen",
        "PatientID": "007",
    }
    tags |= {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.3.4", "StudyID": "S1"}
    tags |= {"StudyDate": "20240301", "StudyTime": "0930", "AccessionNumber": "A77"}
    source.update(tags | {"FocalLengthIn35mmFilm": 50, "GPSAreaInformation": b"Secret place"})
    source.save_as(path := tmp_path / "source.dcm", enforce_file_format=True)
    return path


def test_dicom_keeps_patient_and_study_under_new_uids(convert, from_pacs, tmp_path):
    convert(from_pacs, "a.dcm", "--line", "400,300,500,300")
    files = [pydicom.dcmread(tmp_path / name) for name in ("source.dcm", "a.dcm", "a.sr.dcm")]
    for keyword in ("PatientName", "PatientID", "StudyInstanceUID", "StudyDate", "AccessionNumber"):
        assert len({str(file[keyword].value) for file in files}) == 1
    for keyword in ("SeriesInstanceUID", "SOPInstanceUID"):
        assert len({file[keyword].value for file in files}) == 3
    assert files[1].SourceImageSequence[0].ReferencedSOPInstanceUID == files[0].SOPInstanceUID
    assert b"Secret place" not in (tmp_path / "a.dcm").read_bytes()
    convert(from_pacs, "b.dcm", "--patient-id", "008", status=1)


@pytest.mark.filterwarnings("ignore")
def test_an_archives_odd_values_are_kept_as_they_are(convert, from_pacs, tmp_path):
    source = pydicom.dcmread(from_pacs)
    source.update({"PatientSex": "U", "StudyInstanceUID": ""})
    source.save_as(from_pacs)
    convert(from_pacs, "a.dcm", "--line", "400,300,500,300")
    image, report = (pydicom.dcmread(tmp_path / name) for name in ("a.dcm", "a.sr.dcm"))
    assert (image.PatientSex, report.PatientSex) == ("U", "U")
    assert image.StudyInstanceUID == report.StudyInstanceUID != ""


def test_no_other_output_carries_a_tag_or_passes_for_a_photo(convert, tilted, from_pacs, tmp_path):
    out = tmp_path / "out"
    for number, photo in enumerate((tilted[0], from_pacs)):
        assert b"Secret" in photo.read_bytes()
        convert(photo, f"out/{number}.tif")
        convert(photo, f"out/{number}.ome.tif")
        pictures = [
            part for name in ("overlay", "rectified", "save") for part in (f"--{name}", out)
        ]
        main(["measure", *map(str, (photo, *pictures, "--output", out / f"{number}.csv"))])
    convert(tilted[0], "out/a.dcm")
    assert len(list(out.glob("[!.]*"))) == 15
    assert not any(b"Secret" in file.read_bytes() for file in out.iterdir())
    assert find_photos([out]) == []


@pytest.fixture
def measured(convert, tilted, tmp_path):
    """A line between two dots, a triangle on all three, and a square with a hole."""
    photo, pose = tilted
    square_mm = np.array([(24, -12), (32, -12), (32, -4), (24, -4)])
    rings = [pose.project(ring) + 0.5 for ring in (square_mm, square_mm / 2 + (14, -4))]
    ring = {"type": "Polygon", "coordinates": [ring.tolist() for ring in rings]}
    (regions := tmp_path / "a.geojson").write_text(
        json.dumps({"geometry": ring, "properties": {"name": "潰瘍"}})
    )
    shapes = "--line", text(pose.project(DOTS_MM[:2])), "--polygon", text(pose.project(DOTS_MM))
    patient = "--patient-id", "007", "--patient-name", "Müller^Anna"
    return convert(photo, "a.dcm", *shapes, "--regions", regions, *patient), tmp_path / "a.sr.dcm"


def test_the_report_holds_true_sizes_at_the_right_pixels(measured):
    image, report = pydicom.dcmread(measured[0]), highdicom.sr.srread(measured[1])
    corners_px = dots_px(image.pixel_array) + 0.5
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert report.PatientName == image.PatientName == "Müller^Anna"
    (triangle,) = report.content.get_planar_roi_measurement_groups()
    line, holed, callipers = report.content.get_image_measurement_groups()

    def sizes(group):
        return {item.name.meaning: item.value for item in group.get_measurements()}

    assert sizes(line) == pytest.approx({"Length": 10}, abs=0.2)
    assert sizes(triangle) == pytest.approx({"Area": 50, "Perimeter": 34.14}, rel=0.02)
    assert list(sizes(callipers).values()) == pytest.approx([14.14, 7.07], abs=0.2)
    assert callipers.tracking_uid == triangle.tracking_uid
    assert (holed.tracking_identifier, sizes(holed)["Area"]) == (
        "潰瘍",
        pytest.approx(48, rel=0.03),
    )
    ends_px = line.get_measurements()[0].referenced_coordinates[0].value
    assert np.abs(ends_px - corners_px[:2]).max() < 0.3
    area_mm2 = shapely.Polygon(triangle.roi.value).area * math.prod(image.PixelSpacing)
    assert area_mm2 == pytest.approx(sizes(triangle)["Area"], rel=0.002)


@needs("dciodvfy")
@needs("dsrdump")
def test_validators_find_no_error(convert, measured, from_pacs, tmp_path):
    convert(from_pacs, "b.dcm", "--line", "400,300,500,300")
    for path in (*measured, tmp_path / "b.dcm", tmp_path / "b.sr.dcm"):
        said = output("dciodvfy", path)
        assert re.search("SCImage|ComprehensiveSR", said)
        assert "Error" not in said
    said = output("dsrdump", measured[1])
    assert "range of upper measurement uncertainty" in said
    assert not re.search("^[EF]:", said, re.MULTILINE)


def test_nothing_is_written_without_a_scale_or_over_another_file(convert, tape_photo, tmp_path):
    Image.new("RGB", (400, 300), "pink").save(blank := tmp_path / "blank.tif")
    before = blank.read_bytes()
    assert not convert(blank, "a.tif", status=1).exists()
    assert not convert(tape_photo, "a.dcm", "--line", "0,0,9999,0", status=1).exists()
    convert(tape_photo, "blank.tif", status=1)
    convert(blank, "blank.tif", "--calibrate", "0,9,200,9,20", "--overwrite", status=1)
    assert blank.read_bytes() == before
    convert(tape_photo, "a.dcm", "--line", "400,300,500,300")
    convert(tape_photo, "a.dcm", "--overwrite")
    assert not (tmp_path / "a.sr.dcm").exists()


@pytest.fixture
def tape_photo():
    return Path(__file__).parents[2] / "examples" / "tape.jpg"


@pytest.mark.parametrize(
    ("name", "cause"), [("a.tif", "[tiff]"), ("a.dcm", "[dicom]"), ("a.png", "end in")]
)
def test_a_missing_extra_or_a_wrong_name(convert, tape_photo, monkeypatch, capsys, name, cause):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(SystemExit, match="2"):
        convert(tape_photo, name)
    assert cause in capsys.readouterr().err
