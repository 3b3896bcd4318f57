"""Finds the ruler in a clinical photograph, reads it, and measures in millimetres."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError, MeasurementError, ModelError
from .reasons import Reason

if TYPE_CHECKING:
    from .calibration import Calibration, Measurement, Measures, UnitSource
    from .change import Allowance, Change, compare
    from .flatten import Rectified, rectify
    from .profiles import Profile
    from .reader import Reader
    from .record import Record
    from .region import Region
    from .results import Reading, Ruler, Status

__all__ = [
    "Allowance",
    "Calibration",
    "Change",
    "InputError",
    "Measurement",
    "MeasurementError",
    "Measures",
    "ModelError",
    "Profile",
    "Reader",
    "Reading",
    "Reason",
    "Record",
    "Rectified",
    "Region",
    "Ruler",
    "Status",
    "UnitSource",
    "compare",
    "rectify",
]

# Loaded on first use, so that `--help` does not wait for Numba and ONNX Runtime.
_HOMES = {
    "calibration": ("Calibration", "Measurement", "Measures", "UnitSource"),
    "change": ("Allowance", "Change", "compare"),
    "record": ("Record",),
    "flatten": ("Rectified", "rectify"),
    "profiles": ("Profile",),
    "reader": ("Reader",),
    "region": ("Region",),
    "results": ("Reading", "Ruler", "Status"),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
