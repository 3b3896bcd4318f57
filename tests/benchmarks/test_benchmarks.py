import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from rulermark_benchmarks import accuracy, latency
from rulermark_benchmarks.cli import main
from rulermark_benchmarks.digits import average_precision, overlap
from rulermark_export.dataset import render_folder
from rulermark_export.labels import load_labels


@pytest.fixture
def bench(capsys):
    def call(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


@pytest.fixture
def folder(tmp_path, assets):
    render_folder(tmp_path / "tapes", "tapes", 2, assets, 7, (1280, 960))
    return tmp_path / "tapes"


def test_a_false_label_shows_as_a_wrong_answer(bench, folder, tmp_path):
    first, second = map(json.loads, (folder / "labels.jsonl").read_text().splitlines())
    labels = [first, second | {"mm": second["mm"] * 2}, {"file": first["file"], "kind": "none"}]
    (folder / "labels.jsonl").write_text("\n\n".join(map(json.dumps, labels)))
    tables = bench(
        "accuracy", folder, "--sheet", tmp_path / "a.png", "--variants", "--cues", "--curve"
    )
    (row,) = tables["Photos with a ruler"]
    assert (row["answered"], row["wrong"], row["in interval %"]) == (2, 1, 50)
    assert tables["Wrong"] == [{"file": second["file"], "error %": pytest.approx(50, abs=0.5)}]
    assert tables["Photos without one"] == [{"photos": 1, "ruler reported": 1, "scale given": 1}]
    assert {row["kept within 1 %"] for row in tables["The same photos, changed"]} == {100}
    assert (tmp_path / "a.png").stat().st_size > 50_000


def test_the_pose_beats_one_number(bench, folder):
    with_exif, *_, plain = bench("area", folder)["Area of a lesion"]
    assert with_exif["p95 %"] < plain["p95 %"]


def test_average_precision_and_overlap(bench):
    assert average_precision([True, False, True, True], 4) == pytest.approx((1 + 0.75 + 0.75) / 4)
    expected = coco_mask.iou([[0, 0, 4, 6]], [[1, 2, 5, 5]], [0])[0, 0]
    assert overlap(np.array([0, 0, 4, 6]), np.array([1, 2, 6, 7])) == pytest.approx(expected)
    rows = bench("digits", "--count", 60)["Digits and legends"]
    assert np.mean([row["AP50"] for row in rows[:10]]) > 0.8


def test_latency_covers_every_stage(tape):
    tables = latency.tables({"tape": tape.jpeg()}, 2, 1)
    (stages,) = tables["Warm, by stage (median ms)"]
    assert all(stages[name] for name in ("decode", "locate", "marks", "valleys", "digits", "pose"))


def test_real_photos(reader, real_photos):
    outcomes = accuracy.read_all(reader, real_photos, load_labels(real_photos))
    clear = [outcome for outcome in outcomes if outcome.label.grade == "clear"]
    assert not any(outcome.wrong for outcome in outcomes)
    assert not any(o.reading.calibration for o in outcomes if o.label.kind == "none")
    assert np.mean([outcome.length_mm is not None for outcome in clear]) >= 0.9
