"""Frames, the scout, and the work that is shared between threads."""

import shutil
import threading
from unittest.mock import Mock, patch

import cv2
import numpy as np
import pytest
import shapely

from rulermark import Photo, Reader, frames, jpeg, search
from rulermark.later import Later
from rulermark.manifest import SHIPPED, enter_model, read_manifest
from rulermark.networks import Networks
from rulermark.photo import load_photo
from rulermark.scout import scout
from rulermark.track import Track
from rulermark_export.render import rulers
from rulermark_export.render.camera import Pose
from rulermark_export.render.chance import Chance
from rulermark_export.render.scene import Staging, stage


@pytest.fixture(scope="module")
def networks():
    return Networks()


def small_tape(assets, seed):
    """A tape that takes a sixteenth of the photo's width."""
    rng = Chance(f"small/{seed}")
    face, place_px = rulers.tape(rng, assets.glyphs), (rng.uniform(400, 2800), 1100)
    pose = Pose((3200, 2400), 6000, (20, 0), place_px, 5, rng.uniform(0, 6))
    return stage(rng, assets, face, pose, Staging(0, 0.5, 0, 0, 0, 1))


def test_the_scout_loses_no_small_ruler(reader, assets):
    whole = Reader()
    whole._networks.scouts = False
    scenes = [small_tape(assets, seed) for seed in range(4)]
    answered = [scene for scene in scenes if whole.read(scene.image).calibration]
    assert len(answered) >= 2
    for scene in answered:
        reading = reader.read(scene.image)
        assert reading.calibration.px_per_mm == pytest.approx(5, rel=0.01)
        assert shapely.Polygon(reading.outline).area == pytest.approx(scene.mask.sum(), rel=0.25)


def test_an_even_photo_is_segmented_once(networks):
    photo = Photo(np.full((1500, 2000, 3), (200, 140, 130), np.uint8))
    with patch.object(networks, "run", wraps=networks.run) as run:
        assert len(list(frames.views(networks, photo))) == 3
    assert [call.args[0] for call in run.call_args_list] == ["segmenter", "scout", "scout"]


@pytest.mark.parametrize("seed", range(10))
def test_windows_hold_every_find_and_do_not_overlap(networks, seed):
    frame = np.zeros((640, 960, 3), np.uint8)
    first = next(frames.views(networks, Photo(frame)))
    finds = np.random.default_rng(seed).random((40, 60)) < 0.003
    with patch.object(networks, "run", return_value=[np.where(finds, 5, -9)[None]]):
        windows = scout(networks, first, frame)
    covered = np.zeros(frame.shape[:2], int)
    for x0, y0, x1, y1 in windows:
        covered[y0:y1, x0:x1] += 1
    assert covered[8::16, 8::16][finds].all()
    assert covered.max() == 1


def test_a_sites_own_segmenter_is_not_held_to_the_shipped_scout(tmp_path):
    entries = read_manifest(SHIPPED)
    for job, scouts in (("marks", True), ("segmenter", False), ("scout", True)):
        shutil.copy(SHIPPED / entries[job].file, tmp_path)
        enter_model(tmp_path, entries[job])
        assert Networks(tmp_path).scouts == scouts


def test_one_thread_starts_no_other_and_gives_the_same_reading(reader, tape):
    single, expected = Reader(threads=1), reader.read(tape.scene.image)
    with patch.object(threading.Thread, "start", side_effect=AssertionError):
        reading = single.read(tape.scene.image)
    assert reading.calibration.px_per_mm == pytest.approx(expected.calibration.px_per_mm, rel=1e-5)
    assert (
        shapely.hausdorff_distance(*(shapely.Polygon(r.outline) for r in (reading, expected))) < 2
    )


def test_work_that_is_started_runs_alongside_and_once_and_its_fault_comes_back():
    both = threading.Barrier(2, timeout=30)
    (later := Later(job := Mock(side_effect=both.wait))).start()
    assert {both.wait(), later(), later()} == {0, 1}
    assert job.call_count == 1
    (later := Later(lambda: 1 / 0)).start()
    with pytest.raises(ZeroDivisionError):
        later()


def test_a_dual_rule_proposed_only_by_its_inches_is_read_in_millimetres(reader, clean_shot):
    answers = 0
    for shot in (clean_shot("dual", seed) for seed in range(6)):
        scene, inches = shot.scene, shot.scene.face.rows[1]
        points_px = scene.pose.project(inches.points_mm(inches.at_mm))
        ends_px = points_px[scene.visible(points_px)]
        if len(ends_px) < 20:
            continue
        track = Track.between(*ends_px[[0, -1]], scene.pose.px_per_mm * inches.step_mm)
        with patch.object(search, "band_tracks", return_value=[(0.8, track)]):
            reading = reader.read(scene.image)
        if reading.calibration and reading.rulers[0].kind == "metric":
            ends_px, true_mm = shot.span(scene.face.rows[0])
            assert reading.calibration.length(ends_px).value == pytest.approx(true_mm, rel=0.01)
            answers += 1
    assert answers >= 3


def test_a_false_track_costs_no_full_decode(reader):
    pixels = cv2.resize(
        np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8), (4000, 3000)
    )
    photo = load_photo(cv2.imencode(".jpg", pixels)[1].tobytes())
    track = Track.between(np.array([900.0, 900]), np.array([1400.0, 1000]), 3.5)
    with (
        patch.object(search, "band_tracks", return_value=[(0.5, track)]),
        patch.object(jpeg, "decode_strictly", side_effect=AssertionError),
    ):
        assert reader.read(photo).status == "no_ruler"
