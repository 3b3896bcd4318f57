import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import shapely
from PIL import Image

from rulermark import InputError, Record
from rulermark.cli import main
from rulermark.record import Review, Verdict, record_schema

ROOT = Path(__file__).parents[2]


def text(points):
    return ",".join(map(str, np.ravel(points)))


@pytest.fixture
def run(capsys):
    def call(*arguments, as_json=True):
        code = main([*map(str, arguments), *["--json"] * as_json])
        out = capsys.readouterr().out
        return code, [json.loads(line) for line in out.splitlines()] if as_json else out

    return call


@pytest.fixture
def photo(tape, tmp_path):
    (path := tmp_path / "visits" / "march" / "IMG_1.jpg").parent.mkdir(parents=True)
    path.write_bytes(tape.jpeg(tape.focal_35mm))
    return path


@pytest.fixture
def lesion_px(tape):
    return tape.scene.pose.project(tape.lesion_mm)


def test_lines_and_polygons(run, photo, tape, lesion_px):
    line = text(tape.scene.pose.project([(5, 0), (25, 0)]))
    call = ("measure", photo, "--line", line, "--polygon", text(lesion_px), "--line", "0,0,9999,0")
    code, (result,) = run(*call)
    length, outside, lesion = result["measurements"]
    assert (code, result["status"], result["reason"]) == (0, "ok", None)
    assert length["length_mm"]["value"] == pytest.approx(20, rel=0.01)
    assert "outside" in outside["error"]
    assert lesion["area_mm2"]["value"] == pytest.approx(
        shapely.Polygon(tape.lesion_mm).area, rel=0.02
    )
    in_cm = run(*call, "--cm")[1][0]["measurements"]
    assert in_cm[2]["area_cm2"]["low"] == pytest.approx(lesion["area_mm2"]["low"] / 100)
    table = run(*call, as_json=False)[1]
    assert f"{length['length_mm']['value']:.1f} mm" in table
    assert result["unit_source"] in table


def test_bad_files_get_one_line_each_and_the_rest_are_measured(photo):
    folder = photo.parent
    Image.open(photo).save(folder / "cut.bmp")
    bad = {"empty.jpg": b"", "text.png": b"hello", "cut.jpg": photo.read_bytes()[:9000]}
    for name, data in (bad | {"cut.bmp": (folder / "cut.bmp").read_bytes()[:9000]}).items():
        (folder / name).write_bytes(data)
    for name in ("._IMG_1.jpg", "notes.txt", "IMG_1.jpg.overlay.jpg"):
        (folder / name).write_bytes(b"skipped")
    command = [sys.executable, "-m", "rulermark", "measure", folder / "gone.jpg", folder, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    statuses = sorted(json.loads(line)["status"] for line in done.stdout.splitlines())
    assert (done.returncode, statuses) == (1, ["error"] * 5 + ["ok"])
    starts = [line[:10] for line in done.stderr.splitlines()[:5]]
    counts = [line.split() for line in done.stderr.splitlines()[5:]]
    assert starts == ["rulermark:"] * 5
    assert counts == [["6", "in", "all"], ["5", "error"], ["1", "ok"]]


@pytest.mark.parametrize(
    "options",
    [
        ["--line", "1,2,3"],
        ["--line", "1,2,3,nan"],
        ["--polygon", "0,0,9,9,9,0,0,9"],
        ["--tick-mm", "0"],
        ["--ruler", "nothing"],
        ["--regions", "nowhere"],
        ["--models", "nowhere"],
        ["--detect", "--line", "1,2,3,4"],
    ],
)
def test_a_wrong_call_exits_with_2(photo, options):
    with pytest.raises(SystemExit) as stop:
        main(["measure", str(photo), *options])
    assert stop.value.code == 2


def test_no_ruler_is_no_failure_and_gives_no_size(run, photo):
    Image.new("RGB", (400, 300), "pink").save(blank := photo.with_name("blank.png"))
    code, (result,) = run("measure", blank, "--line", "1,1,90,1")
    assert (code, result["status"], result["px_per_mm"], result["measurements"]) == (
        0,
        "no_ruler",
        None,
        [],
    )
    assert [r["status"] for r in run("measure", photo, blank, "--detect")[1]] == [
        "ruler",
        "no_ruler",
    ]
    (result,) = run("measure", blank, "--calibrate", "10,5,210,5,20", "--line", "60,5,160,5")[1]
    assert result["unit_source"] == "manual"
    assert result["measurements"][0]["length_mm"]["value"] == pytest.approx(10)


def test_outputs_of_equal_names_stay_apart(run, photo, tmp_path):
    (other := photo.parents[1] / "june" / photo.name).parent.mkdir()
    other.write_bytes(photo.read_bytes())
    out = tmp_path / "out"
    run("measure", photo, other, "--overlay", out, "--rectified", out, "--line", "300,300,400,300")
    names = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.*"))
    ends = ("overlay.jpg", "rectified.png")
    assert names == [f"{visit}/IMG_1.jpg.{end}" for visit in ("june", "march") for end in ends]
    overlay = np.asarray(Image.open(out / names[0])).astype(int)
    assert np.abs(overlay[300, 350] - (255, 225, 0)).max() < 70
    assert not Image.open(out / names[0]).getexif()


def test_a_stored_result_measures_the_same_without_the_networks(run, photo, lesion_px, tmp_path):
    mask = shapely.contains_xy(shapely.Polygon(lesion_px), *np.meshgrid(range(1280), range(960)))
    Image.fromarray(mask).save(regions := tmp_path / "IMG_1.png")
    (first,) = run(
        "measure", photo, "--regions", regions, "--line", "9,9,99,99", "--save", tmp_path
    )[1]
    stored = tmp_path / "IMG_1.jpg.rulermark.json"
    (again,) = run("measure", stored, "--models", "nowhere")[1]
    assert again | {"file": ""} == first | {"file": ""}
    assert len(first["measurements"]) == 2
    jsonschema.validate(json.loads(stored.read_text()), record_schema())
    assert run("measure", stored, "--save", tmp_path)[0] == 1
    photo.write_bytes(photo.read_bytes() + b"!")
    assert "no longer" in run("measure", stored, "--overlay", tmp_path)[1][0]["message"]


def test_a_rejected_reading_gives_no_size_and_no_scaled_file(run, photo, tmp_path):
    run("measure", photo, "--save", tmp_path)
    stored = tmp_path / "IMG_1.jpg.rulermark.json"
    Record.load(stored).reviewed(Review(Verdict.REJECTED)).save(stored)
    (result,) = run("measure", stored, "--line", "300,300,400,300", "-o", tmp_path / "a.csv")[1]
    assert result["measurements"] == [{"name": "", "error": "the reading was rejected"}]
    assert result["verdict"] == "rejected"
    assert '"rejected","ok"' in (tmp_path / "a.csv").read_text("utf-8")
    assert run("convert", stored, tmp_path / "out" / "a.tif")[0] == 1
    for option in ("--save", "--rectified"):
        assert run("measure", stored, option, tmp_path / "out")[0] == 1
    assert not (tmp_path / "out").exists()


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs" / "result.schema.json").read_text()) == json.loads(
        json.dumps(record_schema())
    )


def test_format_1_still_opens(tmp_path):
    stored = ROOT / "tests" / "runtime" / "format-1.rulermark.json"
    record = Record.load(stored)
    area = record.reading.calibration.area(record.drawing().regions[0])
    assert area.value == pytest.approx(146.118587775096, rel=1e-9)
    for change in ({"version": 2}, {"reading": {}}):
        (tmp_path / "a.json").write_text(json.dumps(json.loads(stored.read_text()) | change))
        with pytest.raises(InputError, match=r"format 2|size_px"):
            Record.load(tmp_path / "a.json")


def test_compare(run, photo, lesion_px, tmp_path):
    grown_px = (lesion_px - lesion_px.mean(0)) * 1.5 + lesion_px.mean(0)
    polygons = [part for p in (lesion_px, lesion_px, grown_px) for part in ("--polygon", text(p))]
    call = ("compare", photo, photo, photo, *polygons)
    _, (result,) = run(*call, "--picture", tmp_path / "visits.png")
    steps = [(c["from"], c["to"], c["area"]["exceeds_error"]) for c in result["changes"]]
    assert steps == [(1, 2, False), (2, 3, True), (1, 3, True)]
    assert result["changes"][2]["area"]["percent"]["value"] == pytest.approx(125, abs=2)
    assert Image.open(tmp_path / "visits.png").size == (3 * 564, 560)
    assert "exceeds the measuring error" in run(*call, as_json=False)[1]
    before = photo.read_bytes()
    assert run(*call, "--picture", photo)[0] == run("compare", photo, photo)[0] == 1
    assert photo.read_bytes() == before


def test_names_cannot_drive_the_terminal(run, photo):
    assert "\x1b" not in run("measure", photo.with_name("\x1b[2Ja.jpg"), as_json=False)[1]


def test_help_is_light():
    script = "import sys, rulermark.cli; print({'numba', 'cv2', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
