"""The Street View House Numbers, in their first format: PNG files and `digitStruct.mat`."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from rulermark import InputError
from rulermark.photo import load_photo

from .render.chance import Chance
from .render.labelled import Labelled

_FIELDS = ("left", "top", "width", "height", "label")


def _numbers(file: h5py.File, column: Any) -> list[float]:
    """MATLAB stores a lone number in place, and several as references."""
    cells = column[()].ravel()
    return [float(file[c][()].item() if isinstance(c, h5py.Reference) else c) for c in cells]


class Svhn:
    """Pictures are read as they are drawn: the largest folder has 200,000."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "digitStruct.mat"
        try:
            with h5py.File(self._path) as file:
                self._count = len(file["digitStruct/name"])
            self[0]
        except (OSError, LookupError, ValueError) as error:
            raise InputError(f"{folder} is no SVHN folder of full numbers: {error}") from error

    def __getitem__(self, index: int) -> Labelled:
        with h5py.File(self._path) as file:  # an open file would not reach a worker process
            name = "".join(map(chr, file[file["digitStruct/name"][index, 0]][()].ravel()))
            box = file[file["digitStruct/bbox"][index, 0]]
            left, top, width, height, label = np.array([_numbers(file, box[f]) for f in _FIELDS])
        try:
            rgb = load_photo(self._path.with_name(name)).rgb
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        # MATLAB counts pixels from 1, and the label 10 is the digit 0.
        boxes_px = np.stack([left, top, left + width, top + height], axis=1) - 1.5
        corners_px = boxes_px[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
        return Labelled(rgb, np.zeros(rgb.shape[:2], np.uint8), corners_px, label.astype(int) % 10)

    def __call__(self, rng: Chance) -> Labelled:
        return self[rng.randrange(self._count)]
