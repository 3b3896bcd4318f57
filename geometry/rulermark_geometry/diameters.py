"""A shape's longest diameter, and its greatest width at right angles to that."""

import numpy as np

from .arrays import Floats
from .jit import kernel
from .quad import convex_hull


@kernel
def _farthest(hull: Floats) -> Floats:
    """By rotating callipers."""
    count, far, most, pair = len(hull), 1, -1.0, (0, 0)
    for near in range(count):
        ex, ey = hull[(near + 1) % count] - hull[near]
        for _ in range(count):
            for end in (near, (near + 1) % count):
                square = (hull[far, 0] - hull[end, 0]) ** 2 + (hull[far, 1] - hull[end, 1]) ** 2
                if square > most:
                    most, pair = square, (end, far)
            dx, dy = hull[(far + 1) % count] - hull[far]
            if ex * dy - ey * dx <= 0:
                break
            far = (far + 1) % count
    return np.stack((hull[pair[0]], hull[pair[1]]))


@kernel
def _widest(edges: Floats, xs: Floats) -> Floats:
    """The longest upright chord between outermost crossings. It is at a corner, so at some xs."""
    lows, highs = np.full(len(xs), np.inf), np.full(len(xs), -np.inf)
    for x0, y0, x1, y1 in edges:
        for i in range(np.searchsorted(xs, min(x0, x1)), np.searchsorted(xs, max(x0, x1), "right")):
            y = y0 if x0 == x1 else y0 + (y1 - y0) * (xs[i] - x0) / (x1 - x0)
            lows[i], highs[i] = min(lows[i], y), max(highs[i], y)
    best = np.argmax(highs - lows)
    return np.array([[xs[best], lows[best]], [xs[best], highs[best]]])


def diameters(rings: list[Floats]) -> tuple[Floats, Floats]:
    """The (2, 2) ends of the longest diameter of closed rings, and of the width across it."""
    longest = _farthest(convex_hull(np.vstack(rings)))
    along = (longest[1] - longest[0]) / np.linalg.norm(longest[1] - longest[0])
    axes = np.array([along, (-along[1], along[0])])
    turned = [ring @ axes.T for ring in rings]
    edges = np.vstack([np.hstack([ring, np.roll(ring, -1, axis=0)]) for ring in turned])
    return longest, _widest(edges, np.unique(edges[:, 0])) @ axes
