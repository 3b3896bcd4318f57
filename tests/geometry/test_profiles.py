from itertools import pairwise

import cv2
import numpy as np
import pytest
from scipy.signal import find_peaks

from rulermark_geometry import count_ticks, find_valleys, measuring_side
from rulermark_geometry.arrays import quantile
from rulermark_geometry.curves import Curve, smooth_curve
from rulermark_geometry.sampling import sample_strip
from rulermark_geometry.tracing import trace_ticks
from rulermark_geometry.valleys import tick_valleys


@pytest.mark.parametrize("seed", range(20))
def test_valleys_match_scipy(seed):
    profile = np.random.default_rng(seed).integers(0, 12, 300) * 10.0  # with flats and ties
    peaks, found = find_peaks(-profile, prominence=30, width=0)
    new = [True] + [profile[a:b].max() >= profile[a] + 30 for a, b in pairwise(peaks)]
    places, depths = find_valleys(profile)
    assert depths == pytest.approx(found["prominences"][new])
    assert places == pytest.approx((found["left_ips"] + found["right_ips"])[new] / 2)
    assert len(peaks) > 30


@pytest.mark.parametrize("seed", range(20))
def test_valleys_within_a_reach_and_between_gaps_match_scipy(seed):
    rng = np.random.default_rng(seed)
    parts, reach = [rng.normal(0, 30, rng.integers(1, 90)) for _ in range(5)], seed // 2 + 1
    true = [find_peaks(-part, prominence=20, wlen=2 * reach + 1)[1] for part in parts]
    _, depths = find_valleys(np.concatenate([[*part, np.nan] for part in parts]), 20, reach)
    assert depths == pytest.approx(np.concatenate([found["prominences"] for found in true]))


@pytest.mark.parametrize("min_depth", [0, -1, np.nan, 1e-300, 30, np.inf])
def test_any_numbers_give_valleys_inside_the_profile(min_depth):
    rng = np.random.default_rng(0)
    for _ in range(300):
        profile = rng.choice([0, 1, 50, 1e30, -1e30, 1e308, np.inf, -np.inf, np.nan], 12)
        places, _ = find_valleys(profile, min_depth, rng.choice([None, 0, 2]))
        assert not ((places < 0) | (places > 11)).any()


@pytest.mark.parametrize("profile", [[], [1], [1, 0], [5, 5, 5], [np.nan] * 4, [90, np.nan, 0, 90]])
def test_profiles_without_a_valley(profile):
    assert len(find_valleys(profile)[0]) == 0


@pytest.mark.parametrize("light_ticks", [False, True])
def test_ticks_are_found_to_a_tenth_of_a_sample_under_uneven_light(light_ticks):
    x, true = np.arange(500.0), 11.3 + 9.37 * np.arange(50)
    ink = np.exp(-0.5 * ((x[:, None] - true) / 1.2) ** 2).sum(axis=1)
    profile = np.linspace(20, 240, 500) * (0.3 + 0.6 * ink if light_ticks else 1 - 0.6 * ink)
    assert tick_valleys(profile, 9.4, light_ticks)[0] == pytest.approx(true, abs=0.1)


@pytest.mark.parametrize("seed", range(30))
def test_counting_bears_gaps_strays_and_perspective(seed):
    rng = np.random.default_rng(seed)
    counts = np.delete(np.arange(80), rng.choice(np.arange(2, 78, 3), 12, replace=False))

    def place(count):
        return 12 * count / (1 + 0.003 * count)

    strays = place(rng.choice(78, 8, replace=False) + rng.uniform(0.35, 0.65, 8))
    places = np.concatenate([place(counts) + rng.normal(0, 0.15, len(counts)), strays])
    order = np.argsort(places)
    expected = np.concatenate([counts, np.full(8, np.nan)])[order]
    np.testing.assert_array_equal(count_ticks(places[order]), expected)


@pytest.mark.parametrize("memory", [1, 3, 5])
def test_misplaced_marks_never_shift_the_count(memory):
    rng = np.random.default_rng(0)
    for _ in range(300):
        places = 10 * np.arange(40) + rng.normal(0, 0.15, 40)
        places[rng.integers(3, 37, 2)] += rng.uniform(-1.8, 1.8, 2)
        offsets = count_ticks(places, 8, memory) - np.arange(40)
        assert np.nanmin(offsets) == np.nanmax(offsets)


def test_a_curve_passes_by_outliers():
    x = np.linspace(0, 100, 101)
    y = 0.002 * x**2 + x
    curve, trust, _ = smooth_curve(x, y + 30 * (x % 17 == 5), 10, 0.01)
    assert curve(x) == pytest.approx(y, abs=0.06)
    assert np.array_equal(trust < 0.5, x % 17 == 5)
    assert curve.inverse(curve([-20, 50, 130])) == pytest.approx([-20, 50, 130])


@pytest.mark.parametrize("degrees", range(0, 360, 40))
def test_measuring_side_is_the_one_with_ticks(degrees):
    grey = np.full((500, 500), 230, np.uint8)
    for x in range(105, 400, 10):
        grey[200:225, x : x + 3] = 20
    turn = cv2.getRotationMatrix2D((250, 250), degrees, 1)
    quad = cv2.transform(np.array([[(100.0, 200), (400, 200), (400, 300), (100, 300)]]), turn)[0]
    side, _ = measuring_side(
        cv2.warpAffine(grey, turn, (500, 500)), np.roll(quad, degrees // 40, 0)
    )
    assert sorted(side.tolist()) == sorted(quad[:2].tolist())


def test_a_strip_matches_opencv_and_is_nan_outside():
    image = np.random.default_rng(0).integers(0, 256, (60, 80), np.uint8)
    along, across = np.array([0.8, 0.6]), np.array([-0.6, 0.8])
    centres = (20, 10) + np.arange(100)[:, None] * along
    strip = sample_strip(image, centres, along, across, 5)
    grey = image.astype(np.float32)
    grid = (centres + np.arange(-2, 3)[:, None, None] * across).astype(np.float32)
    assert strip[:, :60] == pytest.approx(
        cv2.remap(grey, grid, None, cv2.INTER_LINEAR)[:, :60], abs=6
    )
    assert np.isnan(strip[:, 90:]).all()


def test_tracing_finds_ends_and_lean():
    y, x = np.mgrid[:36, :60]
    ticks = [(15, 15.5, 0.0), (30, 25.5, 0.08), (45, 15.5, -0.05)]
    strip = np.full((36, 60), 200.0)
    for column, tip, slope in ticks:
        strip -= 150 * np.exp(-0.5 * (x - column - slope * (y - 10)) ** 2) * (y > 4.5) * (y < tip)
    traces = trace_ticks(strip, np.array([15, 30, 45]), 10, 4)
    assert traces.roots == pytest.approx([4.5] * 3, abs=0.2)
    assert traces.tips == pytest.approx([tip for _, tip, _ in ticks], abs=0.2)
    assert traces.slopes == pytest.approx([slope for *_, slope in ticks], abs=0.01)


def test_only_a_grey_image_is_sampled():
    with pytest.raises(ValueError, match="uint8 image"):
        sample_strip(np.zeros((9, 9, 3), np.uint8), np.ones((1, 2)), np.ones(2), np.ones(2), 1)


@pytest.mark.parametrize("seed", range(30))
def test_a_strip_of_a_ramp_is_the_ramp_at_any_step(seed):
    """Also the bounds check's case: the strip runs out of the image on every side."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((90, 120))
    along, across = rng.normal(0, rng.choice([0.5, 2, 5]), (2, 2))
    centres = np.vstack([rng.uniform(-30, 150, (200, 2)), [np.nan, 5], [1e300, 5]])
    strip = sample_strip((x + y).astype(np.uint8), centres, along, across, 9)[:, :200]
    places = centres[:200] + np.arange(-4, 5)[:, None, None] * across
    reach = (np.abs(along) + np.abs(across)) / 2 + 0.01
    inside = ((places > reach) & (places < (119, 89) - reach)).all(axis=2)
    assert strip[inside] == pytest.approx(places.sum(axis=2)[inside], abs=1)
    assert np.isnan(strip[((places < 0) | (places > (119, 89))).any(axis=2)]).all()


@pytest.mark.parametrize("count", [1, 2, 7, 200])
def test_quantiles_match_numpy(count):
    values = np.random.default_rng(count).normal(size=count)
    shares = [0, 0.025, 0.5, 0.9, 1]
    assert [quantile(values, s) for s in shares] == pytest.approx(np.quantile(values, shares))


def test_a_curve_runs_on_straight():
    curve = Curve(np.array([0.0, 1, 3]), np.array([5.0, 7, 8]))
    assert curve([-1000, 0.5, 1003]) == pytest.approx([-1995, 6, 508], abs=1e-6)
    assert curve.inverse([-1995, 508]) == pytest.approx([-1000, 1003], abs=1e-6)
