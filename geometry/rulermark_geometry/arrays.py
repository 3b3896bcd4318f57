"""The array types of this package, and small helpers for them."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Picture = NDArray[np.float32]


def as_points(points: ArrayLike, at_least: int = 1) -> Floats:
    """A fresh (N, 2) float array. Raises ValueError for another shape or a value not finite."""
    array = np.array(points, np.float64, order="C")
    if array.ndim != 2 or array.shape[1] != 2 or len(array) < at_least:
        raise ValueError(f"need {at_least} or more (x, y) points, got shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError("points must be finite")
    return array


def quantile(values: NDArray[np.floating], share: float = 0.5) -> float:
    """As NumPy's, for one or more numbers in a row, at a twentieth of its cost on so few."""
    ordered, place = np.sort(values), share * (len(values) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return float(low + (high - low) * (place % 1))
