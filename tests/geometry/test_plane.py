import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from rulermark_geometry.diameters import diameters
from rulermark_geometry.plane import Lens, fit_plane

SQUARE_MM = np.array([(15, -14), (25, -14), (25, -4), (15, -4)])


def areas(plane, pose):
    return shapely.area(shapely.polygons(plane.to_mm(pose.project(SQUARE_MM))))


@pytest.mark.parametrize("focal_factor", [1, None, 3])
def test_areas_are_close_and_intervals_hold(pose, ticks_at, focal_factor):
    rng, errors, held = np.random.default_rng(0), [], []
    for _ in range(60):
        tilted = replace(
            pose,
            focal_px=rng.uniform(1200, 4600),
            roll_rad=rng.uniform(0, 7),
            tilt_rad=rng.uniform(0, 0.7),
            tilt_axis_rad=rng.uniform(0, 7),
            mirrored=rng.random() < 0.3,
        )
        lens = Lens(pose.size_px, focal_factor and focal_factor * tilted.focal_px)
        best, *draws = areas(fit_plane(ticks_at(tilted, rng, 0.1), lens), tilted)
        errors.append(abs(best / 100 - 1))
        held.append(np.quantile(draws, 0.025) <= 100 <= np.quantile(draws, 0.975))
    assert np.median(errors) < (0.005 if focal_factor == 1 else 0.015)
    assert np.mean(held) >= 0.88


def test_tilt_is_reported(pose, ticks_at):
    value, low, high = fit_plane(ticks_at(pose), Lens(pose.size_px, pose.focal_px)).tilt_deg
    assert low <= 25 <= high
    assert value == pytest.approx(25, abs=1)


def test_unknown_tilt_stays_near_the_plain_model_with_a_wide_interval(pose, ticks_at):
    flat = replace(pose, tilt_rad=0)
    ticks = replace(ticks_at(flat), direction_weights=np.zeros(41))
    best, *draws = areas(fit_plane(ticks, Lens(pose.size_px)), flat)
    assert best == pytest.approx(100, rel=0.1)
    assert np.quantile(draws, 0.975) > 125


def test_a_known_width_settles_a_tilt_about_the_row(pose, ticks_at):
    tilted = replace(pose, tilt_rad=math.radians(35), tilt_axis_rad=0, focal_px=4500)
    ticks, lens = ticks_at(tilted), Lens(pose.size_px)
    width = np.array([*tilted.project([(20, 0), (20, 12)]).ravel(), 12, 0.005])
    without, known = (areas(fit_plane(ticks, lens, spans), tilted) for spans in ([], [width]))
    assert known[0] == pytest.approx(100, rel=0.015)
    assert np.std(known) < np.std(without) / 3


def test_a_bent_row_is_followed(pose, ticks_at):
    bent = replace(pose, bend_per_mm=1 / 40)
    plane = fit_plane(ticks_at(bent), Lens(pose.size_px, pose.focal_px))
    assert plane.bent
    assert not fit_plane(ticks_at(pose), Lens(pose.size_px)).bent
    for start_mm in (0, 15, 30):
        ends_mm = plane.to_mm(bent.project([(start_mm, 0), (start_mm + 10, 0)]))[0]
        assert math.dist(*ends_mm) == pytest.approx(10, rel=0.02)


def test_pixels_come_back(pose, ticks_at):
    plane = fit_plane(ticks_at(replace(pose, bend_per_mm=0.02)), Lens(pose.size_px))
    points_px = np.random.default_rng(0).uniform(400, 1000, (20, 2))
    assert plane.to_px(plane.to_mm(points_px)[0]) == pytest.approx(points_px)


@pytest.mark.parametrize("seed", range(20))
def test_diameters_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 25))
    ring = np.c_[2 * np.cos(angles), np.sin(angles)] * rng.uniform(0.4, 1, (25, 1))
    longest, width = diameters([ring])
    assert math.dist(*longest) == pytest.approx(pdist(ring).max())
    along = (longest[1] - longest[0]) / math.dist(*longest)
    assert along @ (width[1] - width[0]) == pytest.approx(0, abs=1e-9)
    normal = np.array([-along[1], along[0]]) * 9
    cuts = shapely.linestrings([(at - normal, at + normal) for at in np.linspace(*longest, 2000)])
    x0, y0, x1, y1 = shapely.bounds(shapely.intersection(cuts, shapely.LinearRing(ring))).T
    assert math.dist(*width) == pytest.approx(np.nanmax(np.hypot(x1 - x0, y1 - y0)), rel=0.02)


def test_a_scaled_plane_is_the_plane_of_scaled_ticks(pose, ticks_at):
    ticks, lens = ticks_at(replace(pose, bend_per_mm=0.01)), Lens(pose.size_px, pose.focal_px)
    scaled, fitted = fit_plane(ticks, lens).scaled(0.1), fit_plane(ticks.scaled(0.1), lens)
    points_px = pose.project(SQUARE_MM)
    assert scaled.to_mm(points_px) == pytest.approx(fitted.to_mm(points_px), abs=1e-4)
    assert (scaled.px_per_mm, scaled.nearest_mm) == pytest.approx(
        (fitted.px_per_mm, fitted.nearest_mm)
    )
