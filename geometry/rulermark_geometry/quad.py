"""The convex hull of points, and the least quadrilateral whose sides lie on its edges."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, as_points
from .jit import kernel

MAX_HULL_EDGES = 1500


@kernel
def _monotone_chain(points: Floats, flat: float) -> Floats:
    hull = np.empty((2 * len(points), 2))
    count = 0
    for half in (points[::1], points[::-1]):
        start = count
        for x, y in half:
            while count - start >= 2:
                ax, ay = hull[count - 2]
                if (hull[count - 1, 0] - ax) * (y - ay) - (hull[count - 1, 1] - ay) * (
                    x - ax
                ) > flat:
                    break
                count -= 1
            hull[count, 0], hull[count, 1] = x, y
            count += 1
        count -= 1
    return hull[:count]


def convex_hull(points: ArrayLike) -> Floats:
    """The corners of the hull of (N, 2) points, clockwise on a screen. A line gives its ends."""
    array = as_points(points)
    ordered = array[np.lexsort(array.T[::-1])]
    flat = 1e-13 * float(np.ptp(array, axis=0).max()) ** 2
    return _monotone_chain(ordered, flat) if len(array) > 1 else array


@kernel
def _meet(hull: Floats, edges: Floats, i: int, j: int) -> tuple[float, float]:
    """Where edge i, run on, meets edge j. Infinite when they turn by half a circle or more."""
    turn = edges[i, 0] * edges[j, 1] - edges[i, 1] * edges[j, 0]
    if turn <= 1e-14:
        return np.inf, np.inf
    reach = (hull[j, 0] - hull[i, 0]) * edges[j, 1] - (hull[j, 1] - hull[i, 1]) * edges[j, 0]
    return hull[i, 0] + edges[i, 0] * reach / turn, hull[i, 1] + edges[i, 1] * reach / turn


@kernel
def _least_quad(hull: Floats, edges: Floats) -> Floats:
    # The shoelace sum splits into one term for each pair of neighbouring sides, so the best two
    # sides between any opposite pair are found apart: cubic time, not quartic.
    count = len(hull)
    cost = np.full((count, count), np.inf)
    for i in range(count):
        for j in range(count):
            x, y = _meet(hull, edges, i, j)
            if np.isfinite(x):
                cost[i, j] = (hull[i, 0] - hull[j, 0]) * y - (hull[i, 1] - hull[j, 1]) * x
    into = cost.T.copy()
    least, sides = np.inf, (0, 1, 2, 3)
    for i in range(count - 3):
        for k in range(i + 2, count - 1):
            first, second, j, m = np.inf, np.inf, 0, 0
            for between in range(i + 1, k):
                if cost[i, between] + into[k, between] < first:
                    first, j = cost[i, between] + into[k, between], between
            for between in range(k + 1, count):
                if cost[k, between] + into[i, between] < second:
                    second, m = cost[k, between] + into[i, between], between
            if first + second < least:
                least, sides = first + second, (i, j, k, m)
    quad = np.empty((4, 2))
    for corner in range(4):
        quad[corner, 0], quad[corner, 1] = _meet(hull, edges, sides[corner - 1], sides[corner])
    return quad


def min_bounding_quad(points: ArrayLike) -> Floats:
    """The (4, 2) corners, in order, of the least quadrilateral on four edges of the points' hull.

    A triangle comes back with its last corner twice. Raises ValueError when the points lie on
    one line, or when their hull has more than MAX_HULL_EDGES edges.

    >>> min_bounding_quad([(0, 0), (4, 0), (4, 2), (0, 2), (1, 1)]).tolist()
    [[0.0, 0.0], [4.0, 0.0], [4.0, 2.0], [0.0, 2.0]]
    """
    hull = convex_hull(points)
    if len(hull) < 3:
        raise ValueError("the points lie on one line, so they bound no quadrilateral")
    if len(hull) > MAX_HULL_EDGES:
        raise ValueError(f"the hull has {len(hull)} edges; the limit is {MAX_HULL_EDGES}")
    if len(hull) <= 4:
        return hull[[0, 1, 2, -1]]
    edges = np.roll(hull, -1, axis=0) - hull
    edges /= np.linalg.norm(edges, axis=1, keepdims=True)
    return np.asarray(_least_quad(hull - hull[0], edges) + hull[0], np.float64)
