import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rulermark_export.cli import main
from rulermark_export.render.camera import Pose
from rulermark_export.render.chance import Chance
from rulermark_export.render.face import Face, Material, Pen
from rulermark_export.render.lookalikes import LOOKALIKES
from rulermark_export.render.paint import paint
from rulermark_export.render.rulers import FAMILIES
from rulermark_export.render.suites import shoot
from rulermark_export.samples.digits import Printed

POSE = Pose((400, 300), 700, (20, 5), (210.3, 140.6), 7.3, 0.7, 0.5, 1.0)


def painted(face, pose, assets):
    picture = np.ones((300, 400, 3), np.float32)
    cover = paint(picture, face, pose, assets.glyphs, Chance(0))
    return (1 - picture[..., 0]) * (cover == 1), cover


@pytest.mark.parametrize(
    "changes", [{}, {"mirrored": True}, {"bend_per_mm": 0.03}, {"bend_per_mm": -0.02}]
)
def test_ink_lands_where_the_truth_says(assets, changes):
    pose = replace(POSE, **changes)
    for x_mm in (3.21, 20.5, 36.77):
        face = Face.rounded(40, 10, 0, Material((1, 1, 1)))
        face.fill((x_mm - 0.3, 2.5, x_mm + 0.3, 3.5), (0, 0, 0))
        moments = cv2.moments(painted(face, pose, assets)[0])
        centre_px = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        assert centre_px == pytest.approx(pose.project([(x_mm, 3)])[0], abs=0.1)


def test_the_pose_is_a_pinhole_camera_and_the_mask_is_its_view(assets):
    corners_mm = np.array([(0, 0), (40, 0), (40, 10), (0, 10)], float)
    camera = np.array([[700, 0, 199.5], [0, 700, 149.5], [0, 0, 1]])
    points = np.c_[corners_mm - POSE.anchor_mm, np.zeros(4)]
    turn = cv2.Rodrigues(POSE.rotation)[0]
    expected_px = cv2.projectPoints(points, turn, POSE.translation_mm, camera, None)[0][:, 0]
    assert POSE.project(corners_mm) == pytest.approx(expected_px)
    cover = painted(Face.rounded(40, 10, 0, Material((1, 1, 1))), POSE, assets)[1]
    assert cover.sum() == pytest.approx(cv2.contourArea(expected_px.astype(np.float32)), rel=0.003)


@pytest.mark.parametrize("turns", range(4))
def test_a_digit_box_bounds_its_ink(assets, turns):
    face, pose = Face.rounded(40, 10, 0, Material((1, 1, 1))), replace(POSE, roll_rad=0, tilt_rad=0)
    face.write("7", (20, 5), Pen(assets.glyphs.fonts[0], (0, 0, 0), 6, turns=turns))
    y, x = np.nonzero(painted(face, pose, assets)[0] > 0.3)
    box_px = pose.project(np.reshape(face.symbols[0].box_mm, (2, 2))).ravel()
    assert (x.min(), y.min(), x.max(), y.max()) == pytest.approx(box_px, abs=2)


@pytest.mark.parametrize("make", [*FAMILIES.values(), *LOOKALIKES])
def test_every_design_can_be_painted(assets, make):
    for seed in range(10):
        face = make(Chance(seed), assets.glyphs)
        pose = replace(POSE, anchor_mm=(face.length_mm / 2, face.width_mm / 2), px_per_mm=2)
        ink, cover = painted(face, pose, assets)
        assert np.isfinite(ink).all()
        assert cover.any()
        assert bool(face.rows) == (make in FAMILIES.values())


def test_a_seed_gives_one_scene(assets):
    first, again, other = (
        shoot("families", i, assets, 5, (320, 240)).scene.image for i in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_render_command_writes_the_truth_and_overwrites_nothing(tmp_path):
    call = ["render", str(tmp_path), "--suite", "tapes", "--count", "2", "--size", "480", "360"]
    assert main(call) == 0
    label = json.loads((tmp_path / "labels.jsonl").read_text().splitlines()[1])
    assert cv2.imread(tmp_path / label["file"]).shape == (360, 480, 3)
    assert np.ptp(label["ticks"][0]["mm"]) == label["mm"]
    with pytest.raises(SystemExit):
        main(call)


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_a_flipped_symbol_has_the_orientation_of_its_flipped_picture(signs):
    glyph = np.arange(9).reshape(3, 3)
    shown = [np.rot90(glyph[:, ::way], -turns) for way in (1, -1) for turns in range(4)]
    for orientation, picture in enumerate(shown):
        flipped = Printed(2, np.zeros(4), orientation, True, 9).flipped(*signs)
        assert (shown[flipped.orientation] == picture[:: signs[1], :: signs[0]]).all()
