"""The `rulermark-train` command."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from rulermark import ModelError
from rulermark.commands.options import add_ruler_options, whole
from rulermark.extras import require
from rulermark.manifest import ARCHITECTURES

from .options import add_asset_options

_ARCHITECTURES = tuple(ARCHITECTURES)
_COUNT = whole(1, 10**9)


def _add_training_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--photos", type=Path, metavar="DIR", help="a site's photos, in a folder for each patient")
    add("--labels", type=Path, metavar="PATH", help="COCO or LabelMe (default: beside the photos)")
    add(
        "--patients", type=Path, metavar="CSV", help="columns file and patient, in place of folders"
    )
    add("--photo-share", type=float, metavar="0..1", help="of the scenes; the rest are rendered")
    add("--steps", type=_COUNT, help="in all (default: the recipe's)")
    add("--device", choices=("auto", "cpu", "cuda"), default="auto")
    add("--workers", type=int, default=0, help="rendering processes (default: none)")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rulermark-train", description="Make rulermark's models.")
    commands = parser.add_subparsers(dest="command", required=True)
    render = commands.add_parser("render", help="write rendered photos with their truth")
    fit = commands.add_parser("fit", help="train a network, or go on from its checkpoint")
    export = commands.add_parser("export", help="write a trained network as ONNX")
    tune = commands.add_parser("tune", help="fine-tune the shipped models for a site's ruler")
    for command in (render, export, tune):
        command.add_argument("folder", type=Path, help="to write to")
    for command in (fit, export):
        help_text = "compact: each shipped network"
        choices = (*_ARCHITECTURES, "compact")
        command.add_argument("--arch", choices=choices, required=True, help=help_text)
        command.add_argument("--run", type=Path, default=Path("runs"), help="checkpoints and logs")

    add = render.add_argument
    add(
        "--suite",
        choices=("tapes", "families", "decimal-inches", "no-ruler", "site"),
        default="families",
    )
    add("--count", type=_COUNT, default=20)
    add("--size", type=_COUNT, nargs=2, default=(1280, 960), metavar=("W", "H"))

    add = fit.add_argument
    starts = "imagenet (default), coco, shipped, random, a folder of models or a weights file"
    add("--start", default="imagenet", metavar="FROM", help=starts)
    add("--no-pretrained", dest="start", action="store_const", const="random", help="start random")
    add("--learning-rate", type=float, metavar="RATE", help="default: the recipe's")
    add("--export", type=Path, metavar="DIR", help="export it there at the end")
    add = fit.add_argument_group("maskrcnn and retinanet").add_argument
    add("--size", type=_COUNT, default=0, metavar="PX", help="short side (default: 800 and 900)")
    add("--light", action="store_true", help="a recipe that a CPU can afford")
    add("--no-augment", action="store_true")
    add("--svhn", type=Path, metavar="DIR", help="pretrain retinanet on this SVHN folder alone")

    tune.add_argument("--count", type=_COUNT, default=200, help="rendered photos to compare on")
    tune.add_argument("--json", action="store_true")
    for command in (render, fit, tune):
        add_asset_options(command)
        add_ruler_options(command)
        command.add_argument("--scan", type=Path, metavar="FILE", help="a flat scan of it")
    for command in (fit, tune):
        _add_training_options(command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        if options.command != "render":
            require("train", "torch", "torchvision", "timm", "onnx", "h5py")
        getattr(import_module(".commands", __package__), options.command)(options)
    except (OSError, ValueError, ModelError) as error:
        parser.exit(1, f"rulermark-train: {error}\n")
    except KeyboardInterrupt:
        return 130
    return 0
