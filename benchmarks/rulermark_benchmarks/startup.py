"""A new process's time to its first answer and its peak memory, with Numba's cache built."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from rulermark_export.tables import Table

from .timing import in_turns

_BARE = """
import os
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime, numba, cv2
@numba.njit(cache=True)
def twice(x):
    return 2 * x
twice(1.0)
"""
_FIRST_READ = """
import sys
from rulermark import Reader
reader = Reader(threads=int(sys.argv[2]) or None, device=sys.argv[3])
reader.read(sys.argv[1])
"""
# VmHWM, since a child's ru_maxrss starts from its parent's.
_PEAK = """
import pathlib, psutil, re
for _ in range(3):
    reader.read(sys.argv[1])
status = pathlib.Path("/proc/self/status")
if status.exists():
    print(int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) * 1024)
else:
    print(getattr(psutil.Process().memory_info(), "peak_wset", ""))
"""


def _python(*arguments: object) -> bytes:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def startup_table(
    photos: dict[str, bytes], repeats: int, threads: int | None, device: str
) -> Table:
    """Beside importing ONNX Runtime, Numba and OpenCV, and one trivial cached Numba call."""
    rows: Table = []
    with tempfile.TemporaryDirectory() as folder:
        (bare := Path(folder, "bare.py")).write_text(_BARE)
        path = Path(folder, "photo.jpg")
        for name, data in photos.items():
            path.write_bytes(data)
            works = (
                partial(_python, bare),
                partial(_python, "-c", _FIRST_READ, path, threads or 0, device),
                partial(_python, "-m", "rulermark", "measure", path, "--device", device),
            )
            bare_ms, api_ms, command_ms = np.median(in_turns(repeats, *works), axis=1).tolist()
            peak_bytes = _python("-c", _FIRST_READ + _PEAK, path, threads or 0, device).strip()
            rows.append(
                {
                    "photo": name,
                    "bare ms": round(bare_ms),
                    "API ms": round(api_ms),
                    "ratio": round(api_ms / bare_ms, 2),
                    "command ms": round(command_ms),
                    "its ratio": round(command_ms / bare_ms, 2),
                    "peak MB": round(int(peak_bytes) / 1e6) if peak_bytes else None,
                }
            )
    return rows
