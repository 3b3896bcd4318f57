import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

import cv2
import numpy as np
import pytest
import shapely

from rulermark import MeasurementError, ModelError, Photo, Profile, Reader, Reason, sighting
from rulermark.kinds import RowKind
from rulermark.manifest import SHIPPED
from rulermark.refine import refine
from rulermark_export.render import rulers
from rulermark_export.render.camera import Pose
from rulermark_export.render.chance import Chance
from rulermark_export.render.scene import Staging, stage
from rulermark_export.render.suites import Shot, shoot

READABLE = ["tape", "rule", "two-edge", "dual", "dental", "sticker", "block", "l-scale"]
READABLE += ["comb", "reticle"]
PLAIN = Staging(0, 0.5, 0, 0, 0, 1)


def error(reading, shot):
    ends_px, true_mm = shot.span(shot.scene.face.rows[0])
    return abs(reading.calibration.length(ends_px).value / true_mm - 1)


def staged(assets, face, px_per_mm=12, seed=0, **changes):
    anchor_mm = face.rows[0].points_mm([face.rows[0].at_mm[-1] / 2])[0]
    pose = replace(Pose((1200, 900), 3000, anchor_mm, (600, 420), px_per_mm, 0.3), **changes)
    return Shot(stage(Chance(seed), assets, face, pose, PLAIN), "")


def test_a_tape_from_a_path_bytes_or_an_array(reader, tape, tmp_path):
    (path := tmp_path / "ранка 写真.JPG").write_bytes(tape.jpeg())
    frozen = np.asfortranarray(tape.scene.image)
    frozen.flags.writeable = False
    for source in (path, str(path), path.read_bytes(), frozen):
        reading = reader.read(source)
        assert (reading.status, reading.reason) == ("ok", None)
        assert error(reading, tape) < 0.005


def test_the_evidence_matches_the_truth(reader, tape):
    scene, (ruler,) = tape.scene, reader.read(tape.jpeg()).rulers
    mask = cv2.fillPoly(np.zeros(scene.mask.shape), [ruler.outline.round().astype(np.int32)], 1)
    assert 2 * (mask * scene.mask).sum() / (mask.sum() + scene.mask.sum()) > 0.93
    edge = shapely.LineString(scene.pose.project([(-99, 0), (99, 0)]))
    assert shapely.distance(shapely.points(ruler.side), edge).max() < scene.pose.px_per_mm
    row = scene.face.rows[0]
    tips_px = scene.pose.project(row.points_mm(row.at_mm, row.tick_mm / 2))
    assert np.median(np.linalg.norm(ruler.ticks_px[:, None] - tips_px, axis=2).min(1)) < 1


def test_a_lesion_beside_a_tilted_tape(reader, tape):
    calibration = reader.read(tape.jpeg(tape.focal_35mm)).calibration
    area = calibration.area(tape.scene.pose.project(tape.lesion_mm))
    assert area.value == pytest.approx(shapely.Polygon(tape.lesion_mm).area, rel=0.02)
    assert calibration.tilt_deg.value == pytest.approx(
        math.degrees(tape.scene.pose.tilt_rad), abs=4
    )


@pytest.mark.parametrize("family", READABLE)
def test_each_family_is_mostly_read_and_never_misread(reader, clean_shot, family):
    shots = [clean_shot(family, seed) for seed in range(6)]
    readings = [(reader.read(shot.scene.image), shot) for shot in shots]
    errors = [error(reading, shot) for reading, shot in readings if reading.calibration]
    # A sticker or a block scale has no unit when its legend is out of the frame.
    assert len(errors) >= (2 if family in ("sticker", "block") else 4)
    assert max(errors) < 0.03


@pytest.mark.parametrize("family", ["inch", "inch-sticker", "hundredths"])
def test_inches_are_never_taken_for_millimetres(reader, clean_shot, family):
    for shot in (clean_shot(family, seed) for seed in range(8)):
        reading = reader.read(shot.scene.image)
        assert reading.calibration is None or error(reading, shot) < 0.03


@pytest.mark.parametrize("family", ["unlabelled", "probe"])
def test_a_unit_is_never_guessed(reader, clean_shot, family):
    readings = [reader.read(clean_shot(family, seed).scene.image) for seed in range(8)]
    assert not any(reading.calibration for reading in readings)
    unknown = next(reading for reading in readings if reading.reason == Reason.UNIT_UNKNOWN)
    assert "--tick-mm" in unknown.message
    assert "--ruler" in unknown.message


def test_tick_mm_gives_plain_ticks_their_unit(reader, clean_shot):
    answers = 0
    for shot in (clean_shot("unlabelled", seed) for seed in range(8)):
        reading = reader.read(shot.scene.image, tick_mm=np.diff(shot.scene.face.rows[0].at_mm)[0])
        if reading.calibration:
            answers += 1
            assert reading.calibration.unit_source == "profile"
            assert error(reading, shot) < 0.02
    assert answers >= 4


@pytest.mark.parametrize("tick_mm", [0.1, 2, 10, 25.4 / 16])
def test_a_tick_size_against_the_photo_is_refused(reader, tape, tick_mm):
    reading = reader.read(tape.scene.image, tick_mm=tick_mm)
    assert (reading.status, reading.reason) == ("unreadable", "profile_mismatch")


def test_a_known_length_and_width_are_checked(reader, assets):
    shot = staged(assets, face := rulers.tape(Chance(3), assets.glyphs))
    true = Profile(length_mm=face.length_mm, width_mm=face.width_mm)
    (ruler,) = reader.read(shot.scene.image, ruler=true).rulers
    assert ruler.fully_visible
    assert vars(ruler.scales) == pytest.approx(dict.fromkeys(vars(ruler.scales), 12), rel=0.04)
    for wrong in (replace(true, length_mm=true.length_mm * 1.2), replace(true, width_mm=40)):
        assert reader.read(shot.scene.image, ruler=wrong).reason == "profile_mismatch"


@pytest.mark.parametrize("name", rulers.PROBES)
def test_a_probe_is_read_by_its_own_profile_and_misread_by_none(reader, assets, name):
    answers = 0
    for seed in range(4):
        shot = staged(assets, rulers.probe(Chance(seed), assets.glyphs, name), 32, seed)
        for profile in rulers.PROBES:
            reading = reader.read(shot.scene.image, ruler=profile)
            answers += profile == name and reading.status == "ok"
            assert reading.calibration is None or error(reading, shot) < 0.03
    assert answers >= 2


def test_a_rule_taken_for_a_comb_is_not_assumed_square_on(reader, assets, monkeypatch):
    read_marks = sighting.read_marks

    def as_comb(*arguments):
        marks = read_marks(*arguments)
        return marks and replace(marks, kind=RowKind.COMB)

    monkeypatch.setattr(sighting, "read_marks", as_comb)
    shot = staged(assets, rulers.tape(Chance(3), assets.glyphs), tilt_rad=0.5)
    calibration = reader.read(shot.scene.image).calibration
    across = calibration.length(shot.scene.pose.project([(15, 0), (15, -10)]))
    assert across.low <= 10 <= across.high


def test_two_rulers_are_both_reported_and_checked(reader, assets):
    face = rulers.tape(Chance(3), assets.glyphs)
    large, alike, small = (staged(assets, face, scale).scene.image for scale in (14, 13.8, 7.5))
    agreed = reader.read(np.hstack([large, alike]))
    assert (agreed.status, len(agreed.rulers)) == ("ok", 2)
    assert agreed.calibration.px_per_mm == pytest.approx(14, rel=0.02)
    torn = reader.read(np.hstack([large, small]))
    assert (torn.reason, torn.calibration, len(torn.rulers)) == ("cues_disagree", None, 2)


def test_ever_more_blur_ends_in_refusal_not_in_error(reader, tape):
    for sigma_px in (1, 2, 3, 5, 8, 12):
        reading = reader.read(cv2.GaussianBlur(tape.scene.image, (0, 0), sigma_px))
        assert reading.calibration is None or error(reading, tape) < 0.02
    assert reading.calibration is None


@pytest.mark.parametrize("axis_rad", [0.5, 0.8, 1.1, 2.0, 2.4, 2.7])
def test_ticks_that_lean_strongly_still_give_the_scale_across(reader, assets, axis_rad):
    face, tilt_rad = rulers.tape(Chance(3), assets.glyphs), math.radians(44)
    shot = staged(assets, face, 14, focal_px=1500, tilt_rad=tilt_rad, tilt_axis_rad=axis_rad)
    calibration = reader.read(shot.jpeg(shot.focal_35mm)).calibration
    across = calibration.length(shot.scene.pose.project([(15, 0), (15, -10)]))
    assert across.value == pytest.approx(10, rel=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_at_a_steep_tilt_a_size_across_is_right_or_refused(reader, assets, seed):
    face, tilt_rad = rulers.tape(Chance(seed), assets.glyphs), math.radians(48)
    shot = staged(assets, face, 15, seed, focal_px=1300, tilt_rad=tilt_rad, tilt_axis_rad=1.6)
    if calibration := reader.read(shot.jpeg()).calibration:
        along, across = (shot.scene.pose.project([(15, 0), end]) for end in ((25, 0), (15, -10)))
        assert calibration.length(along).value == pytest.approx(10, rel=0.01)
        with suppress(MeasurementError):
            assert calibration.length(across).value == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize("seed", [29, 40])
def test_a_sticker_with_its_numerals_between_the_ticks(reader, assets, seed):
    shot = staged(assets, rulers.sticker(Chance(seed), assets.glyphs))
    assert error(reader.read(shot.scene.image), shot) < 0.01


def test_a_finger_over_the_ticks_tips_is_no_bend(reader, assets):
    shot = staged(assets, face := rulers.tape(Chance(3), assets.glyphs), 18)
    row, image = face.rows[0], shot.scene.image.copy()
    angles = np.linspace(0, math.tau, 60)
    rim_mm = np.c_[14 * np.cos(angles), 9 * np.sin(angles) + 9] + row.points_mm([row.at_mm[-1] - 4])
    cv2.fillPoly(image, [shot.scene.pose.project(rim_mm).astype(np.int32)], (190, 140, 120))
    calibration = reader.read(image).calibration
    assert not calibration.bent
    assert calibration.tilt_deg.high < 12


def test_rules_in_decimal_inches_are_not_read_as_metric(reader, assets):
    shots = [shoot("decimal-inches", index, assets, 7, (1000, 750)) for index in range(24)]
    readings = [(reader.read(shot.scene.image), shot) for shot in shots]
    errors = [error(reading, shot) for reading, shot in readings if reading.calibration]
    assert len(errors) >= 5  # the metric edges of dual rules
    assert max(errors) < 0.03


@pytest.mark.parametrize("tilt_deg", [64, 66, 68, 72])
def test_a_steep_tilt_is_refused(reader, assets, tilt_deg):
    face = rulers.tape(Chance(3), assets.glyphs)
    shot = staged(assets, face, 16, focal_px=1500, tilt_rad=math.radians(tilt_deg))
    assert reader.read(shot.jpeg(shot.focal_35mm)).reason == "too_tilted"


@pytest.mark.parametrize(
    ("px_per_mm", "grey", "reason"),
    [(3, 150, "too_small"), (12, 255, "glare"), (12, 150, "blurred")],
)
def test_marks_with_no_valleys_are_refused_with_their_cause(
    reader, assets, px_per_mm, grey, reason
):
    """The networks see the ruler as it is, and the valleys are sought on an even ground."""
    image = staged(assets, rulers.tape(Chance(3), assets.glyphs), px_per_mm).scene.image
    even = Photo(np.full_like(image, grey))
    with patch.object(sighting, "refine", lambda _, *rest: refine(even, *rest)):
        reading = reader.read(image[220:620, 350:850] if px_per_mm < 5 else image)
    assert reading.reason == reason
    assert reading.message.endswith(reading.reason.advice)


def test_look_alikes_give_no_scale(reader, assets):
    images = [shoot("no-ruler", index, assets, 7, (800, 600)).scene.image for index in range(20)]
    readings = [reader.read(image) for image in images]
    assert not any(reading.calibration for reading in readings)
    assert sum(reading.status == "no_ruler" for reading in readings) >= 19
    assert [reader.has_ruler(image) for image in images] == [bool(r.rulers) for r in readings]


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 1), (40, 40), (3, 70_000)])
def test_odd_sizes_have_no_ruler(reader, shape):
    reading = reader.read(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    assert (reading.status, reading.outline, reading.calibration) == ("no_ruler", None, None)


def test_threads_get_the_same_answer(reader, tape):
    with ThreadPoolExecutor(4) as pool:
        readings = list(pool.map(reader.read, [tape.scene.image] * 8))
    assert len({reading.calibration.plane.maps.tobytes() for reading in readings}) == 1


def test_a_changed_model_is_refused(tmp_path):
    for file in SHIPPED.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes() + b" ")
    with pytest.raises(ModelError, match="hash"):
        Reader(models=tmp_path)
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 15e6


def test_reading_needs_no_torch_and_has_telemetry_off(tape, tmp_path):
    (tmp_path / "a.jpg").write_bytes(tape.jpeg())
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
def watch(event, arguments):
    assert not event.startswith("socket."), event
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(watch)
sys.modules["torch"] = None
import rulermark_benchmarks.accuracy, rulermark_export.dataset
from rulermark import Reader
print(Reader().read("a.jpg").status)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("1\nok\n", "")


def test_the_longest_ticks_are_the_tens_whatever_the_marks_say(reader, assets, monkeypatch):
    image = staged(assets, rulers.tape(Chance(3), assets.glyphs)).scene.image
    (expected,), read_marks = reader.read(image).rulers, sighting.read_marks

    def swapped(*arguments):
        marks = read_marks(*arguments)
        *others, halves, majors = marks.places_px
        fives = halves[np.abs(halves[:, None] - majors).min(axis=1) > marks.track.step_px]
        return replace(marks, places_px=(*others, halves, fives))

    monkeypatch.setattr(sighting, "read_marks", swapped)
    (ruler,) = reader.read(image).rulers
    assert ruler.ticks_mm == pytest.approx(expected.ticks_mm)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_rims_of_sharpened_ticks_are_not_counted(reader, assets, monkeypatch, seed):
    image = staged(assets, rulers.tape(Chance(seed), assets.glyphs), 16).scene.image
    image = cv2.addWeighted(image, 1.8, cv2.GaussianBlur(image, (0, 0), 2), -0.8, -40)
    assert reader.read(image).calibration.px_per_mm == pytest.approx(16, rel=0.01)
    read_marks = sighting.read_marks

    def doubled(*arguments):
        if (marks := read_marks(*arguments)) is None:
            return None
        _, minors, _, majors = marks.places_px
        halved = np.sort(np.r_[minors, (minors[1:] + minors[:-1]) / 2])
        first = np.abs(halved - majors[0]).argmin()
        places_px = halved, halved, halved[first % 5 :: 5], halved[first % 10 :: 10]
        track = replace(marks.track, step_px=marks.track.step_px / 2)
        return replace(marks, track=track, places_px=places_px)

    monkeypatch.setattr(sighting, "read_marks", doubled)
    reading = reader.read(image)
    assert reading.calibration is None
    assert "too faint" in reading.detail
