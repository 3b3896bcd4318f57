"""A study's manifest in, and its sheet out."""

import csv
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from rulermark import InputError, Profile
from rulermark.cli import main
from rulermark.report import blank_report
from rulermark.sheets import Sheet
from rulermark.study import read_study

TAPE = Path(__file__).parents[2] / "examples" / "tape.jpg"
CLEAN = "file,patient,visit,ruler\nmarch/a.jpg,007,1,\njune/a.jpg,Zoë,2,UNC-15\n"


def study(tmp_path, content):
    (tmp_path / "study.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_study(tmp_path / "study.csv")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("file", "File").replace("ruler", "RULER"),
        CLEAN.replace("/", "\\").replace("\n", ",,\n,,,,,\n\n"),
        'sep=;\n"Ulcer study, 2024";;\n\n' + CLEAN.replace(",", ";"),
        "".join(f'"{n or ""}",{line}\n' for n, line in enumerate(CLEAN.splitlines())),
        CLEAN.replace("1,\n", "1\n" + CLEAN.splitlines(keepends=True)[0]),
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, content):
    first, second = study(tmp_path, content).photos
    assert (first.path, second.path) == (tmp_path / "march/a.jpg", tmp_path / "june/a.jpg")
    assert (first.values, second.values) == (("007", "1", ""), ("Zoë", "2", "UNC-15"))
    assert (first.profile, second.profile.name) == (None, "UNC-15 probe")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("file", "photo"), "column 'file'"),
        (CLEAN.replace("visit", "Patient"), "two columns"),
        (CLEAN.replace("UNC-15", "tape"), "line 3: .*williams"),
        (CLEAN.replace("007", "Smith, Ann, Mrs"), "line 2: '1' is in a column with no name"),
        (CLEAN.replace("007", '"007'), "quotes"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        ("file,tick_mm\na.jpg,fine", "line 2: tick_mm"),
        ("file,tick_mm,ruler\na.jpg,1,who", "not both"),
    ],
)
def test_a_bad_manifest_names_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        study(tmp_path, content)


def test_a_damaged_manifest_gives_a_study_or_an_input_error(tmp_path):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(500):
        data = np.frombuffer(CLEAN.encode(), np.uint8).copy()
        data[rng.integers(len(data), size=3)] = rng.choice(list(b'",;\t\n\r\0\\/ \xff'), 3)
        try:
            found = study(tmp_path, data.tobytes())
            assert all(len(photo.values) == len(found.columns) for photo in found.photos)
        except InputError:
            refused += 1
    assert 0 < refused < 500


def test_rulers_by_file_and_by_tick(tmp_path):
    (tmp_path / "ward.toml").write_text("version = 1\ntick_mm = 2")
    photos = study(tmp_path, "file;ruler;Tick mm\na.jpg;ward.toml;\nb.jpg;;0,5").photos
    assert [photo.profile for photo in photos] == [Profile(2), Profile(0.5)]


@pytest.fixture
def measure(tmp_path, capsys):
    """Gives the photos that were measured, and the rows of the whole output."""
    shutil.copy(TAPE, tmp_path / "tape.jpg")
    Image.new("RGB", (200, 150), "pink").save(tmp_path / "blank.jpg")
    (tmp_path / "study.csv").write_text(
        "file,patient,status,ruler\ntape.jpg,007,healed,\nblank.jpg,P2,,\nlate.jpg,P3,,\n"
        "tape.jpg,P4,,who\n"
    )

    def call(*options, out="out.csv"):
        paths = ["--manifest", str(tmp_path / "study.csv"), "-o", str(tmp_path / out)]
        main(["measure", *paths, "--line", "400,500,600,500", "--json", *options])
        measured = [json.loads(line)["file"] for line in capsys.readouterr().out.splitlines()]
        with (tmp_path / out).open(encoding="utf-8-sig", newline="") as file:
            return measured, list(
                csv.DictReader(file) if out == "out.csv" else map(json.loads, file)
            )

    return call


def test_columns_are_carried_through_and_each_row_has_its_ruler(measure, reader):
    rows = measure()[1]
    assert [(row["file"], row["patient"], row["status"]) for row in rows] == [
        ("tape.jpg", "'007", "ok"),
        ("blank.jpg", "P2", "no_ruler"),
        ("late.jpg", "P3", "error"),
        ("tape.jpg", "P4", "unreadable"),
    ]
    length = reader.read(TAPE).calibration.length([(400, 500), (600, 500)])
    sizes = [float(rows[0][f"length_mm{end}"]) for end in ("", "_low", "_high")]
    assert sizes == pytest.approx([length.value, length.low, length.high], abs=1e-3)
    assert (rows[0]["manifest_status"], rows[3]["length_mm"]) == ("healed", "")
    first = measure(out="out.jsonl")[1][0]
    assert first["manifest"] == {"patient": "007", "status": "healed", "ruler": ""}
    assert first["version"] == 1


def test_a_second_run_redoes_only_errors_and_what_changed(measure, tmp_path):
    measure()
    shutil.copy(TAPE, tmp_path / "late.jpg")
    assert measure()[0] == ["late.jpg"]
    (tmp_path / "late.jpg").unlink()
    shutil.copy(TAPE, tmp_path / "blank.jpg")
    manifest = tmp_path / "study.csv"
    manifest.write_text(manifest.read_text().replace("P4,,who", "P5,,"))
    measured, rows = measure()
    assert measured == ["blank.jpg", "tape.jpg"]
    assert sorted(row["patient"] for row in rows) == ["'007", "P2", "P3", "P5"]
    assert {row["status"] for row in rows} == {"ok"}


def test_what_is_not_this_runs_is_not_written_over(measure, tmp_path, capsys):
    measure()
    out, manifest = tmp_path / "out.csv", tmp_path / "study.csv"

    def refused(cause, *options, **names):
        before = out.read_bytes(), manifest.read_bytes()
        with pytest.raises(SystemExit, match="2"):
            measure(*options, **names)
        assert cause in capsys.readouterr().err
        assert (out.read_bytes(), manifest.read_bytes()) == before

    refused("other options", "--cm")
    refused("exists", out="study.csv")
    manifest.write_text(manifest.read_text().replace("blank.jpg,P2,,\n", ""))
    refused("not in this run")
    out.write_bytes(out.read_bytes().replace(b"healed", b"HEALED"))
    refused("changed")


NAMES = ["=1+1", "+1", "-A1", "@SUM(1)", "007", "1E5", "1.10", "1/2", "1-2", "MAR-1", "12:30"]
NAMES += ["TRUE", "5%", "12345678901234567", "a;=1+1", 'say "ah", Zoë 口', "'quoted", "P1"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
def test_libreoffice_takes_names_as_text_and_sizes_as_numbers(tmp_path):
    sheet, size = Sheet(extra=["patient"]), {"value": 12.5, "low": 12.25, "high": 13.0}
    results = (
        blank_report(name, "ok") | {"measurements": [{"name": name, "length_mm": size}]}
        for name in NAMES
    )
    rows = (sheet.rows(result, {"patient": result["file"]}) for result in results)
    (tmp_path / "a.csv").write_bytes(sheet.header() + b"".join(rows))
    # Split at commas, semicolons and tabs, as its dialog offers, and detect dates too.
    command = ["soffice", "--headless", "--infilter=CSV:44/59/9,34,76,1,,1033,false,true"]
    command += [f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--convert-to", "fods"]
    subprocess.run([*command, "a.csv"], cwd=tmp_path, check=True, capture_output=True, timeout=300)

    def cells(row):
        for cell in row.iterfind("{*}table-cell"):
            tags = {key.partition("}")[2]: value for key, value in cell.attrib.items()}
            assert "formula" not in tags
            value = tags.get("value-type"), cell.findtext("{*}p")
            yield from [value] * int(tags.get("number-columns-repeated", 1))

    header, *rows = (
        list(cells(r)) for r in ElementTree.parse(tmp_path / "a.fods").iterfind(".//{*}table-row")
    )
    assert [text for _, text in header] == sheet.columns
    for name, row in zip(NAMES, rows, strict=True):
        by_name = dict(zip(sheet.columns, row, strict=True))
        for column in ("file", "patient", "name"):
            assert by_name[column] in (("string", name), ("string", f"'{name}"))
        assert by_name["length_mm_low"] == ("float", "12.25")
