"""What each `rulermark-bench` command measures."""

import argparse

import cv2

from rulermark import Reader
from rulermark.extras import require
from rulermark.networks import Networks
from rulermark.photo import load_photo
from rulermark_export.labels import load_labels
from rulermark_export.options import load_assets
from rulermark_export.tables import Table

from . import accuracy as scores
from . import paper_tables, perspective, robustness
from .digits import precision_table

Tables = dict[str, Table]
_TIMING_NEEDS = ("cpuinfo", "matplotlib", "psutil", "scipy")


def _reader(options: argparse.Namespace) -> Reader:
    if options.threads:
        cv2.setNumThreads(options.threads)
    models = getattr(options, "models", None)
    return Reader(models=models, threads=options.threads, device=options.device)


def _networks(options: argparse.Namespace) -> Networks:
    return Networks(options.models, options.threads, options.device)


def accuracy(options: argparse.Namespace) -> Tables:
    folder, labels = options.folder, load_labels(options.folder)[: options.count]
    outcomes = scores.read_all(reader := _reader(options), folder, labels)
    tables = scores.tables(outcomes)
    if options.method == "paper":
        rulers = [outcome for outcome in outcomes if outcome.label.mm]
        pairs = paper_tables.pair_up(_networks(options), folder, rulers)
        tables["Both methods"] = paper_tables.method_table(pairs)
    if options.sheet:
        scores.contact_sheet(options.sheet, folder, outcomes)
    if options.variants:
        tables["The same photos, changed"] = robustness.variants(reader, folder, outcomes)
    if options.cues:
        tables["What each cue adds"] = robustness.cues(reader, folder, outcomes)
    if options.curve:
        tables["Answered against wrong"] = robustness.curve(reader, folder, labels)
    return tables


def paper(options: argparse.Namespace) -> Tables:
    labels = load_labels(options.folder)[: options.count]
    outcomes = scores.read_all(_reader(options), options.folder, labels)
    return paper_tables.tables(paper_tables.pair_up(_networks(options), options.folder, outcomes))


def area(options: argparse.Namespace) -> Tables:
    labels = load_labels(options.folder)[: options.count]
    return {"Area of a lesion": perspective.areas(_reader(options), options.folder, labels)}


def warp(options: argparse.Namespace) -> Tables:
    labels = load_labels(options.folder)[: options.count]
    table = perspective.warps(_reader(options), options.folder, labels)
    return {"15 mm across a warped ruler": table}


def digits(options: argparse.Namespace) -> Tables:
    assets = load_assets(options, 0)
    table = precision_table(_networks(options), assets, options.count, options.seed)
    return {"Digits and legends": table}


def _photos(options: argparse.Namespace) -> dict[str, bytes]:
    require("bench", *_TIMING_NEEDS)
    from .latency import rendered_photos

    photos = {path.name: path.read_bytes() for path in options.photos}
    return photos or rendered_photos(load_assets(options, 0), options.seed, options.megapixels)


def latency(options: argparse.Namespace) -> Tables:
    photos, reader, repeats = _photos(options), _reader(options), options.repeats
    from . import latency, plot, rivals, startup

    machine, warm = latency.machine_table(reader), latency.warm_tables(reader, photos, repeats)
    tables = {"Machine": machine} | warm
    if options.plot:
        totals, stages = warm.values()
        title = "{processor}, {cores} cores".format(**machine[0])
        plot.plot_stages(options.plot, totals, stages, title)
    if options.warm:
        return tables
    cold = startup.startup_table(photos, min(repeats, 5), options.threads, options.device)
    beside = rivals.geometry_table(min(repeats, 5))
    if options.paper_models:
        assets, seeds = load_assets(options, 0), range(options.seed, options.seed + 21)
        tapes = [load_photo(latency.rendered_photo(assets, "tapes", s, 2)).rgb for s in seeds]
        beside += rivals.networks_table(reader, tapes, options.paper_models, options.threads)
    return tables | {"A new process": cold, "Beside other ways": beside}


def interfaces(options: argparse.Namespace) -> Tables:
    photos = _photos(options)
    from . import archive, service

    return {
        "A batch": archive.batch_table(photos, 20 * options.repeats),
        "The service, for one client": service.latency_table(photos, options.repeats),
        "Opening a photo on the page": service.page_table(photos, options.repeats),
    }


def load(options: argparse.Namespace) -> Tables:
    require("bench", *_TIMING_NEEDS)
    from . import archive, service, threads
    from .latency import rendered_photo

    assets, seed, tables = load_assets(options, 0), options.seed, {}
    photos = {str(n): rendered_photo(assets, "tapes", seed + n, 0.3) for n in range(11)}
    if options.count:
        tables["An archive"] = archive.archive_table(assets, options.count, seed, options.workers)
    if options.requests:
        tables["The service, for 8 clients"] = service.load_table(photos, options.requests)
    if options.reads:
        tables["One Reader, shared"] = threads.threads_table(list(photos.values()), options.reads)
    return tables
