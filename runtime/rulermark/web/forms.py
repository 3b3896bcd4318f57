"""What the service takes. The OpenAPI description is made from these types."""

from typing import Annotated, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta, Struct
from starlette.datastructures import QueryParams

from rulermark_geometry.arrays import Floats

from ..drawings import Drawing, Line
from ..errors import InputError, MeasurementError
from ..profiles import BUILT_IN, Profile, choose_profile
from ..region import MAX_POINTS, Region, checked_points

MAX_SHAPES = 1000
Points = Annotated[list[tuple[float, float]], Meta(max_length=MAX_POINTS)]


def _numbers(name: str, text: str) -> Floats:
    try:
        return np.array(text.split(","), float)
    except ValueError as error:
        raise InputError(f"{name} needs numbers with commas between them") from error


def _points(name: str, text: str, at_least: int) -> Floats:
    values = _numbers(name, text)
    if len(values) % 2 or len(values) < 2 * at_least:
        raise InputError(f"{name} needs x,y of {at_least} or more points")
    return checked_points(values.reshape(-1, 2), at_least)


class Options(Struct, forbid_unknown_fields=True):
    """The query string. A misspelt option is refused, since it might have set the scale."""

    file: Annotated[str, Meta(description="Comes back as `file`; it is never opened.")] = ""
    line: Annotated[list[str], Meta(description="x1,y1,x2,y2, or more points.")] = []
    polygon: Annotated[list[str], Meta(description="x,y of three or more points.")] = []
    tick_mm: Annotated[float | None, Meta(description="Between the finest ticks.")] = None
    ruler: Annotated[str | None, Meta(description=f"One of {', '.join(BUILT_IN)}.")] = None
    calibrate: Annotated[str | None, Meta(description="x1,y1,x2,y2,mm: a scale by hand.")] = None
    depth_mm: Annotated[float, Meta(ge=0, le=10_000, description="Off the ruler's plane.")] = 0
    unit: Annotated[Literal["mm", "cm"], Meta(description="With cm, keys end in _cm.")] = "mm"

    @classmethod
    def of(cls, query: QueryParams) -> Self:
        lists = {name: query.getlist(name) for name in ("line", "polygon")}
        if twice := [name for name in query if name not in lists and query.getlist(name)[1:]]:
            raise InputError(f"{twice[0]} is given twice")
        try:
            return msgspec.convert({**query, **lists}, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"bad query: {error}") from error

    def profile(self) -> Profile | None:
        if self.ruler is not None and self.ruler.lower() not in BUILT_IN:  # never a file's path
            raise InputError(f"ruler must be one of {', '.join(BUILT_IN)}")
        return choose_profile(self.ruler, self.tick_mm)

    def manual(self) -> tuple[Floats, float] | None:
        """Two points and the millimetres between them."""
        if self.calibrate is None:
            return None
        if len(values := _numbers("calibrate", self.calibrate)) != 5:
            raise InputError("calibrate needs x1,y1,x2,y2,mm")
        return values[:4].reshape(2, 2), float(values[4])

    def drawing(self) -> Drawing:
        lines = [Line(_points("line", text, 2)) for text in self.line]
        try:
            regions = [Region.from_rings([_points("polygon", text, 3)]) for text in self.polygon]
        except MeasurementError as error:
            raise InputError(f"polygon: {error}") from error
        return Drawing(lines=lines, regions=regions)


class NamedLine(Struct, forbid_unknown_fields=True):
    points_px: Points
    name: str = ""


class NamedRegion(Struct, forbid_unknown_fields=True):
    """An outline, then its holes."""

    rings_px: Annotated[list[Points], Meta(min_length=1, max_length=MAX_SHAPES)]
    name: str = ""


class Job(Struct, forbid_unknown_fields=True):
    """A photo's file in Base64, and what to measure on it."""

    photo: bytes
    lines: Annotated[list[NamedLine], Meta(max_length=MAX_SHAPES)] = []
    regions: Annotated[list[NamedRegion], Meta(max_length=MAX_SHAPES)] = []

    def add_to(self, drawing: Drawing) -> None:
        for line in self.lines:
            with drawing.shape(line.name):
                drawing.lines.append(Line(checked_points(line.points_px, 2), line.name))
        for region in self.regions:
            with drawing.shape(region.name):
                drawing.regions.append(Region.from_rings(region.rings_px, region.name))
