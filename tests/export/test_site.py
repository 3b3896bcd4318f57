import json

import cv2
import numpy as np
import pytest

from rulermark import InputError, Profile
from rulermark.kinds import Rank, RowKind
from rulermark_export.cli import main
from rulermark_export.render.chance import Chance
from rulermark_export.render.scene import Assets
from rulermark_export.render.suites import shoot
from rulermark_export.site.patients import read_patients
from rulermark_export.site.photos import load_site_photos, split_by_patient
from rulermark_export.site.ruler import site_family
from rulermark_export.site.scan import scanned_face

PX_PER_MM = 20
OUTLINE = [[10, 10], [70, 10], [70, 30], [10, 30]]


def scan(path, grouped=True, turn_deg=0, invert=False):
    """A 64 x 14 mm ruler on a scanner's lid. Its first long tick is 5 mm from its end."""
    page = np.full((1700, 1700, 3), 250, np.uint8)
    page[700:980, 200:1480] = (120, 200, 215)
    for at_mm in range(2, 63):
        long_mm = 3 + grouped * 1.2 * (((at_mm - 5) % 5 == 0) + ((at_mm - 5) % 10 == 0))
        x = 200 + at_mm * PX_PER_MM
        page[700 : 700 + round(long_mm * PX_PER_MM), x - 2 : x + 2] = 20
    turn = cv2.getRotationMatrix2D((850, 850), turn_deg, 1)
    page = cv2.warpAffine(page, turn, (1700, 1700), borderValue=(250,) * 3)
    cv2.imwrite(str(path), 255 - page if invert else page)
    return path


@pytest.mark.parametrize(("turn_deg", "invert"), [(0, False), (3, True), (90, False), (178, False)])
def test_a_scan_gives_the_rulers_true_size_and_grouping(tmp_path, turn_deg, invert):
    face = scanned_face(scan(tmp_path / "a.png", True, turn_deg, invert), 1)
    assert (face.length_mm, face.width_mm) == pytest.approx((64, 14), abs=0.2)
    (row,) = face.rows
    assert (row.kind, row.tick_mm) == (RowKind.METRIC, pytest.approx(3, abs=0.3))
    majors_mm = row.points_mm(row.at_mm[row.ranks == Rank.MAJOR])[:, 0]
    assert majors_mm == pytest.approx(np.arange(5, 60, 10), abs=0.15)


def test_a_scanned_ruler_is_rendered_where_its_truth_says(tmp_path, assets, reader):
    family = site_family(Profile(tick_mm=1), scan(tmp_path / "a.png"))
    own, errors = Assets(assets.glyphs, assets.backgrounds, family), []
    for shot in (shoot("site", index, own) for index in range(4)):
        if calibration := reader.read(shot.scene.image, tick_mm=1).calibration:
            ends_px, true_mm = shot.span(shot.scene.face.rows[0])
            errors.append(abs(calibration.length(ends_px).value / true_mm - 1))
    assert len(errors) >= 3
    assert max(errors) < 0.01


def test_scans_that_cannot_serve(tmp_path):
    assert scanned_face(scan(tmp_path / "a.png", False), 2).rows[0].kind == RowKind.PLAIN
    cv2.imwrite(str(tmp_path / "b.png"), np.full((300, 400), 200, np.uint8))
    with pytest.raises(InputError, match="blank"):
        scanned_face(tmp_path / "b.png", 1)
    with pytest.raises(InputError, match="--tick-mm"):
        site_family(None, tmp_path / "a.png")


@pytest.mark.parametrize("tick_mm", [0.5, 1, 2, 10, 25.4 / 16])
def test_a_profile_is_drawn_with_its_own_ticks(assets, tick_mm):
    family = site_family(Profile(tick_mm=tick_mm, width_mm=17), None)
    for face in (family(Chance(seed), assets.glyphs) for seed in range(5)):
        assert np.diff(face.rows[0].at_mm) == pytest.approx(tick_mm)
        assert face.width_mm == pytest.approx(17)


def photo(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((60, 80, 3), 99, np.uint8))


def labelme(path, *shapes):
    shapes = [{"label": n, "shape_type": kind, "points": points} for n, kind, points in shapes]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"imageWidth": 80, "imageHeight": 60, "shapes": shapes}))


@pytest.fixture
def site(tmp_path):
    for patient in range(10):
        for visit in range(2):
            photo(path := tmp_path / "site" / f"P{patient}" / f"{visit}.jpg")
            digit, line = [[20, 15], [26, 25]], [[10, 10], [70, 10]]
            shapes = ("Ruler ", "polygon", OUTLINE), ("3", "rectangle", digit)
            labelme(path.with_suffix(".json"), *shapes, ("30 mm", "line", line))
    return tmp_path / "site"


def test_no_patient_is_in_two_splits(site):
    parts = split_by_patient(load_site_photos(site, site, {}))
    assert [len(part) for part in parts] == [14, 2, 4]
    assert sum(len({photo.patient for photo in part}) for part in parts) == 10
    labelled, label = parts[0][0].labelled(), parts[0][0].label()
    assert (labelled.symbols.tolist(), label.mm) == ([3], 30)
    assert np.count_nonzero(labelled.body) == pytest.approx(60 * 20, rel=0.08)


def test_coco_boxes_and_a_list_of_patients(tmp_path):
    photo(tmp_path / "a.jpg")
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 80, "height": 60}],
        "categories": [{"id": 1, "name": "ruler"}, {"id": 2, "name": "7"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "segmentation": [np.ravel(OUTLINE).tolist()]},
            {"image_id": 1, "category_id": 2, "segmentation": [], "bbox": [20, 15, 6, 10]},
        ],
    }
    (tmp_path / "coco.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="no patient"):
        load_site_photos(tmp_path, tmp_path / "coco.json", {})
    (tmp_path / "list.csv").write_text("Study 4\nFile;Patient\na.jpg;X7\n")
    patients = read_patients(tmp_path / "list.csv", tmp_path)
    (found,) = load_site_photos(tmp_path, tmp_path / "coco.json", patients)
    assert found.patient == "x7"
    assert found.labelled().corners_px.min(axis=1).tolist() == [[19.5, 14.5]]


def test_every_bad_label_is_named_before_training(site, tmp_path, capsys):
    pytest.importorskip("torch")
    labelme(site / "P0" / "gone.json", ("ruler", "polygon", OUTLINE))
    labelme(site / "P1" / "0.json", ("ruler", "polygon", []))
    labelme(site / "P2" / "0.json", ("rular", "polygon", OUTLINE))
    with pytest.raises(SystemExit):
        main(["fit", "--arch", "segmenter", "--photos", str(site), "--run", str(tmp_path / "run")])
    gone, empty, unknown = capsys.readouterr().err.splitlines()[1:]
    assert "gone.json" in gone
    assert "no such photo" in gone
    assert "P1" in empty
    assert "unknown class 'rular'" in unknown
    assert not (tmp_path / "run").exists()


def test_tuning_ends_with_before_and_after(site, tmp_path, capsys):
    pytest.importorskip("torch")
    arguments = ["--scan", scan(tmp_path / "a.png"), "--tick-mm", 1, "--photos", site, "--json"]
    main(list(map(str, ["tune", tmp_path / "models", *arguments, "--steps", 1, "--count", 2])))
    rows = json.loads(capsys.readouterr().out)["Before and after"]
    assert [(row["models"], row["photos"]) for row in rows[:2]] == [("before", 4), ("after", 4)]
    assert len({row["on"] for row in rows}) == 3
    assert rows[3]["answered %"] > 0  # one step from the shipped weights still reads
