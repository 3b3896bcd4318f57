"""The work on one photo, from its path to its report, as any process can do it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from .drawings import Match
from .errors import InputError, ModelError
from .folders import OVERLAY, RECORD, RECTIFIED
from .opening import Opened, Settings, open_input, shared_reader
from .pictures import draw_overlay, draw_rectified, save_picture
from .record import Record, StoredRegion
from .report import Json, blank_report, report


@dataclass(frozen=True)
class Job:
    """It holds paths and no pixels. They are absolute, since a worker has its own folder."""

    file: str  # as the report names it
    path: Path
    settings: Settings
    match: Match | None = None
    targets: dict[str, Path] = field(default_factory=dict)  # files to write, by their endings
    fault: str = ""  # why it must not be done


def _store(opened: Opened, target: Path) -> None:
    photo, drawing = opened.photo_path, opened.drawing
    if photo.anchor == target.anchor:  # no relative path joins two drives
        photo = Path(os.path.relpath(photo, target.parent))
    shapes = tuple(drawing.lines), tuple(map(StoredRegion.of, drawing.regions))
    Record(opened.reading, photo.as_posix(), opened.sha256, opened.models, *shapes).save(target)


def _write(opened: Opened, targets: dict[str, Path]) -> None:
    reading = opened.reading
    for ending, target in targets.items():
        if ending == RECTIFIED and not reading.calibration:
            continue
        if ending != OVERLAY:
            opened.check_not_rejected()
        target.parent.mkdir(parents=True, exist_ok=True)
        if ending == OVERLAY:
            save_picture(target, draw_overlay(opened.photo, reading, opened.drawing))
        elif ending == RECORD:
            _store(opened, target)
        elif reading.calibration:
            save_picture(target, *draw_rectified(opened.photo, reading.calibration))


def _report(job: Job) -> Json:
    settings = job.settings
    if job.fault:
        raise InputError(job.fault)
    if settings.detect:
        found = shared_reader(settings.reader).has_ruler(job.path)
        return blank_report(job.file, "ruler" if found else "no_ruler")
    opened = open_input(job.path, settings, job.match)
    _write(opened, job.targets)
    result = report(job.file, opened.reading, opened.drawing, settings.depth_mm, settings.unit)
    return result | {"verdict": opened.verdict} if opened.verdict else result


def run_job(job: Job) -> Json:
    """Whatever goes wrong with one photo is its report, so that it does not cost the others."""
    try:
        return _report(job)
    except ModelError:
        raise
    except (InputError, OSError) as error:
        return blank_report(job.file, "error", str(error))
    except Exception as error:
        return blank_report(job.file, "error", f"it could not be read: {error!r}")
