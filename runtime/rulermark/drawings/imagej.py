"""ImageJ's .roi files, and the .zip files of its ROI manager."""

import io
import zipfile
from functools import partial, reduce
from pathlib import Path

import numpy as np
import shapely
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from ..errors import InputError, MeasurementError
from ..files import read_bytes
from ..region import Region
from .drawing import MAX_FILE_BYTES, Drawing, Entry, Line, centred, ellipse, rectangle

_LINES = (ROI_TYPE.LINE, ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE)
_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED, ROI_TYPE.RECT, ROI_TYPE.OVAL)


def _add(drawing: Drawing, roi: ImagejRoi) -> None:
    if roi.options & ROI_OPTIONS.SPLINE_FIT or roi.rounded_rect_arc_size:
        raise MeasurementError("a spline or rounded ROI: use Edit > Selection > Interpolate first")
    if roi.composite:  # rings cancel where they overlap, which is how it holds holes
        shapes = [Region.from_rings([centred(ring)]).shape for ring in roi.coordinates(multi=True)]
        drawing.regions.append(Region(reduce(shapely.symmetric_difference, shapes), roi.name))
    elif roi.roitype in _LINES:  # ImageJ runs lines through pixels' centres, as we do
        drawing.lines.append(Line(centred(roi.coordinates()) + 0.5, roi.name))
    elif roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        corners = centred([(roi.left, roi.top), (roi.right, roi.bottom)])
        if roi.subpixelrect:
            corners = centred([(roi.xd, roi.yd), (roi.xd + roi.widthd, roi.yd + roi.heightd)])
        oval = ellipse(corners.mean(axis=0), np.ptp(corners, axis=0) / 2)
        ring = oval if roi.roitype == ROI_TYPE.OVAL else rectangle(corners)
        drawing.regions.append(Region.from_rings([ring], roi.name))
    elif roi.roitype in _AREAS:
        region = Region.from_rings([centred(roi.coordinates())], roi.name)
        drawing.regions.append(Region(region.shape, roi.name, None, roi.roitype == ROI_TYPE.TRACED))


def _drawing(path: Path) -> Drawing:
    files = [read_bytes(path, MAX_FILE_BYTES)]
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(io.BytesIO(files[0])) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(".roi") and "/._" not in f"/{member.filename}"
            ]
            if sum(member.file_size for member in members) > MAX_FILE_BYTES:
                raise InputError(f"it unpacks to over {MAX_FILE_BYTES // 10**6} MB")
            files = [archive.read(member) for member in members]
    drawing = Drawing(tool="ImageJ")
    for roi in map(ImagejRoi.frombytes, files):
        with drawing.shape(roi.name):
            _add(drawing, roi)
    return drawing


def read_imagej(path: Path) -> list[Entry]:
    return [Entry(None, partial(_drawing, path))]
