"""Opens what a command was given: photos to read, or stored results to measure again."""

import argparse
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..calibration import Calibration
from ..drawings import Drawing, Drawings
from ..errors import InputError, MeasurementError
from ..folders import RECORD
from ..photo import Photo, load_photo
from ..profiles import choose_profile
from ..reader import Reader
from ..record import Record
from ..results import Reading


@dataclass(frozen=True, eq=False)
class Opened:
    photo_path: Path
    reading: Reading
    drawing: Drawing
    models: dict[str, str]
    source: Photo | Record

    @cached_property
    def photo(self) -> Photo:
        if isinstance(self.source, Photo):
            return self.source
        try:
            photo = load_photo(self.photo_path)
        except InputError as error:
            raise InputError(f"its photo {self.photo_path} is needed: {error}") from error
        if photo.sha256() != self.source.photo_sha256:
            raise InputError(f"{self.photo_path} is no longer the photo that was read")
        return photo

    @property
    def sha256(self) -> str:
        source = self.source
        return source.sha256() if isinstance(source, Photo) else source.photo_sha256


def is_record(path: Path) -> bool:
    return path.suffix.lower() == Path(RECORD).suffix


class Opener:
    """Raises InputError at once for a bad profile or regions file, and later for each photo."""

    def __init__(self, options: argparse.Namespace, paths: list[Path]) -> None:
        self._options = options
        self._profile = choose_profile(options.ruler, options.tick_mm)
        photos = [self._photo_name(path) for path in paths]
        self._drawings = Drawings(options.regions, photos) if options.regions else None

    @staticmethod
    def _photo_name(path: Path) -> Path:
        return path.with_name(path.name.removesuffix(RECORD))

    @cached_property
    def reader(self) -> Reader:
        return Reader(ruler=self._profile, models=self._options.models)

    def open(self, path: Path) -> Opened:
        if is_record(path):
            record = Record.load(path)
            photo_path = Path(os.path.normpath(path.parent / record.photo))
            opened = Opened(photo_path, record.reading, record.drawing(), record.models, record)
        elif manual := getattr(self._options, "calibrate", None):
            photo = load_photo(path)
            try:
                scale = Calibration.manual(
                    [manual[:2], manual[2:4]], manual[4], photo.size_px, photo.focal_px
                )
            except MeasurementError as error:
                raise InputError(str(error)) from error
            opened = Opened(path, Reading(photo.size_px, calibration=scale), Drawing(), {}, photo)
        else:
            photo = load_photo(path)
            opened = Opened(
                path, self.reader.read(photo), Drawing(), self.reader.model_hashes, photo
            )
        if self._drawings is None:
            return opened
        if (drawing := self._drawings.of(self._photo_name(path))) is None:
            return replace(opened, drawing=Drawing(faults=[("", "no regions match this photo")]))
        try:
            drawing.check(opened.photo)
        except MeasurementError as error:
            drawing = Drawing(faults=[("", str(error))])
        return replace(opened, drawing=drawing)
