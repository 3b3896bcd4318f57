"""Opens one input: a photo to read, or a stored result to measure again."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from .calibration import Calibration
from .drawings import Drawing, Match
from .errors import InputError, MeasurementError
from .folders import is_record
from .photo import Photo, load_photo
from .profiles import Profile
from .record import Record, Verdict
from .results import Reading

if TYPE_CHECKING:
    from .reader import Reader


@dataclass(frozen=True)
class ReaderOptions:
    """Reader's arguments, in a form that can be sent to a worker."""

    models: Path | None = None
    threads: int | None = None
    device: str = "auto"


@lru_cache(maxsize=1)
def shared_reader(options: ReaderOptions) -> "Reader":
    from .reader import Reader  # neither stored results nor a batch's parent need ONNX Runtime

    return Reader(**vars(options))


@dataclass(frozen=True)
class Settings:
    """How a photo is read and measured."""

    reader: ReaderOptions = field(default_factory=ReaderOptions)
    profile: Profile | None = None
    manual: tuple[float, ...] | None = None  # x1, y1, x2, y2 and the mm between
    typed: Drawing = field(default_factory=Drawing)  # measured on every photo
    depth_mm: float = 0
    unit: str = "mm"
    detect: bool = False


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
    def verdict(self) -> Verdict | None:
        review = self.source.review if isinstance(self.source, Record) else None
        return review.verdict if review else None

    def check_not_rejected(self) -> None:
        if self.verdict is Verdict.REJECTED:
            raise InputError("its reading was rejected at review")

    @property
    def sha256(self) -> str:
        source = self.source
        return source.sha256() if isinstance(source, Photo) else source.photo_sha256


def _read(path: Path, settings: Settings) -> Opened:
    if is_record(path):
        record = Record.load(path)
        photo_path = Path(os.path.normpath(path.parent / record.photo))
        return Opened(photo_path, record.reading, record.drawing(), record.models, record)
    photo = load_photo(path)
    if manual := settings.manual:
        ends_px = [manual[:2], manual[2:4]]
        try:
            scale = Calibration.manual(ends_px, manual[4], photo.size_px, photo.focal_px)
        except MeasurementError as error:
            raise InputError(str(error)) from error
        return Opened(path, Reading(photo.size_px, calibration=scale), Drawing(), {}, photo)
    reader = shared_reader(settings.reader)
    reading = reader.read(photo, ruler=settings.profile)
    return Opened(path, reading, Drawing(), reader.model_hashes, photo)


def _matched(match: Match, opened: Opened) -> Drawing:
    if (drawing := match.load()) is None:
        return Drawing(faults=[("", "no regions match this photo")])
    try:
        drawing.check(opened.photo)
    except MeasurementError as error:
        return Drawing(faults=[("", str(error))])
    return drawing


def open_input(path: Path, settings: Settings, match: Match | None = None) -> Opened:
    """With the matched drawing in place of a stored one, and then what was typed."""
    opened, typed = _read(path, settings), settings.typed
    if opened.verdict is Verdict.REJECTED:
        return opened  # its drawing says so in place of any size
    own = _matched(match, opened) if match else opened.drawing
    drawing = replace(own, lines=own.lines + typed.lines, regions=own.regions + typed.regions)
    return replace(opened, drawing=drawing)
