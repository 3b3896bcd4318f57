"""Finds the ruler in a clinical photograph, reads it, and measures in millimetres."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import DeviceError, InputError, MeasurementError, ModelError
from .reasons import Reason

if TYPE_CHECKING:
    from .batch import measure_all
    from .calibration import Calibration, Measurement, Measures, UnitSource
    from .change import Allowance, Change, compare
    from .flatten import Rectified, rectify
    from .photo import Photo, load_photo
    from .profiles import Profile
    from .reader import Reader
    from .record import Record
    from .region import Region
    from .results import Reading, Ruler, Status
    from .workers import Workers

__all__ = [
    "Allowance",
    "Calibration",
    "Change",
    "DeviceError",
    "InputError",
    "Measurement",
    "MeasurementError",
    "Measures",
    "ModelError",
    "Photo",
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
    "Workers",
    "compare",
    "load_photo",
    "measure_all",
    "rectify",
]

# Loaded on first use, so that `--help` does not wait for Numba and ONNX Runtime.
_HOMES = {
    "batch": ("measure_all",),
    "calibration": ("Calibration", "Measurement", "Measures", "UnitSource"),
    "change": ("Allowance", "Change", "compare"),
    "record": ("Record",),
    "flatten": ("Rectified", "rectify"),
    "photo": ("Photo", "load_photo"),
    "profiles": ("Profile",),
    "reader": ("Reader",),
    "region": ("Region",),
    "results": ("Reading", "Ruler", "Status"),
    "workers": ("Workers",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
