import json
from unittest.mock import patch

import numpy as np
import pytest
import shapely
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from rulermark import Photo
from rulermark.networks import Networks
from rulermark_benchmarks import accuracy, paper_method, rivals
from rulermark_benchmarks.cli import main
from rulermark_benchmarks.precision import Box, Tally, average_precision, overlap
from rulermark_export.dataset import render_folder
from rulermark_export.labels import load_labels
from rulermark_geometry import min_bounding_quad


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


def test_ap50_agrees_with_cocos_own_code():
    rng, tally, truths, detections = np.random.default_rng(0), Tally(), [], []
    for image in range(150):
        wanted = rng.uniform(0, 200, (3, 2))
        found = np.vstack([wanted + rng.normal(0, 3, (3, 2)), wanted[:1], rng.uniform(0, 200, 2)])
        scores = rng.random(5)
        tally.add(
            [Box("1", np.r_[at, at + 20], s) for at, s in zip(found, scores, strict=True)],
            [Box("1", np.r_[at, at + 20]) for at in wanted],
        )
        common = {"image_id": image, "category_id": 1, "iscrowd": 0, "area": 400}
        truths += [common | {"bbox": [*at, 20, 20]} for at in wanted]
        pairs = zip(found, scores, strict=True)
        detections += [common | {"bbox": [*at, 20, 20], "score": s} for at, s in pairs]
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": i} for i in range(150)],
        "categories": [{"id": 1}],
    }
    coco.dataset["annotations"] = [truth | {"id": i} for i, truth in enumerate(truths, 1)]
    coco.createIndex()
    judge = COCOeval(coco, coco.loadRes(detections), "bbox")
    judge.evaluate(), judge.accumulate(), judge.summarize()
    assert 0.3 < tally.ap50("1") == pytest.approx(judge.stats[1], abs=0.01)


def test_jaccard_and_the_papers_tables(bench, folder, reader):
    tables = bench("paper", folder)
    expected = []
    for label in load_labels(folder):
        outlines = label.outline, reader.read(folder / label.file).outline
        true, found = (coco_mask.frPyObjects([np.ravel(o).tolist()], 960, 1280) for o in outlines)
        expected.append(coco_mask.iou(true, found, [0])[0, 0])
    ours, _ = tables["Table IV: segmentation"]
    assert ours["Jaccard mean"] == pytest.approx(np.mean(expected), abs=0.005)
    assert tables["Table V: ruler or no ruler"][0]["ruler, found"] == 2
    assert tables["Measuring sides"][0]["found %"] == 100
    assert max(tables["Table VI: AP50 of each digit"][0][d] or 0 for d in "0123456789") > 0.9


def test_the_papers_steps_read_a_ruler_that_suits_them():
    """Its ticks are wide and soft, since the paper needs greys on both sides of a median."""
    picture = np.full((600, 800, 3), 60, np.uint8)
    picture[250:370, 150:650] = 215
    for x in range(160, 645, 12):
        picture[250:290, x : x + 4] = 30
        picture[250:290, x - 2 : x] = picture[250:290, x + 4 : x + 6] = 120
    outline_px = np.array([(150, 250), (649, 250), (649, 369), (150, 369)], float)
    with patch.object(paper_method, "segment_ruler", return_value=outline_px):
        reading = paper_method.read_as_the_paper(Networks(), Photo(picture))
    assert reading.px_per_mm_by_valleys == pytest.approx(12, abs=0.05)
    assert reading.side_px[:, 1].tolist() == [250, 250]
    digits = [
        Box(s, np.array([x, 300, x + 20, 330.0])) for s, x in (("1", 200), ("1", 300), ("2", 0))
    ]
    assert [d.box[0] for d in paper_method.kept_digits(digits, outline_px)] == [200]


def test_the_exhaustive_search_that_we_time_finds_the_same_quadrilateral():
    angles = np.sort(np.random.default_rng(1).uniform(0, 2 * np.pi, 20))
    points = np.c_[300 * np.cos(angles), 80 * np.sin(angles)]
    theirs = shapely.Polygon(rivals.exhaustive_quad(points, rivals.every_four(20)))
    assert theirs.area == pytest.approx(shapely.Polygon(min_bounding_quad(points)).area)


def test_latency_covers_every_stage(bench, tmp_path):
    # With a second thread, the digits may be ready before they are waited for.
    options = "--megapixels", 0.5, "--repeats", 1, "--threads", 1
    tables = bench("latency", *options, "--plot", tmp_path / "a.png")
    for row in tables["Warm, by stage"]:
        assert all(row[name] for name in ("decode", "locate", "marks", "valleys", "digits", "pose"))
    assert len(tables["A new process"]) == 1
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_shared_threads_are_compared_with_one(bench):
    tables = bench("load", "--count", 0, "--requests", 0, "--reads", 13)
    assert tables["One Reader, shared"][0]["identical"] == 13


def test_real_photos(reader, real_photos):
    outcomes = accuracy.read_all(reader, real_photos, load_labels(real_photos))
    clear = [outcome for outcome in outcomes if outcome.label.grade == "clear"]
    assert not any(outcome.wrong for outcome in outcomes)
    assert not any(o.reading.calibration for o in outcomes if o.label.kind == "none")
    assert np.mean([outcome.length_mm is not None for outcome in clear]) >= 0.9
