"""The `rulermark-bench` command's options."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from rulermark import InputError, ModelError
from rulermark_export.options import add_asset_options
from rulermark_export.tables import show


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rulermark-bench", description="Measure rulermark.")
    add_command = parser.add_subparsers(dest="command", required=True).add_parser
    accuracy = add_command("accuracy", help="read a labelled folder")
    add = accuracy.add_argument
    add("--method", choices=("ours", "paper"), default="ours", help="paper: also by its steps")
    add("--sheet", type=Path, metavar="FILE", help="draw the failures on one picture")
    add("--variants", action="store_true", help="also turned, mirrored and at JPEG quality 60")
    add("--cues", action="store_true", help="also with each cue left out")
    add("--curve", action="store_true", help="also at other refusal thresholds")
    paper = add_command("paper", help="the paper's tables, for a labelled folder")
    area = add_command("area", help="measure the lesions of a rendered folder of tapes")
    warp = add_command("warp", help="view square-on photos from known angles")
    digits = add_command("digits", help="AP50 of each digit, on rendered strips")
    digits.add_argument("--count", type=int, default=1000, help="strips")
    latency = add_command("latency", help="time each stage, a new process, and the geometry")
    add = latency.add_argument
    add("--plot", type=Path, metavar="FILE", help="draw the stages, as .png, .svg or .pdf")
    add("--paper-models", type=Path, metavar="DIR", help="also time the paper's two networks")
    add("--warm", action="store_true", help="time only warm reads")
    interfaces = add_command("interfaces", help="time a batch, the service and the review page")
    load = add_command("load", help="a large archive, many requests, and many threads")
    add = load.add_argument
    add("--count", type=int, default=10_000, help="photos in the archive; 0 leaves a part out")
    add("--workers", type=int, nargs="+", default=(1, 2), metavar="N", help="for the archive")
    add("--requests", type=int, default=2000, help="to the service, from 8 clients")
    add("--reads", type=int, default=20_000, help="by 4 threads")

    for command in (accuracy, paper, area, warp):
        command.add_argument("folder", type=Path, help="photos with a labels.jsonl")
        command.add_argument("--count", type=int, help="only the first so many")
    for command in (latency, interfaces):
        add = command.add_argument
        add("photos", type=Path, nargs="*", help="default: rendered ones")
        add("--megapixels", type=float, nargs="+", default=(0.3, 2, 12, 48), metavar="MP")
        add("--repeats", type=int, default=15)
    for command in (digits, latency, interfaces, load):
        add_asset_options(command)
    for command in (accuracy, paper, area, warp, digits, latency):
        add = command.add_argument
        add("--threads", type=int, help="for each network (default: all cores)")
        add("--device", default="auto", help="auto, cpu, cuda, directml or another provider")
        if command is not latency:
            add("--models", type=Path, metavar="DIR", help="default: the shipped ones")
    for command in (accuracy, paper, area, warp, digits, latency, interfaces, load):
        command.add_argument("--json", action="store_true")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        tables = getattr(import_module(".commands", __package__), options.command)(options)
    except (InputError, ModelError, OSError) as error:
        parser.exit(1, f"rulermark-bench: {error}\n")
    show(tables, options.json)
    return 0
