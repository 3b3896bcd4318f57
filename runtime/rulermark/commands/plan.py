"""What `measure` has to do: which photos, and a job for each."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from ..drawings import Drawings
from ..errors import InputError
from ..folders import OVERLAY, RECORD, RECTIFIED, find_photos, is_record, photo_of
from ..jobs import Job
from ..study import Listed, Study, read_study
from .inputs import settings_of, typed_drawing

_OUTPUTS = {"overlay": OVERLAY, "rectified": RECTIFIED, "save": RECORD}


def _study(options: argparse.Namespace) -> Study:
    paths: list[Path] = options.paths
    if options.manifest:
        if len(paths) > 1 or not all(path.is_dir() for path in paths):
            raise InputError("with --manifest, give only the folder that its files are named from")
        return read_study(options.manifest, *paths)
    if not paths:
        raise InputError("give photos, folders or --manifest")
    return Study([Listed(str(path), path) for path in find_photos(paths)])


class _Targets:
    """Mirrors the inputs' folders, so that equal names from different visits stay apart."""

    def __init__(self, options: argparse.Namespace, files: list[Path]) -> None:
        asked = {ending: getattr(options, name) for name, ending in _OUTPUTS.items()}
        self._folders = {ending: path.absolute() for ending, path in asked.items() if path}
        if not self._folders:
            return
        resolved = (file.resolve() for file in files)
        self._inputs = {path for path in resolved if path.name.lower().endswith(tuple(asked))}
        roots = [path if path.is_dir() else path.parent for path in options.paths]
        if options.manifest:
            roots = [*(roots or [options.manifest.parent]), *{file.parent for file in files}]
        try:
            self._root = os.path.commonpath([os.path.normpath(path.absolute()) for path in roots])
        except ValueError as error:
            raise InputError("to write files, measure one drive at a time") from error

    def of(self, file: Path) -> dict[str, Path]:
        targets = {}
        for ending, folder in self._folders.items():
            targets[ending] = target = (
                folder / f"{os.path.relpath(photo_of(file), self._root)}{ending}"
            )
            if target.resolve() in self._inputs:
                raise InputError(f"{target} is an input, and is not overwritten")
        return targets


class Plan:
    """Raises InputError for a wrong call, before any photo is read."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.study = _study(options)
        files = [photo.path for photo in self.study.photos if not photo.fault]
        if not files:
            raise InputError("there are no photos there")
        if options.calibrate and (len(files) > 1 or is_record(files[0])):
            raise InputError("--calibrate holds for one photo, so give just that one")
        work = ("line", "polygon", "regions", "calibrate", *_OUTPUTS)
        if options.detect and any(getattr(options, name) for name in work):
            raise InputError(
                "--detect only sorts photos: leave it out to measure or to write files"
            )
        self.settings = settings_of(options, typed_drawing(options))
        self._drawings = Drawings(options.regions, files) if options.regions else None
        self._targets = _Targets(options, files)

    def job(self, photo: Listed, threads: int | None = None) -> Job:
        reader = replace(self.settings.reader, threads=threads)
        profile = photo.profile or self.settings.profile
        settings = replace(self.settings, reader=reader, profile=profile)
        job = Job(photo.file, photo.path.absolute(), settings, fault=photo.fault)
        if photo.fault:
            return job
        try:
            match = self._drawings.match(photo.path) if self._drawings else None
            return replace(job, match=match, targets=self._targets.of(photo.path))
        except ValueError as error:
            return replace(job, fault=str(error))
