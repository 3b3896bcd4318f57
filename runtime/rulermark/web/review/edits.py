"""The changes that the page may ask for."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct

from ...calibration import Calibration
from ...errors import InputError
from ...photo import Photo
from ...reader import Reader
from ...record import Record, Review, Scale, Shape, Verdict
from ...results import Reading

MAX_SHAPES = 30  # as many as the one-page report holds


class Drawn(Struct):
    """All of a photo's shapes, and the verdict on its reading."""

    revision: str
    verdict: Verdict
    shapes: Annotated[tuple[Shape, ...], Meta(max_length=MAX_SHAPES)]

    def apply(self, record: Record) -> Record:
        if self.verdict is Verdict.ACCEPTED and not record.reading.calibration:
            raise InputError("there is no scale to accept")
        review = record.review or Review()
        return record.reviewed(replace(review, verdict=self.verdict, shapes=self.shapes))


class Rescaled(Struct):
    """A scale given by a person, or None to read the ruler afresh."""

    revision: str
    scale: Scale | None

    def apply(self, reader: Reader, photo: Photo, record: Record) -> Record:
        """The shapes stay. The verdict was on the old reading, and goes with it."""
        scale, models = self.scale, reader.model_hashes
        if scale and scale.points_px:
            size_px, models = photo.size_px, {}
            manual = Calibration.manual(scale.points_px, scale.distance_mm, size_px, photo.focal_px)
            reading = Reading(size_px, calibration=manual)
        else:
            reading = reader.read(photo, tick_mm=scale.distance_mm if scale else None)
        review = Review(shapes=(record.review or Review()).shapes, scale=scale)
        return replace(record, reading=reading, models=models).reviewed(review)
