"""Reports as CSV that a spreadsheet opens as it is."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from .errors import InputError
from .report import Json

SHEET_VERSION = 1
_PHOTO = ("status", "reason", "message", "px_per_mm", "unit_source", "bent")
_SIZES = ("length_mm", "width_mm", "area_mm2", "perimeter_mm", "length_by_width_mm2")
_ENDS = {"": "value", "_low": "low", "_high": "high"}

_KEPT = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d{0,3}[1-9])?|\d{4}-\d\d-\d\d")
_MONTH = r"(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CONVERTED = re.compile(
    r"\s*[-=+@'].*|[\t\r].*|\s*(true|false)\s*"
    rf"|(?=.*\d)[\d\s.,:/%()$€£+-]*((e|t|[ap]m|{_MONTH})[\d\s.,:/+-]*)?",
    re.IGNORECASE | re.DOTALL,
)


def as_text(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run, or change: =A1, 007, 1E5, MAR-1."""
    return f"'{text}" if _CONVERTED.fullmatch(text) and not _KEPT.fullmatch(text) else text


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4)
    return as_text(str(value)) if isinstance(value, str) else value


def _encode(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    # All text is quoted, since a spreadsheet may split at semicolons and tabs too.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8", "backslashreplace")


def _flat(entry: Json) -> Json:
    sizes = {name: size for name, size in entry.items() if isinstance(size, dict)}
    return entry | {
        name + end: size.get(key) for name, size in sizes.items() for end, key in _ENDS.items()
    }


class Sheet:
    """A file is `header()`, then `rows()` of each report. `extra` names columns to carry through.

    A photo has one row for each measurement, or one row if it has none.
    """

    def __init__(self, unit: str = "mm", extra: Sequence[str] = ()) -> None:
        def sizes(*names: str) -> list[str]:
            return [name.replace("_mm", f"_{unit}") + end for name in names for end in _ENDS]

        own = [*_PHOTO, *sizes("tilt_deg"), "name", *sizes(*_SIZES, "total_area_mm2"), "error"]
        self.extra = tuple(extra)
        self.columns = ["file", *extra, *own, "csv_version"]
        if taken := [name for name in extra if self.columns.count(name) > 1]:
            raise InputError(f"the results have a column {taken[0]!r} of their own: rename yours")

    def header(self) -> bytes:
        return codecs.BOM_UTF8 + _encode([self.columns])  # Excel knows UTF-8 by this mark alone

    def rows(self, result: Json, extra: Mapping[str, object] | None = None) -> bytes:
        """From what `report` gave, and this photo's values for the extra columns."""
        photo = _flat(result) | {"csv_version": SHEET_VERSION}
        rows = (
            photo | _flat(entry) | dict(extra or {}) for entry in result["measurements"] or [{}]
        )
        return _encode([row.get(column) for column in self.columns] for row in rows)
