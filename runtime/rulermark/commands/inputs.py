"""Turns the options that the commands share into settings."""

import argparse

import numpy as np

from ..drawings import Drawing, Line
from ..errors import InputError, MeasurementError
from ..opening import ReaderOptions, Settings
from ..profiles import choose_profile
from ..region import Region


def reader_options(options: argparse.Namespace, threads: int | None = None) -> ReaderOptions:
    return ReaderOptions(options.models and options.models.absolute(), threads, options.device)


def typed_drawing(options: argparse.Namespace) -> Drawing:
    try:
        regions = [Region.from_rings([np.reshape(values, (-1, 2))]) for values in options.polygon]
    except MeasurementError as error:
        raise InputError(f"--polygon: {error}") from error
    return Drawing(regions=regions, lines=[Line(np.reshape(v, (-1, 2))) for v in options.line])


def settings_of(options: argparse.Namespace, typed: Drawing) -> Settings:
    manual = getattr(options, "calibrate", None)
    return Settings(
        reader_options(options),
        choose_profile(options.ruler, options.tick_mm),
        manual and tuple(manual),
        typed,
        options.depth_mm,
        options.unit,
        getattr(options, "detect", False),
    )
