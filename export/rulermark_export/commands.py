"""What each `rulermark-train` command does. PyTorch is imported only by those that need it."""

import argparse
import sys
from dataclasses import replace
from functools import partial

import cv2

from rulermark import InputError
from rulermark.manifest import SHIPPED, read_manifest
from rulermark.profiles import choose_profile

from .dataset import render_folder
from .options import load_assets
from .render.scene import Assets
from .site.patients import read_patients
from .site.photos import SitePhoto, draw_photo, load_site_photos, split_by_patient
from .site.ruler import site_family
from .tables import show

_PROCEDURAL_SHARE = 0.3


def _assets(options: argparse.Namespace, procedural_share: float) -> Assets:
    cv2.setNumThreads(1)  # the pictures are too small to share out
    ruler = site_family(choose_profile(options.ruler, options.tick_mm), options.scan)
    return replace(load_assets(options, procedural_share), ruler=ruler)


def _sources(options: argparse.Namespace) -> tuple[Assets, Assets, list[SitePhoto]]:
    """What to train on, what to validate on, and the site's test photos."""
    assets = _assets(options, _PROCEDURAL_SHARE)
    if not options.photos:
        if options.labels or options.patients or options.photo_share is not None:
            raise InputError("--labels, --patients and --photo-share need --photos")
        return assets, assets, []
    share = assets.photo_share if options.photo_share is None else options.photo_share
    if not 0 < share <= 1:
        raise InputError(f"--photo-share must be above 0 and at most 1, not {share}")
    patients = read_patients(options.patients, options.photos) if options.patients else {}
    photos = load_site_photos(options.photos, options.labels or options.photos, patients)
    training, validation, test = split_by_patient(photos)
    counts = f"{len(training)} to train on, {len(validation)} to validate and {len(test)} to test"
    print(f"{len(photos)} labelled photos: {counts}", file=sys.stderr)
    return (
        replace(assets, photos=partial(draw_photo, training), photo_share=share),
        replace(assets, photos=partial(draw_photo, validation), photo_share=1),
        test,
    )


def _architectures(options: argparse.Namespace) -> list[str]:
    return list(read_manifest(SHIPPED)) if options.arch == "compact" else [options.arch]


def render(options: argparse.Namespace) -> None:
    size_px, assets = (options.size[0], options.size[1]), _assets(options, 0)
    render_folder(options.folder, options.suite, options.count, assets, options.seed, size_px)


def fit(options: argparse.Namespace) -> None:
    from . import exporting, training
    from .recipes import Choice
    from .svhn import Svhn

    if options.photos and options.arch in ("scout", "marks", "digits", "glyphs", "outline"):
        raise InputError(f"{options.arch} learns from rendered ticks: give --ruler or --scan")
    if options.svhn and (options.arch != "retinanet" or options.photos):
        raise InputError("--svhn is for retinanet, without --photos")
    assets, validation, _ = _sources(options)
    if options.svhn:
        assets = validation = replace(assets, photos=Svhn(options.svhn), photo_share=1)
    for arch in _architectures(options):
        choice = Choice(arch, options.size, options.light, not options.no_augment)
        names = ("run", "start", "steps", "learning_rate", "seed", "device", "workers")
        plan = training.Plan(choice, **{name: getattr(options, name) for name in names})
        training.fit(plan, assets, validation)
        if options.export:
            exporting.export(arch, options.run, options.export)


def export(options: argparse.Namespace) -> None:
    from . import exporting

    for arch in _architectures(options):
        exporting.export(arch, options.run, options.folder)


def tune(options: argparse.Namespace) -> None:
    from .recipes import Choice
    from .site import tuning
    from .training import Plan

    assets, _, test = _sources(options)
    if not (assets.ruler or assets.photos):
        raise InputError("describe the ruler with --ruler, --tick-mm or --scan, or give --photos")
    names = ("steps", "seed", "device", "workers")
    settings = {name: getattr(options, name) for name in names}
    plan = Plan(Choice("segmenter"), options.folder / "run", "shipped", **settings)
    tuning.tune(options.folder, plan, assets)
    profile = choose_profile(options.ruler, options.tick_mm)
    rows = tuning.before_and_after(options.folder, assets, profile, test, options.count)
    show({"Before and after": rows}, options.json)
