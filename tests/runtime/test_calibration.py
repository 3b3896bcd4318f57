import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from rulermark import Allowance, Calibration, MeasurementError, Region, UnitSource, compare, rectify
from rulermark_geometry.plane import Lens, Ticks, fit_plane

ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)
OVAL_MM = np.c_[20 + 6 * np.cos(ANGLES), -8 + 3 * np.sin(ANGLES)]
SQUARE_MM = np.array([(15, -14), (25, -14), (25, -4), (15, -4)])


@pytest.fixture(scope="module")
def calibration(pose, calibration_at):
    return calibration_at(pose)


def holds(size, true, tolerance=0.01):
    return size.low <= true <= size.high and size.value == pytest.approx(true, rel=tolerance)


def test_lengths_along_across_and_round(pose, calibration):
    assert holds(calibration.length(pose.project([(5, 0), (35, 0)])), 30, 0.001)
    assert holds(calibration.length(pose.project([(20, 0), (20, -10)])), 10)
    assert holds(calibration.length(pose.project(SQUARE_MM)), 30)
    assert calibration.length([(5, 5), (5, 5)]).value == 0


def test_the_measures_of_an_oval(pose, calibration):
    sizes = calibration.measure(pose.project(OVAL_MM))
    assert holds(sizes.area_mm2, math.pi * 18)
    assert holds(sizes.perimeter_mm, 29.065)
    assert holds(sizes.length_mm, 12)
    assert holds(sizes.width_mm, 6)
    assert holds(sizes.length_by_width_mm2, 72)
    ends_px = pose.project([(14, -8), (26, -8)])
    assert np.sort(sizes.length_ends_px, 0) == pytest.approx(np.sort(ends_px, 0), abs=3)


def test_holes_count_out_whichever_way_they_wind(pose, calibration):
    outline, hole = pose.project(SQUARE_MM), pose.project((SQUARE_MM + (20, -9)) / 2)
    assert holds(calibration.area([outline, hole]), 75)
    assert holds(calibration.area([outline[::-1].tolist(), hole.tolist()]), 75)
    assert holds(calibration.total_area([outline, hole, pose.project(SQUARE_MM + (12, 0))]), 200)


def test_a_mask_measures_as_its_polygon(pose, calibration):
    fine = np.zeros((4800, 6400), np.uint8)
    cv2.fillPoly(fine, [np.rint((pose.project(OVAL_MM) + 0.5) * 4 - 0.5).astype(np.int32)], 255)
    mask = cv2.resize(fine, pose.size_px, interpolation=cv2.INTER_AREA) > 140
    for region in (mask, mask.astype(np.uint8) * 255):
        sizes = calibration.measure(region)
        assert sizes.area_mm2.value == pytest.approx(math.pi * 18, rel=0.01)
        assert sizes.perimeter_mm.value == pytest.approx(29.065, rel=0.015)
        assert sizes.length_mm.value == pytest.approx(12, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_mask_keeps_every_pixel(seed):
    mask = np.random.default_rng(seed).random((30, 40)) < 0.6
    assert Region.from_mask(mask).shape.area == mask.sum()


def test_one_pixel_has_measures(calibration):
    mask = np.zeros((1200, 1600), bool)
    mask[600, 700] = True
    assert calibration.measure(mask).area_mm2.value == pytest.approx(1 / 15**2, rel=0.2)


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        ([(0, 0), (90, 90), (90, 0), (0, 90)], "crosses itself"),
        ([(0, 0), (200, 90), (200, 0), (0, 30)], "crosses itself"),
        ([(0, 0), (5, 5), (9, 9)], "empty"),
        ([(0, 0), (5, 5)], "3 or more"),
        ([(0, 0), (5, 5), (9, np.inf)], "finite"),
        ([(0, 0), (5000, 0), (0, 50)], "outside"),
        ([[(0, 0), (9, 0), (0, 9)], [(20, 20), (29, 20), (20, 29)]], "hole"),
        (np.zeros((1200, 1600), bool), "empty"),
        (np.ones((1600, 1200), bool), "EXIF rotation"),
        (np.ones((600, 800), bool), "resized"),
        (np.random.default_rng(0).random((1200, 1600)), "threshold"),
        ([], "polygon"),
        (None, "polygon"),
    ],
)
def test_a_bad_region_names_its_cause(calibration, region, cause):
    with pytest.raises(MeasurementError, match=cause):
        calibration.area(region)


def test_depth_and_distance_widen_the_interval(pose, calibration):
    def width(y_mm, depth_mm=0):
        size = calibration.length(pose.project([(15, y_mm), (25, y_mm)]), depth_mm)
        return size.high - size.low

    assert width(-30) > width(0)
    # The camera is 133 mm away, so 10 mm is 7.5 % each way.
    assert width(0, 10) - width(0) == pytest.approx(1.5, rel=0.15)
    with pytest.raises(MeasurementError, match="depth_mm"):
        width(0, -1)


def test_points_at_the_horizon_are_refused(pose, calibration_at):
    steep = calibration_at(pose, focal_px=900, tilt_rad=1.05, tilt_axis_rad=0, roll_rad=0)
    assert steep.length([(700, 640), (800, 640)]).value > 0
    with pytest.raises(MeasurementError, match="horizon"):
        steep.length([(700, 0), (700, 1199)])


def test_manual_calibration():
    calibration = Calibration.manual([(100, 100), (400, 500)], 50, (800, 600))
    assert calibration.unit_source == "manual"
    assert calibration.px_per_mm == pytest.approx(10)
    along, across = (
        calibration.length(p) for p in ([(100, 100), (400, 500)], [(250, 300), (330, 240)])
    )
    assert along.value == pytest.approx(50)
    assert along.high - along.low < 1
    assert across.value == pytest.approx(10, rel=0.02)
    assert across.low < 9 < 11 < across.high


@pytest.mark.parametrize(("points", "mm"), [([(1, 1), (1, 1)], 5), ([(1, 1), (99, 1)], 0)])
def test_manual_calibration_refuses_nonsense(points, mm):
    with pytest.raises(MeasurementError):
        Calibration.manual(points, mm, (800, 600))


def test_a_rectified_square_is_square(pose, calibration):
    photo = np.zeros((1200, 1600, 3), np.uint8)
    cv2.fillPoly(
        photo, [np.rint(pose.project(SQUARE_MM) * 16).astype(np.int32)], (255,) * 3, shift=4
    )
    flat = rectify(photo, calibration, 20)
    centre, sides, _ = cv2.minAreaRect(cv2.findNonZero((flat.rgb[..., 0] > 127).astype(np.uint8)))
    assert sides == pytest.approx((201.5, 201.5), abs=2)  # fillPoly draws its edge too
    assert centre == pytest.approx(flat.locate(pose.project([(20, -9)]))[0], abs=1)


def test_change_is_judged_against_the_error(pose, calibration):
    def grown(factor):
        return calibration.measure(pose.project((OVAL_MM - (20, -8)) * factor + (20, -8)))

    length, area = compare(grown(1), grown(1.3))
    assert length.difference.value == pytest.approx(3.6, rel=0.01)
    assert area.percent.value == pytest.approx(69, abs=0.5)
    assert length.exceeds_error
    assert area.exceeds_error
    assert not any(change.exceeds_error for change in compare(grown(1), grown(1.05)))
    assert all(change.exceeds_error for change in compare(grown(1.05), grown(1), Allowance(0, 0)))


@pytest.mark.parametrize("bend_per_mm", [-0.012, -0.008, 0.008, 0.012])
def test_past_the_ticks_read_a_bend_gives_a_refusal_or_a_true_interval(
    pose, calibration_at, bend_per_mm
):
    bent = replace(pose, bend_per_mm=bend_per_mm, px_per_mm=8)
    calibration, refused = calibration_at(bent), 0
    assert calibration.bent
    assert holds(calibration.length(bent.project([(2, 0), (38, 0)])), 36)
    for start_mm in range(30, 75, 5):
        try:
            size = calibration.length(bent.project([(start_mm, 0), (start_mm + 10, 0)]))
        except MeasurementError:
            refused += 1
        else:
            assert holds(size, 10, 0.05)
    assert 0 < refused < 8


@pytest.mark.parametrize(("ticks", "radius_mm"), [(4, 25), (4, 35), (5, 35), (6, 35), (6, 60)])
def test_a_sticker_round_a_limb_shows_its_bend_with_few_ticks(ticks, radius_mm):
    values_mm, size_px = np.arange(ticks) * 10.0, (2000, 1500)

    def seen_px(at_mm):
        angles = (np.asarray(at_mm) - values_mm.mean()) / radius_mm
        return np.c_[1000 + 15 * radius_mm * np.sin(angles), np.full(len(angles), 700)]

    row = Ticks(seen_px(values_mm), values_mm, np.tile((0.0, 1.0), (ticks, 1)), np.ones(ticks))
    calibration = Calibration(fit_plane(row, Lens(size_px, 3000)), UnitSource.LEGEND, size_px)
    assert calibration.bent
    for start_mm in np.arange(0, values_mm[-1] + 1, 5):
        try:
            size = calibration.length(seen_px([start_mm, start_mm + 10]))
        except MeasurementError:
            assert start_mm + 10 > values_mm[-1]
        else:
            assert holds(size, 10, 0.05)
