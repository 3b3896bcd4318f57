"""The `rulermark-bench` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from rulermark import InputError, ModelError
from rulermark_export.options import add_asset_options, load_assets

from .tables import Table, show


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rulermark-bench", description="Measure rulermark.")
    commands = parser.add_subparsers(dest="command", required=True)
    accuracy = commands.add_parser("accuracy", help="read a labelled folder")
    add = accuracy.add_argument
    add("--sheet", type=Path, metavar="FILE", help="draw the failures on one picture")
    add("--variants", action="store_true", help="also turned, mirrored and at JPEG quality 60")
    add("--cues", action="store_true", help="also with each cue left out")
    add("--curve", action="store_true", help="also at other refusal thresholds")
    area = commands.add_parser("area", help="measure the lesions of a rendered folder of tapes")
    warp = commands.add_parser("warp", help="view square-on photos from known angles")
    digits = commands.add_parser("digits", help="AP50 of each digit, on rendered strips")
    digits.add_argument("--count", type=int, default=1000, help="strips")
    latency = commands.add_parser("latency", help="time each stage")
    latency.add_argument("photos", type=Path, nargs="*", help="default: rendered ones")
    latency.add_argument("--repeats", type=int, default=15)
    for command in (accuracy, area, warp):
        command.add_argument("folder", type=Path, help="photos with a labels.jsonl")
        command.add_argument("--count", type=int, help="only the first so many")
    for command in (digits, latency):
        add_asset_options(command)
    for command in (accuracy, area, warp, digits):
        command.add_argument("--models", type=Path, metavar="DIR", help="default: the shipped ones")
    for command in commands.choices.values():
        command.add_argument("--threads", type=int, help="for each network (default: all cores)")
        command.add_argument("--json", action="store_true")
    return parser


def _on_folder(options: argparse.Namespace) -> dict[str, Table]:
    from rulermark import Reader

    from . import accuracy, perspective, robustness
    from .labels import load_labels

    folder, labels = options.folder, load_labels(options.folder)[: options.count]
    reader = Reader(models=options.models, threads=options.threads)
    if options.command == "area":
        return {"Area of a lesion": perspective.areas(reader, folder, labels)}
    if options.command == "warp":
        return {"15 mm across a warped ruler": perspective.warps(reader, folder, labels)}
    outcomes = accuracy.read_all(reader, folder, labels)
    tables = accuracy.tables(outcomes)
    if options.sheet:
        accuracy.contact_sheet(options.sheet, folder, outcomes)
    if options.variants:
        tables["The same photos, changed"] = robustness.variants(reader, folder, outcomes)
    if options.cues:
        tables["What each cue adds"] = robustness.cues(reader, folder, outcomes)
    if options.curve:
        tables["Answered against wrong"] = robustness.curve(reader, folder, labels)
    return tables


def _run(options: argparse.Namespace) -> dict[str, Table]:
    if options.threads:
        import cv2

        cv2.setNumThreads(options.threads)
    if options.command == "digits":
        from rulermark.networks import SHIPPED, Networks

        from .digits import precision_table

        networks, assets = (
            Networks(options.models or SHIPPED, options.threads),
            load_assets(options, 0),
        )
        return {
            "Digits and legends": precision_table(networks, assets, options.count, options.seed)
        }
    if options.command == "latency":
        from . import latency

        photos = {path.name: path.read_bytes() for path in options.photos}
        photos = photos or latency.rendered_photos(load_assets(options, 0), options.seed)
        return latency.tables(photos, options.repeats, options.threads)
    return _on_folder(options)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        show(_run(options), options.json)
    except (InputError, ModelError, OSError) as error:
        parser.exit(1, f"rulermark-bench: {error}\n")
    return 0
