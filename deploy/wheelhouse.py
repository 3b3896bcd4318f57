"""Makes a folder of wheels that installs rulermark on a PC with no network."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = "dicom,tiff,web"  # not heic, whose wheels are under the GPL
# uv's name for each platform, and the wheel tags that run there.
_PLATFORMS = {
    "windows": ("x86_64-pc-windows-msvc", ["win_amd64"]),
    "linux": (
        "x86_64-manylinux_2_28",
        ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(5, 29))],
    ),
}


def _run(*command: object) -> None:
    if subprocess.call([sys.executable, "-m", *map(str, command)]):
        sys.exit(f"{command[0]} failed, so the wheelhouse is not whole.")


def make_wheelhouse(folder: Path, platform: str, python: str) -> None:
    target, tags = _PLATFORMS[platform]
    with tempfile.TemporaryDirectory() as scratch:
        pins = Path(scratch, "pins.txt")
        # pip would resolve for the machine that it runs on, and miss what only Windows needs.
        _run(
            *("uv", "pip", "compile", ROOT / "pyproject.toml", "--quiet", "--output-file", pins),
            *(f"--extra={extra}" for extra in EXTRAS.split(",")),
            *("--python-platform", target, "--python-version", python, "--only-binary", ":all:"),
        )
        _run(
            *("pip", "download", "--quiet", "--no-deps", "--requirement", pins, "--dest", folder),
            *(f"--platform={tag}" for tag in tags),
            *("--python-version", python, "--only-binary", ":all:"),
        )
    _run("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    (folder / "INSTALL.txt").write_text(
        f"With Python {python} on {platform}, in this folder:\n\n"
        f'python -m pip install --no-index --find-links . "rulermark[{EXTRAS}]"\n'
        "python -m rulermark doctor\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--platform", choices=_PLATFORMS, required=True)
    parser.add_argument("--python", default="3.11", help="the version on that PC (default: 3.11)")
    options = parser.parse_args()
    if options.folder.exists() and any(options.folder.iterdir()):
        parser.error(f"{options.folder} is not empty")
    make_wheelhouse(options.folder, options.platform, options.python)
