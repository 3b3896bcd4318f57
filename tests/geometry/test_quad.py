from itertools import combinations

import numpy as np
import pytest
import shapely
from scipy.spatial import ConvexHull

from rulermark_geometry import convex_hull, min_bounding_quad


def exhaustive_area(points):
    """The paper's search: every four edges of the hull that close round it."""
    lines = ConvexHull(points).equations
    angles = np.arctan2(lines[:, 1], lines[:, 0])
    lines, angles = lines[np.argsort(angles)], np.sort(angles)
    best = np.inf
    for picks in map(list, combinations(range(len(lines)), 4)):
        if np.diff(angles[picks], append=angles[picks[0]] + 2 * np.pi).max() < np.pi - 1e-9:
            corners = np.cross(lines[picks], np.roll(lines[picks], 1, axis=0))
            best = min(best, shapely.Polygon(corners[:, :2] / corners[:, 2:]).area)
    return best


@pytest.mark.parametrize("seed", range(30))
def test_same_area_as_the_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, rng.integers(5, 15))
    points = np.c_[np.cos(angles), np.sin(angles)] @ rng.normal(0, 100, (2, 2)) + 5000
    if seed % 3 == 0:  # whole pixels give parallel edges and points in line
        points = np.vstack([points, -points + 10000]).round()[:14]
    quad = shapely.Polygon(min_bounding_quad(points))
    assert quad.is_valid
    assert quad.area == pytest.approx(exhaustive_area(points), rel=1e-7)
    assert quad.buffer(1e-6).contains(shapely.MultiPoint(points))


@pytest.mark.parametrize("seed", range(10))
def test_hull_matches_qhull(seed):
    points = np.random.default_rng(seed).integers(0, 30, (200, 2))
    assert set(map(tuple, convex_hull(points))) == set(
        map(tuple, points[ConvexHull(points).vertices])
    )


def test_a_triangle_repeats_a_corner():
    quad = min_bounding_quad([(0, 0), (4, 0), (4, 0), (2, 0), (0, 3), (1, 1)])
    assert quad.tolist() == [[0, 0], [4, 0], [0, 3], [0, 3]]


@pytest.mark.parametrize(
    "points", [[(1, 1)], [(1, 1)] * 5, [(0, 0), (0.1, 0.3), (0.2, 0.6), (1, 3)]]
)
def test_a_line_or_a_point_is_an_error(points):
    with pytest.raises(ValueError, match="one line"):
        min_bounding_quad(points)


@pytest.mark.parametrize("points", [[], [1, 2, 3], np.zeros((4, 3)), [(0, 0), (1, 0), (0, np.nan)]])
def test_bad_points_are_an_error(points):
    with pytest.raises(ValueError, match="points"):
        min_bounding_quad(points)


def test_takes_read_only_and_strided_arrays():
    points = np.random.default_rng(0).normal(size=(60, 4))
    points.flags.writeable = False
    assert np.array_equal(
        min_bounding_quad(points[:, ::2]), min_bounding_quad(points[:, ::2].tolist())
    )


def test_too_many_edges_are_refused():
    angles = np.linspace(0, 6.28, 5000)
    with pytest.raises(ValueError, match="limit"):
        min_bounding_quad(np.c_[np.cos(angles), np.sin(angles)])
