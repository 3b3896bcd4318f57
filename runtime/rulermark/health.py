"""Checks of an installation. Each imports what it needs, so that it can report a broken library."""

import platform
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata
from pathlib import Path

_LIBRARIES = {
    "numpy": "pip install --force-reinstall numpy",
    "numba": "pip install --upgrade numba: each release takes only certain versions of NumPy",
    "cv2": "pip install --force-reinstall opencv-python-headless",
    "onnxruntime": "on Windows, install the latest Microsoft Visual C++ Redistributable; "
    "else pip install --force-reinstall onnxruntime",
}
_ONE_FOLDER = {
    "ONNX Runtime": r"onnxruntime(-(?!extensions|genai).*)?",
    "OpenCV": r"opencv-.*python.*",
}
_PHOTO = Path(__file__).with_name("selftest.jpg")
# A rectangle of 20 mm by 10 mm beside its tape, from the renderer's camera.
_CORNERS_PX = ((387.82, 200.6), (263.26, 342.47), (334.26, 404.71), (458.71, 262.83))
_AREA_MM2 = 200


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str
    remedy: str | None = None


class _Failed(Exception):
    pass


def _version(module: str) -> str:
    if module == "onnxruntime":
        import_module(".sessions", __package__)  # which turns its telemetry off first
    return str(import_module(module).__version__)


def _one_package(pattern: str) -> str:
    names = {re.sub(r"[_.]", "-", item.name or "").lower() for item in metadata.distributions()}
    found = sorted(name for name in names if re.fullmatch(pattern, name))
    if len(found) > 1:
        raise _Failed(f"{' and '.join(found)} overwrite each other's files")
    return found[0] if found else "not from a wheel"


def _providers(device: str) -> str:
    from .networks import Networks
    from .sessions import local_providers

    return f"{Networks(device=device).provider} runs; installed: {', '.join(local_providers())}"


def _models(folder: Path | None) -> str:
    from .networks import Networks

    entries = Networks(folder).entries.values()
    return ", ".join(f"{entry.arch} {entry.sha256[:8]}" for entry in entries)


def _cache() -> str:
    from rulermark_geometry.jit import cache_folder

    if (folder := cache_folder()) is None:
        raise _Failed("no folder is writable, so every start compiles for some 15 s")
    return str(folder)


def _self_test(models: Path | None, device: str) -> str:
    from rulermark_geometry import measuring_side

    from .photo import load_photo
    from .reader import Reader

    photo = load_photo(_PHOTO)
    reading = Reader(models=models, device=device).read(photo)
    measuring_side(photo.rgb[..., 1], _CORNERS_PX)  # few photos need it, but it is compiled too
    if reading.calibration is None:
        raise _Failed(f"the test photo was not read. {reading.message}")
    area_mm2 = reading.calibration.measure(_CORNERS_PX).area_mm2.value
    detail = f"{_AREA_MM2} mm2 measured as {area_mm2:.1f}"
    if not abs(area_mm2 / _AREA_MM2 - 1) < 0.02:
        raise _Failed(detail)
    return detail


def examine(models: Path | None = None, device: str = "auto") -> Iterator[Finding]:
    """The self-test comes last, and builds Numba's cache."""
    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    yield Finding("rulermark", True, f"{metadata.version('rulermark')} on {system}")
    checks: list[tuple[str, Callable[[], str], str]] = [
        *((name, partial(_version, name), remedy) for name, remedy in _LIBRARIES.items()),
        *(
            (f"{name} package", partial(_one_package, pattern), "uninstall all, then install one")
            for name, pattern in _ONE_FOLDER.items()
        ),
        ("device", partial(_providers, device), "use --device cpu, or see docs/deployment.md"),
        ("models", partial(_models, models), "copy or export the models again, or reinstall"),
        ("Numba cache", _cache, "set NUMBA_CACHE_DIR to a folder that only this user can write"),
        ("self-test", partial(_self_test, models, device), "do not measure: mend the faults above"),
    ]
    for name, check, remedy in checks:
        try:
            yield Finding(name, True, check())
        except Exception as error:  # a broken library may raise anything
            yield Finding(name, False, str(error) or repr(error), remedy)
