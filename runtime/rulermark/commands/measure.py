"""`rulermark measure`."""

import argparse
import json
import os
import sys
from pathlib import Path

import numpy as np

from ..drawings import Drawing, Line
from ..errors import InputError, MeasurementError
from ..folders import OVERLAY, RECORD, RECTIFIED, find_photos
from ..pictures import draw_overlay, draw_rectified, save_picture
from ..record import Record, StoredRegion
from ..region import Region
from ..report import PLANE_NOTE, Json, blank_report, report
from . import table
from .inputs import Opened, Opener, is_record


class _Outputs:
    """Mirrors the inputs' folders, so that equal names from different visits stay apart."""

    def __init__(self, arguments: list[Path], files: list[Path]) -> None:
        self._inputs = {file.resolve() for file in files}
        self._folders = [(p if p.is_dir() else p.parent).absolute() for p in arguments]

    def path(self, folder: Path, file: Path, ending: str) -> Path:
        relative = Path(
            os.path.relpath(file, os.path.commonpath(list(map(os.path.normpath, self._folders))))
        )
        target = folder / relative.with_name(relative.name.removesuffix(RECORD) + ending)
        if target.resolve() in self._inputs:
            raise InputError(f"{target} is an input, and is not overwritten")
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


def _write(options: argparse.Namespace, outputs: _Outputs, file: Path, opened: Opened) -> None:
    reading, drawing = opened.reading, opened.drawing
    if options.overlay:
        picture = draw_overlay(opened.photo, reading, drawing)
        save_picture(outputs.path(options.overlay, file, OVERLAY), picture)
    if options.rectified and reading.calibration:
        picture, px_per_mm = draw_rectified(opened.photo, reading.calibration)
        save_picture(outputs.path(options.rectified, file, RECTIFIED), picture, px_per_mm)
    if options.save:
        target = outputs.path(options.save, file, RECORD)
        photo = opened.photo_path.absolute()
        if photo.anchor == target.absolute().anchor:  # no relative path joins two drives
            photo = Path(os.path.relpath(photo, target.parent))
        regions = tuple(map(StoredRegion.of, drawing.regions))
        lines = tuple(drawing.lines)
        Record(reading, photo.as_posix(), opened.sha256, opened.models, lines, regions).save(target)


def _typed_drawing(options: argparse.Namespace) -> Drawing:
    try:
        regions = [Region.from_rings([np.reshape(values, (-1, 2))]) for values in options.polygon]
    except MeasurementError as error:
        raise InputError(f"--polygon: {error}") from error
    return Drawing(regions=regions, lines=[Line(np.reshape(v, (-1, 2))) for v in options.line])


def run(options: argparse.Namespace) -> int:
    files = find_photos(options.paths)
    if not files:
        raise InputError("there are no photos there")
    if options.calibrate and (len(files) > 1 or is_record(files[0])):
        raise InputError("--calibrate holds for one photo, so give just that one")
    work = ("line", "polygon", "regions", "calibrate", "overlay", "rectified", "save")
    if options.detect and any(getattr(options, name) for name in work):
        raise InputError("--detect only sorts photos: leave it out to measure or to write files")
    opener, outputs, typed = (
        Opener(options, files),
        _Outputs(options.paths, files),
        _typed_drawing(options),
    )
    width = min(60, max(len("file"), *(len(table.printable(file)) for file in files)))
    failed = measured = False

    def one(file: Path) -> Json:
        if options.detect:
            return blank_report(str(file), "ruler" if opener.reader.has_ruler(file) else "no_ruler")
        opened = opener.open(file)
        opened.drawing.lines += typed.lines
        opened.drawing.regions += typed.regions
        _write(options, outputs, file, opened)
        return report(str(file), opened.reading, opened.drawing, options.depth_mm, options.unit)

    if not options.json:
        print(table.heading(width))
    for file in files:
        try:
            result = one(file)
        except (InputError, OSError) as error:
            result, failed = blank_report(str(file), "error", str(error)), True
            print(table.printable(f"rulermark: {file}: {error}"), file=sys.stderr)
        measured |= bool(result["measurements"])
        print(
            json.dumps(result) if options.json else "\n".join(table.rows(result, width)), flush=True
        )
    if measured and not options.json:
        print(f"\n{PLANE_NOTE}")
    return int(failed)
