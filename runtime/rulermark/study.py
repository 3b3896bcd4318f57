"""A study's manifest: its own CSV of photos, as a spreadsheet saves it."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .errors import InputError
from .files import read_text
from .profiles import BUILT_IN, Profile, choose_profile

_MAX_FILE_BYTES = 200_000_000
_MAX_TITLE_LINES = 100
_OURS = ("file", "ruler", "tick_mm")


@dataclass(frozen=True, slots=True)
class Listed:
    """A photo to measure, and what the study says of it."""

    file: str
    path: Path
    profile: Profile | None = None
    values: tuple[str, ...] = ()  # in the study's columns
    fault: str = ""


@dataclass(frozen=True)
class Study:
    photos: list[Listed]
    columns: tuple[str, ...] = ()


def _key(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


def _find_header(lines: io.StringIO) -> tuple[int, str]:
    """Moves to the header, past any title. Gives how many lines that is, and the separator."""
    for number in range(_MAX_TITLE_LINES):
        start, line = lines.tell(), lines.readline()
        splits = {mark: next(csv.reader([line], delimiter=mark), []) for mark in ",;\t|"}
        if marks := [mark for mark, cells in splits.items() if "file" in map(_key, cells)]:
            lines.seek(start)
            return number, max(marks, key=lambda mark: len(splits[mark]))
    raise InputError("no row names a column 'file': give that name to the column of photos")


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """The header and each row that is not empty, with its line's number."""
    lines = io.StringIO(text, newline=None)
    skipped, separator = _find_header(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield skipped + reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {skipped + reader.line_num}: check its quotes: {error}") from error


def _profile(folder: Path, ruler: str, tick_mm: str) -> Profile | None:
    try:
        tick = float(tick_mm.replace(",", ".")) if tick_mm else None
    except ValueError as error:
        raise InputError(f"tick_mm must be a number, not {tick_mm!r}") from error
    named = ruler if ruler.lower() in BUILT_IN else folder / ruler.replace("\\", "/")
    return choose_profile(named if ruler else None, tick)


def _study(text: str, folder: Path, photos: Path) -> Study:
    rows, profile = _rows(text), cache(_profile)
    _, header = next(rows)
    keys = [_key(name) for name in header]
    if twice := [
        name for name, key in zip(header, keys, strict=True) if keys.count(key) > 1 and key
    ]:
        raise InputError(f"two columns are named {twice[0]!r}")
    carried = [place for place, key in enumerate(keys) if key not in ("", "file")]
    # pandas and R write their row numbers first, under no name.
    named = {0} | {place for place, key in enumerate(keys) if key}
    listed = []
    for line, cells in rows:
        if cells == header:  # from files joined end to end
            continue
        if stray := [cell for place, cell in enumerate(cells) if cell and place not in named]:
            raise InputError(f"line {line}: {stray[0]!r} is in a column with no name")
        cells += [""] * (len(keys) - len(cells))
        file, ruler, tick_mm = (cells[keys.index(key)] if key in keys else "" for key in _OURS)
        try:
            own = profile(folder, ruler, tick_mm)
        except InputError as error:
            raise InputError(f"line {line}: {error}") from error
        fault = "" if file else f"line {line} of the manifest names no file"
        path, values = photos / file.replace("\\", "/"), tuple(cells[place] for place in carried)
        listed.append(Listed(file, path, own, values, fault))
    return Study(listed, tuple(header[place] for place in carried))


def read_study(path: Path, photos: Path | None = None) -> Study:
    """Files are named from the folder `photos`, or else from the manifest's own."""
    try:
        return _study(read_text(path, _MAX_FILE_BYTES), path.parent, photos or path.parent)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
