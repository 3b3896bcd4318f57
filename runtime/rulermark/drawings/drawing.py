"""What was drawn on one photo, and the shapes that the formats share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rulermark_geometry.arrays import Bools, Floats

from ..errors import InputError, MeasurementError
from ..photo import MAX_PIXELS, Photo
from ..region import Region, check_drawn_size, checked_points

MAX_FILE_BYTES = 500_000_000


@dataclass(frozen=True, eq=False)
class Line:
    points_px: Floats
    name: str = ""


@dataclass
class Drawing:
    """Regions and lines in the photo's pixels, and a message for each shape that is unusable."""

    size_px: tuple[int, int] | None = None  # of the picture that it was drawn on, if known
    tool: str = ""
    regions: list[Region] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    faults: list[tuple[str, str]] = field(default_factory=list)  # (name, message)
    boxes: list[tuple[str, Floats]] = field(default_factory=list)  # too rough to be measured

    @contextmanager
    def shape(self, name: str) -> Iterator[None]:
        """One bad shape does not cost the others."""
        try:
            yield
        except MeasurementError as error:
            self.faults.append((name, str(error)))

    def check(self, photo: Photo) -> None:
        """Raises MeasurementError unless this was surely drawn on the photo as it is measured."""
        check_drawn_size(self.size_px, photo.size_px)
        if self.tool and self.size_px is None and photo.orientation != 1:
            raise MeasurementError(
                f"the photo has an EXIF rotation, and {self.tool} files do not say whether it was "
                "applied: save the photo upright, and draw on that"
            )


class Entry(NamedTuple):
    """A drawing in a file, parsed only when its photo comes up."""

    photo: str | None  # the path that the file names, if it names one
    load: Callable[[], Drawing]


def centred(points: ArrayLike, at_least: int = 2) -> Floats:
    """Drawing tools put (0, 0) at the corner of the first pixel; we put it at its centre."""
    return checked_points(points, at_least) - 0.5


def rectangle(corners: Floats) -> Floats:
    (x0, y0), (x1, y1) = corners.min(axis=0), corners.max(axis=0)
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def ellipse(centre: ArrayLike, radii: ArrayLike) -> Floats:
    angles = np.linspace(0, math.tau, 360, endpoint=False)
    return np.asarray(centre + np.stack([np.cos(angles), np.sin(angles)], axis=1) * radii)


def from_runs(runs: ArrayLike, shape: tuple[int, int]) -> Bools:
    """A mask from the lengths of its runs, which start outside it."""
    counts = np.asarray(runs, np.int64)
    if (
        not 0 < math.prod(shape) <= MAX_PIXELS
        or (counts < 0).any()
        or counts.sum() > math.prod(shape)
    ):
        raise InputError("a run-length mask does not fit its size")
    mask = np.zeros(math.prod(shape), bool)
    mask[: counts.sum()] = np.repeat(np.arange(len(counts)) % 2 == 1, counts)
    return mask.reshape(shape)
