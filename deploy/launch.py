"""The bundle's program. A double click opens the review page, as does a folder dropped on it."""

import multiprocessing
import sys
from pathlib import Path

from rulermark.cli import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    arguments = sys.argv[1:]
    dropped = len(arguments) == 1 and Path(arguments[0]).is_absolute()
    sys.exit(main(["review", *arguments] if dropped or not arguments else arguments))
