"""Robust smooth curves through noisy points."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .jit import kernel

_MAX_PIECES = 30
_FAR = 1e6  # in gaps between knots


@kernel
def _solve(matrix: Floats, vector: Floats) -> Floats:
    """Gaussian elimination on a positive definite system; Numba's own solver needs SciPy."""
    size = len(vector)
    for i in range(size):
        for j in range(i + 1, size):
            factor = matrix[j, i] / matrix[i, i]
            if factor != 0:
                for k in range(i, size):
                    matrix[j, k] -= factor * matrix[i, k]
                vector[j] -= factor * vector[i]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            vector[i] -= matrix[i, j] * vector[j]
        vector[i] /= matrix[i, i]
    return vector


@kernel
def _robust(
    design: Floats, values: Floats, weights: Floats, penalty: Floats, floor: float
) -> tuple[Floats, Floats, float]:
    count, size = design.shape
    trust, misses = np.ones(count), np.empty(count)
    solution, sigma = np.zeros(size), floor
    for _ in range(7):
        matrix, vector = penalty.copy(), np.zeros(size)
        for row in range(count):
            for i in range(size):
                term = design[row, i] * weights[row] * trust[row]
                if term != 0:
                    vector[i] += term * values[row]
                    for j in range(size):
                        matrix[i, j] += term * design[row, j]
        for i in range(size):
            matrix[i, i] = matrix[i, i] * (1 + 1e-12) + 1e-30
        solution = _solve(matrix, vector)
        for row in range(count):
            miss = values[row]
            for i in range(size):
                miss -= design[row, i] * solution[i]
            misses[row] = abs(miss) * np.sqrt(weights[row])
        sigma = max(1.48 * np.median(misses) * np.sqrt(count / max(count - size, count / 3)), floor)
        trust = 1 / (1 + (misses / (3 * sigma)) ** 4)
    return solution, trust, sigma


def robust_fit(
    design: Floats, values: Floats, floor: float, weights: ArrayLike = 1.0, penalty: ArrayLike = 0.0
) -> tuple[Floats, Floats, float]:
    """Least squares that discounts outliers.

    Returns the solution, each row's trust from 0 to 1, and the scatter at weight 1, which is at
    least `floor`. `penalty` is added to the normal matrix.
    """
    count, size = design.shape
    design, values = (np.array(a, np.float64, order="C") for a in (design, values))
    spread = np.full(count, weights, np.float64), np.full((size, size), penalty, np.float64)
    return _robust(design, values, *spread, float(floor))


@dataclass(frozen=True, eq=False)
class Curve:
    """A broken line through knots, run on straight past both ends."""

    xs: Floats
    ys: Floats

    def __call__(self, x: ArrayLike) -> Floats:
        return np.asarray(np.interp(np.asarray(x, np.float64), *self._knots))

    @cached_property
    def _knots(self) -> Floats:
        """With one more, far out at each end, since np.interp does not run on."""
        knots = np.empty((2, len(self.xs) + 2))
        knots[0, 1:-1], knots[1, 1:-1] = self.xs, self.ys
        for end, last, inner in ((0, 1, 2), (-1, -2, -3)):
            knots[:, end] = knots[:, last] + _FAR * (knots[:, last] - knots[:, inner])
        return knots

    @cached_property
    def inverse(self) -> "Curve":
        """Of a rising curve."""
        return Curve(self.ys, self.xs)


def smooth_curve(
    x: Floats,
    y: Floats,
    knot_gap: float,
    floor: float,
    stiffness: float = 0.05,
    weights: ArrayLike = 1.0,
) -> tuple[Curve, Floats, float]:
    """A robust curve through points, with each point's trust and the scatter (see `robust_fit`).

    `stiffness` resists a change of curvature, so a parabola is followed all but exactly. With
    `knot_gap` past the points' span, the curve is a straight line.
    """
    low = float(x.min())
    span = max(float(x.max()) - low, 1e-9)
    pieces = max(1, min(round(span / knot_gap), _MAX_PIECES, len(x) - 2))
    places, at_places, roughness = _spline(pieces)
    solution, trust, sigma = robust_fit(
        _basis((x - low) * (pieces / span), pieces), y, floor, weights, stiffness * roughness
    )
    return Curve(low + places * (span / pieces), at_places @ solution), trust, sigma


@kernel
def _basis(places: Floats, pieces: int) -> Floats:
    """Cubic B-splines on even pieces; one piece gets a straight line."""
    basis = np.zeros((len(places), 2 if pieces == 1 else pieces + 3))
    for row, place in enumerate(places):
        if pieces == 1:
            basis[row, 0], basis[row, 1] = 1 - place, place
            continue
        piece = min(int(place), pieces - 1)
        t, s = place - piece, piece + 1 - place
        basis[row, piece], basis[row, piece + 3] = s**3 / 6, t**3 / 6
        basis[row, piece + 1] = 2 / 3 - t * t + t**3 / 2
        basis[row, piece + 2] = 2 / 3 - s * s + s**3 / 2
    return basis


@cache
def _spline(pieces: int) -> tuple[Floats, Floats, Floats]:
    """The places at which a curve is drawn, the basis there, and the penalty on roughness."""
    places = np.linspace(0, pieces, 2 if pieces == 1 else 4 * pieces + 1)
    if pieces == 1:
        return places, _basis(places, pieces), np.zeros((2, 2))
    jerk, bend = (np.diff(np.eye(pieces + 3), order, axis=0) for order in (3, 2))
    return places, _basis(places, pieces), jerk.T @ jerk + 1e-3 * bend.T @ bend
