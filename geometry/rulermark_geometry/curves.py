"""Robust smooth curves through noisy points."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .jit import kernel

_MAX_PIECES = 30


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
            misses[row] = abs(values[row] - np.sum(design[row] * solution)) * np.sqrt(weights[row])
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
    arrays = (
        design,
        values,
        np.broadcast_to(weights, count),
        np.broadcast_to(penalty, (size, size)),
    )
    design, values, weights, penalty = (np.array(a, np.float64, order="C") for a in arrays)
    return _robust(design, values, weights, penalty, float(floor))


@dataclass(frozen=True, eq=False)
class Curve:
    """A broken line through knots, run on straight past both ends."""

    xs: Floats
    ys: Floats

    def __call__(self, x: ArrayLike) -> Floats:
        xs, ys = self.xs, self.ys
        before = np.minimum(np.subtract(x, xs[0]), 0) * (ys[1] - ys[0]) / (xs[1] - xs[0])
        after = np.maximum(np.subtract(x, xs[-1]), 0) * (ys[-1] - ys[-2]) / (xs[-1] - xs[-2])
        return np.asarray(np.interp(np.asarray(x, np.float64), xs, ys) + before + after, np.float64)

    @property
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
    low, span = float(x.min()), max(float(np.ptp(x)), 1e-9)
    pieces = max(1, min(round(span / knot_gap), _MAX_PIECES, len(x) - 2))
    places = np.linspace(0, pieces, 2 if pieces == 1 else 4 * pieces + 1)
    penalty = stiffness * _roughness(pieces)
    solution, trust, sigma = robust_fit(
        _basis((x - low) * (pieces / span), pieces), y, floor, weights, penalty
    )
    return Curve(low + places * (span / pieces), _basis(places, pieces) @ solution), trust, sigma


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
def _roughness(pieces: int) -> Floats:
    if pieces == 1:
        return np.zeros((2, 2))
    jerk, bend = (np.diff(np.eye(pieces + 3), order, axis=0) for order in (3, 2))
    return np.asarray(jerk.T @ jerk + 1e-3 * bend.T @ bend)
