"""`rulermark convert`."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from ..calibration import Calibration
from ..drawings import Drawings
from ..errors import InputError, MeasurementError
from ..extras import require
from ..files import write_atomically
from ..flatten import Rectified, rectify
from ..folders import DICOM_REPORT
from ..opening import Opened, open_input
from ..report import PLANE_NOTE, Json, report
from ..terminal import printable
from . import table
from .inputs import settings_of, typed_drawing


def _is_dicom(path: Path) -> bool:
    return path.suffix.lower() == ".dcm"


def _check_call(options: argparse.Namespace) -> None:
    out: Path = options.out
    if _is_dicom(out):
        require("dicom", "pydicom", "highdicom")
    elif out.suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"OUT must end in .tif, .ome.tif or .dcm, not {out.name}")
    elif options.patient_id or options.patient_name:
        raise InputError("only .dcm output names a patient")
    else:
        require("tiff", "tifffile")


def _check_targets(options: argparse.Namespace, targets: list[Path], photo: Path) -> None:
    inputs = [path for path in (options.photo, photo, options.regions) if path and path.exists()]
    for target in filter(Path.exists, targets):
        if any(map(target.samefile, inputs)):
            raise InputError(f"{target} is an input, and is not overwritten")
        if not options.overwrite:
            raise InputError(f"{target} exists: give another name, or --overwrite")


def _note(calibration: Calibration, depth_mm: float) -> str:
    """One pixel spacing has no interval, so the file says in words how far it can be trusted."""
    plane, ranges = calibration.plane, []
    for step_px in np.eye(2):
        middle_mm = np.array([plane.stretch.ys.mean(), 0])
        ends_mm = middle_mm + np.outer((-4, 4), step_px) / calibration.px_per_mm
        size = calibration.length(plane.to_px(ends_mm).clip(0, calibration.size_px), depth_mm)
        ranges.append(f"{10 * size.low / size.value:.2f} to {10 * size.high / size.value:.2f} mm")
    return (
        f"Rectified by the ruler in the photo (unit from {calibration.unit_source}). At the ruler, "
        f"10 mm along it is {ranges[0]}, and across it {ranges[1]}. {PLANE_NOTE}"
    )


def _files(options: argparse.Namespace, opened: Opened, flat: Rectified, note: str) -> list[bytes]:
    """The picture, and then the report if there is one."""
    if not _is_dicom(options.out):
        from ..tiff_out import imagej_tiff, ome_tiff

        ome = options.out.stem.lower().endswith(".ome")
        return [(ome_tiff if ome else imagej_tiff)(flat, note)]
    from ..dicom_image import encode, secondary_capture
    from ..dicom_report import measurement_report

    patient = options.patient_id or "", options.patient_name or ""
    datasets = [secondary_capture(flat, note, opened.photo.encoded or b"", *patient)]
    drawing, calibration = opened.drawing, opened.reading.calibration
    if calibration and (drawing.lines or drawing.regions):
        datasets += [measurement_report(datasets[0], flat, calibration, drawing, options.depth_mm)]
    return [encode(dataset) for dataset in datasets]


def _convert(options: argparse.Namespace, opened: Opened) -> Json:
    out: Path = options.out
    targets = [out, out.with_suffix(DICOM_REPORT)] if _is_dicom(out) else [out]
    _check_targets(options, targets, opened.photo_path)
    opened.check_not_rejected()
    if (calibration := opened.reading.calibration) is None:
        raise InputError(opened.reading.message)
    file, drawing = str(options.photo), opened.drawing
    result = report(file, opened.reading, drawing, options.depth_mm, options.unit)
    for entry in result["measurements"]:  # a report that left a lesion out would mislead
        if "error" in entry:
            raise InputError(f"cannot measure {entry['name'] or 'a shape'}: {entry['error']}")
    flat = rectify(opened.photo, calibration, options.px_per_mm)
    note = _note(calibration, options.depth_mm)
    files = _files(options, opened, flat, note)
    out.parent.mkdir(parents=True, exist_ok=True)
    for target, data in zip(targets, files, strict=False):
        with write_atomically(target) as written:
            written.write(data)
    for stale in targets[len(files) :]:  # it describes the picture that was just replaced
        stale.unlink(missing_ok=True)
    written_files = [str(target) for target in targets[: len(files)]]
    return result | {"written": written_files, "written_px_per_mm": flat.px_per_mm, "note": note}


def run(options: argparse.Namespace) -> int:
    _check_call(options)
    path: Path = options.photo
    settings = settings_of(options, typed_drawing(options))
    match = Drawings(options.regions, [path]).match(path) if options.regions else None
    try:
        result = _convert(options, open_input(path, settings, match))
    except (InputError, MeasurementError, OSError) as error:
        print(printable(f"rulermark: {path}: {error}"), file=sys.stderr)
        return 1
    if options.json:
        print(json.dumps(result))
        return 0
    width = max(len("file"), len(printable(path)))
    print(table.heading(width), *table.rows(result, width), sep="\n")
    print(printable(f"Wrote {' and '.join(result['written'])}."), result["note"], sep="\n")
    return 0
