"""`measure --output`: results as CSV or JSON Lines, which a later run takes up."""

import argparse
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from ..folders import is_record
from ..journal import Journal, open_journal
from ..release import release
from ..report import Json
from ..sheets import Sheet
from ..study import Listed, Study
from .plan import Plan
from .table import outcome

LINES_VERSION = 1
_SHAPING = ("line", "polygon", "calibrate", "depth_mm", "unit", "detect")
_PLACES = ("regions", "overlay", "rectified", "save")


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).hexdigest()


def _file_state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


class Output:
    """`todo` holds the photos that still need a row, and `done` counts the others by outcome."""

    def __init__(self, path: Path, journal: Journal, plan: Plan, sheet: Sheet | None) -> None:
        self._path, self._journal, self._plan, self._sheet = path, journal, plan, sheet
        photos, times = {}, Counter[str]()
        for photo in plan.study.photos:  # a manifest may list a photo twice
            key = _digest(photo.path.absolute())
            times[key] += 1
            photos[f"{key}.{times[key]}"] = photo
        rows = [row for row in journal.rows if row.outcome != "error"]
        if others := sum(row.key not in photos for row in rows):
            raise InputError(
                f"{path} has rows for photos that are not in this run ({others}), "
                "and is not written over: give another --output"
            )
        # A row is kept when its photo has gone, as when a drive is not connected.
        kept = {row.key for row in rows if self.stamp(photos[row.key]) in (row.stamp, "")}
        journal.drop({row.key for row in journal.rows} - kept)
        self.done = Counter(row.outcome for row in journal.rows)
        self.todo = [photo for key, photo in photos.items() if key not in kept]
        self._keys = iter([key for key in photos if key not in kept])

    def stamp(self, photo: Listed) -> str:
        """Changes with the photo, its regions, its ruler and its line of the manifest."""
        if (state := _file_state(photo.path)) is None:
            return ""
        job = self._plan.job(photo)
        drawn = job.match and job.match.file and _file_state(job.match.file)
        return _digest((state, drawn, job.settings.profile, photo.values))

    def add(self, photo: Listed, stamp: str, result: Json) -> None:
        """In the order of `todo`."""
        if sheet := self._sheet:
            data = sheet.rows(result, dict(zip(sheet.extra, photo.values, strict=False)))
        else:
            data = json.dumps({"version": LINES_VERSION} | result).encode() + b"\n"
        try:
            self._journal.add(next(self._keys), stamp, outcome(result), data)
        except OSError as error:
            why = f"cannot write {self._path}: {error.strerror}. Run this again to go on"
            raise InputError(why) from error


def _sheet(unit: str, study: Study) -> Sheet:
    """The study's columns, and then one for a person's verdict if there may be any."""
    verdict = ["verdict"] * any(is_record(photo.path) for photo in study.photos)
    ours = Sheet(unit, verdict).columns
    carried = [f"manifest_{name}" if name.lower() in ours else name for name in study.columns]
    return Sheet(unit, carried + verdict)


@contextmanager
def open_output(options: argparse.Namespace, plan: Plan) -> Iterator[Output]:
    path: Path = options.output
    if (suffix := path.suffix.lower()) not in (".csv", ".jsonl"):
        raise InputError(f"--output must end in .csv or .jsonl, not {path.name}")
    sheet = _sheet(options.unit, plan.study) if suffix == ".csv" else None
    settings = [getattr(options, name) for name in _SHAPING]
    settings += [place and place.absolute() for place in map(vars(options).get, _PLACES)]
    settings += [plan.study.columns, release(plan.settings.reader.models)]
    with open_journal(path, sheet.header() if sheet else b"", _digest(settings)) as journal:
        yield Output(path, journal, plan, sheet)
