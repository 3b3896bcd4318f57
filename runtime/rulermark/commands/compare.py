"""`rulermark compare`."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..calibration import Calibration, Measures
from ..change import Allowance, Change, compare
from ..drawings import Drawing, Drawings
from ..errors import InputError, MeasurementError
from ..opening import Opened, open_input
from ..pictures import draw_visits, save_picture
from ..region import Region
from ..report import PLANE_NOTE, Json, in_unit
from ..terminal import printable
from .inputs import settings_of
from .table import size_text


def _lesion(opened: Opened, typed: list[float] | None, name: str | None) -> Region:
    if typed:
        return Region.from_rings([np.reshape(typed, (-1, 2))])
    drawing = opened.drawing
    for fault_name, message in drawing.faults:
        if name is None or fault_name.casefold() in ("", name.casefold()):
            raise InputError(message)
    regions = [r for r in drawing.regions if name is None or r.name.casefold() == name.casefold()]
    if len(regions) != 1:
        advice = "pick one with --lesion NAME" if regions else "give --regions or --polygon"
        raise InputError(
            f"it has {len(regions)} lesions{f' named {name}' if name else ''}: {advice}"
        )
    return regions[0]


def _change(change: Change, name: str, unit: str) -> Json:
    sizes = in_unit({name: change.difference}, unit)
    return sizes | {"percent": asdict(change.percent), "exceeds_error": change.exceeds_error}


def _summary(options: argparse.Namespace, visits: list[tuple[Calibration, Measures]]) -> Json:
    given = {"outline_mm": options.outline_mm, "stretch_percent": options.stretch_percent}
    allowance, unit = Allowance(**{k: v for k, v in given.items() if v is not None}), options.unit
    pairs = [(number - 1, number) for number in range(1, len(visits))]
    changes = []
    for earlier, later in pairs + [(0, len(visits) - 1)] * (len(visits) > 2):
        length, area = compare(visits[earlier][1], visits[later][1], allowance)
        changes.append(
            {"from": earlier + 1, "to": later + 1}
            | {
                "length": _change(length, "change_mm", unit),
                "area": _change(area, "change_mm2", unit),
            }
        )
    rows = [
        {"file": str(path), "unit_source": calibration.unit_source}
        | in_unit({"length_mm": sizes.length_mm, "area_mm2": sizes.area_mm2}, unit)
        for path, (calibration, sizes) in zip(options.visits, visits, strict=True)
    ]
    return {"visits": rows, "changes": changes, "allowance": asdict(allowance)}


def _print(summary: Json, unit: str) -> None:
    units = {"length": unit, "area": f"{unit}2"}
    for number, visit in enumerate(summary["visits"], 1):
        print(f"visit {number}: {printable(visit['file'])} (unit from {visit['unit_source']})")
        for name, own in units.items():
            print(f"  {name:6}  {size_text(visit[f'{name}_{own}'], own)}")
    for change in summary["changes"]:
        print(f"visit {change['from']} to {change['to']}")
        for name, own in units.items():
            item = change[name]
            sizes = size_text(item[f"change_{own}"], own, "+"), size_text(item["percent"], "%", "+")
            verdict = "exceeds" if item["exceeds_error"] else "is within"
            print(f"  {name:6}  {', '.join(sizes)}: {verdict} the measuring error")
    allowance = "{outline_mm:g} mm for outlining and {stretch_percent:g} % for stretched tissue"
    print(f"\nThe error allows {allowance.format(**summary['allowance'])} at each visit.")
    print(PLANE_NOTE)


def run(options: argparse.Namespace) -> int:
    paths: list[Path] = options.visits
    if len(paths) < 2 or len(options.polygon) not in (0, len(paths)):
        raise InputError("give two or more visits, and --polygon once for each or not at all")
    settings, lesions, visits = settings_of(options, Drawing()), [], []
    drawings = Drawings(options.regions, paths) if options.regions else None
    try:
        for path, typed in zip(paths, options.polygon or [None] * len(paths), strict=True):
            where = path
            opened = open_input(path, settings, drawings.match(path) if drawings else None)
            opened.check_not_rejected()
            if (calibration := opened.reading.calibration) is None:
                raise InputError(opened.reading.message)
            region = _lesion(opened, typed, options.lesion)
            visits.append((calibration, calibration.measure(region, options.depth_mm)))
            if options.picture:
                if options.picture.resolve() in (path.resolve(), opened.photo_path.resolve()):
                    raise InputError("it is an input, and is not overwritten by --picture")
                lesions.append((opened.photo, calibration, region))
        if where := options.picture:
            save_picture(options.picture, draw_visits(lesions))
    except (InputError, MeasurementError, OSError) as error:
        print(printable(f"rulermark: {where}: {error}"), file=sys.stderr)
        return 1
    summary = _summary(options, visits)
    if options.json:
        print(json.dumps(summary))
    else:
        _print(summary, options.unit)
    return 0
