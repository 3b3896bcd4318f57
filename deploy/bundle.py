"""Makes FOLDER/rulermark, which runs with no Python, for the system that this runs on."""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from wheelhouse import EXTRAS, ROOT


def make_bundle(folder: Path) -> None:
    # A new environment, so that nothing else that is installed here finds its way in.
    with tempfile.TemporaryDirectory() as scratch:
        venv.create(scratch, with_pip=True)
        python = Path(scratch, "Scripts" if os.name == "nt" else "bin", "python")
        spec = Path(__file__).resolve().with_name("rulermark.spec")
        for command in (
            ("pip", "install", "--quiet", "pyinstaller>=6.10", f"{ROOT}[{EXTRAS}]"),
            ("PyInstaller", "--log-level=WARN", "--workpath", scratch, "--distpath", folder, spec),
        ):
            if subprocess.call([python, "-m", *command]):
                sys.exit(f"{command[0]} failed.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    make_bundle(parser.parse_args().folder)
