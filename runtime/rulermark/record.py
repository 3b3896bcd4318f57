"""A stored result: all that is needed to measure a photo again without the networks."""

import os
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import shapely

from rulermark_geometry.arrays import Floats
from rulermark_geometry.plane import DRAWS

from .drawings import Drawing, Line
from .errors import InputError
from .files import read_bytes, write_atomically
from .region import Region, checked_points
from .results import Reading

RECORD_VERSION = 1
MAX_RECORD_BYTES = 100_000_000


@dataclass(frozen=True, eq=False)
class StoredRegion:
    polygons: list[list[Floats]]  # each an outline, then its holes
    name: str = ""
    stepped: bool = False

    @classmethod
    def of(cls, region: Region) -> "StoredRegion":
        rings = (shapely.get_rings(part) for part in shapely.get_parts(region.shape))
        polygons = [[shapely.get_coordinates(ring) for ring in part] for part in rings]
        return cls(polygons, region.name, region.stepped)

    def region(self) -> Region:
        parts = [shapely.Polygon(outline, holes) for outline, *holes in self.polygons]
        shape = parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)
        return Region(shape, self.name, stepped=self.stepped)


class Verdict(StrEnum):
    """What a person made of a reading."""

    UNREVIEWED = "unreviewed"
    ACCEPTED = "accepted"
    REJECTED = "rejected"


@dataclass(frozen=True)
class Shape:
    """A line or an outline as a person drew it, whether or not it can be measured."""

    kind: Literal["line", "outline"]
    name: str
    points_px: list[tuple[float, float]]


@dataclass(frozen=True)
class Scale:
    """What a person said of the scale: the tick size, or two points and their distance."""

    distance_mm: float
    points_px: tuple[tuple[float, float], tuple[float, float]] | None = None  # None for ticks


@dataclass(frozen=True)
class Review:
    """A person's work on one photo."""

    verdict: Verdict = Verdict.UNREVIEWED
    shapes: tuple[Shape, ...] = ()
    scale: Scale | None = None

    def drawing(self) -> Drawing:
        drawing = Drawing()
        for shape in self.shapes:
            with drawing.shape(shape.name):
                if shape.kind == "line":
                    drawing.lines.append(Line(checked_points(shape.points_px, 2), shape.name))
                else:
                    drawing.regions.append(Region.from_rings([shape.points_px], shape.name))
        return drawing


@dataclass(frozen=True, eq=False)
class Record:
    """A reading, what was drawn on its photo, and where both came from."""

    reading: Reading
    photo: str  # its path from the record's folder, or empty
    photo_sha256: str
    models: dict[str, str]  # the SHA-256 of each
    lines: tuple[Line, ...] = ()
    regions: tuple[StoredRegion, ...] = ()
    version: Literal[1] = 1
    review: Review | None = None  # `lines` and `regions` then follow from it

    def reviewed(self, review: Review) -> "Record":
        """With a person's work in place of what was drawn before."""
        record = replace(self, review=review)
        drawing = record.drawing()
        regions = tuple(map(StoredRegion.of, drawing.regions))
        return replace(record, lines=tuple(drawing.lines), regions=regions)

    def drawing(self) -> Drawing:
        """What may be measured, which is nothing once a person has rejected the reading."""
        if self.review is None:
            return Drawing(regions=[item.region() for item in self.regions], lines=list(self.lines))
        if self.review.verdict is Verdict.REJECTED:
            names = [shape.name for shape in self.review.shapes] or [""]
            return Drawing(faults=[(name, "the reading was rejected") for name in names])
        return self.review.drawing()

    def save(self, path: str | os.PathLike[str]) -> None:
        with write_atomically(Path(path)) as file:
            file.write(msgspec.json.encode(self, enc_hook=lambda array: array.tolist()))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Record":
        """Raises InputError when the file is damaged, or of a later version."""
        data = read_bytes(Path(path), MAX_RECORD_BYTES)
        try:
            version = msgspec.json.decode(data, type=_Versioned).version
            if version != RECORD_VERSION:
                raise InputError(
                    f"it has format {version}, and this release reads {RECORD_VERSION}"
                )
            record = msgspec.json.decode(data, type=cls, dec_hook=_array)
            if calibration := record.reading.calibration:
                plane = calibration.plane
                curves = (plane.stretch, plane.sag)
                whole = all(c.xs.shape == c.ys.shape == (max(2, c.xs.size),) for c in curves)
                if not (whole and plane.maps.shape == (1 + DRAWS, 3, 3)):
                    raise InputError("its calibration is not whole")
            record.drawing()
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise InputError(f"not a stored result that can be opened: {error}") from error
        return record


class _Versioned(msgspec.Struct):
    version: int


def _array(_: type, values: Any) -> Floats:
    array = np.array(values, np.float64)
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array


def record_schema() -> dict[str, Any]:
    """The JSON Schema of a stored result."""
    numbers = {"type": "array", "items": {"type": ["number", "array"]}}
    return msgspec.json.schema(Record, schema_hook=lambda _: numbers)
