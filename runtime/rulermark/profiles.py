"""What a clinic knows of its own ruler."""

import os
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

import msgspec

from .errors import InputError
from .files import read_text

PROFILE_VERSION = 1
_MAX_MARKS = 100


@dataclass(frozen=True)
class Profile:
    """Give `tick_mm` for even ticks, or `marks_mm` for uneven ones; the others are optional."""

    tick_mm: float | None = None  # between the finest ticks
    marks_mm: tuple[float, ...] | None = None  # each mark's distance from the tip
    length_mm: float | None = None  # of the graduated side, end to end
    width_mm: float | None = None
    name: str = ""

    def __post_init__(self) -> None:
        for name in ("tick_mm", "length_mm", "width_mm"):
            value = getattr(self, name)
            if value is not None and not 0 < value < 10_000:
                raise InputError(f"{name} must be above 0 and below 10000, not {value}")
        if self.tick_mm and self.marks_mm:
            raise InputError("give tick_mm or marks_mm, not both")
        if not (self.tick_mm or self.marks_mm or self.length_mm or self.width_mm):
            raise InputError("a profile needs tick_mm, marks_mm, length_mm or width_mm")
        if (marks_mm := self.marks_mm) is not None:
            rising = list(marks_mm) == sorted(set(marks_mm))
            sane = all(abs(mark_mm) < 10_000 for mark_mm in marks_mm)
            if not (rising and sane and 4 <= len(marks_mm) <= _MAX_MARKS):
                raise InputError(f"marks_mm needs 4 to {_MAX_MARKS} distances, in rising order")


# A probe's marks are its rings and both ends of each dark band.
BUILT_IN = {
    "unc-15": Profile(marks_mm=tuple(range(1, 16)), name="UNC-15 probe"),
    "williams": Profile(marks_mm=(1, 2, 3, 5, 7, 8, 9, 10), name="Williams probe"),
    "marquis": Profile(marks_mm=(3, 6, 9, 12), name="Marquis probe"),
    "who": Profile(marks_mm=(3.5, 5.5, 8.5, 11.5), name="WHO probe"),
}


def load_profile(source: str | os.PathLike[str]) -> Profile:
    """A built-in profile by name, or one from a TOML file."""
    if isinstance(source, str) and (name := source.strip().lower()) in BUILT_IN:
        return BUILT_IN[name]
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path} is no file, and none of the names {', '.join(BUILT_IN)}")
    try:
        table = {key.lower(): value for key, value in tomllib.loads(read_text(path, 10**6)).items()}
        if str(table.pop("version", None)) != str(PROFILE_VERSION):
            raise InputError(f"needs the line 'version = {PROFILE_VERSION}'")
        if unknown := table.keys() - {field.name for field in fields(Profile)}:
            raise InputError(f"unknown key {min(unknown)}")
        return msgspec.convert(table, Profile, strict=False)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from error


RulerChoice = Profile | str | os.PathLike[str] | None


def choose_profile(ruler: RulerChoice, tick_mm: float | None) -> Profile | None:
    if tick_mm is not None and ruler is not None:
        raise InputError("give tick_mm or ruler, not both")
    if tick_mm is not None:
        return Profile(tick_mm=tick_mm)
    return ruler if ruler is None or isinstance(ruler, Profile) else load_profile(ruler)
