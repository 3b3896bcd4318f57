"""The `rulermark-train` command."""

import argparse
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from .options import add_asset_options, load_assets

_ARCHITECTURES = ("segmenter", "marks", "digits", "outline")
_PROCEDURAL_SHARE = 0.3


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rulermark-train", description="Make rulermark's models.")
    commands = parser.add_subparsers(dest="command", required=True)
    render = commands.add_parser("render", help="write rendered photos with their truth")
    render.add_argument("folder", type=Path)
    render.add_argument("--suite", choices=("tapes", "families", "no-ruler"), default="families")
    render.add_argument("--count", type=int, default=20)
    render.add_argument("--size", type=int, nargs=2, default=(1280, 960), metavar=("W", "H"))
    fit = commands.add_parser("fit", help="train a network, or go on from its checkpoint")
    fit.add_argument("--steps", type=int, help="in all (default: as the shipped model)")
    fit.add_argument("--workers", type=int, default=0, help="rendering processes (default: none)")
    fit.add_argument("--no-pretrained", action="store_true", help="download no ImageNet weights")
    export = commands.add_parser("export", help="write a trained network as ONNX")
    export.add_argument("folder", type=Path)
    for command in (render, fit):
        add_asset_options(command)
    for command in (fit, export):
        command.add_argument("--arch", choices=_ARCHITECTURES, required=True)
        command.add_argument("--run", type=Path, default=Path("runs"), help="checkpoints and logs")
    return parser


def _run(options: argparse.Namespace) -> None:
    if options.command == "export":
        from .exporting import export

        export(options.arch, options.run, options.folder)
        return
    import cv2

    cv2.setNumThreads(1)  # the pictures are too small to share out
    assets = load_assets(options, _PROCEDURAL_SHARE if options.command == "fit" else 0)
    if options.command == "render":
        from .dataset import render_folder

        size_px = options.size[0], options.size[1]
        render_folder(options.folder, options.suite, options.count, assets, options.seed, size_px)
    else:
        from .training import fit

        pretrained = not options.no_pretrained
        fit(
            options.arch,
            options.run,
            assets,
            options.steps,
            options.seed,
            pretrained,
            options.workers,
        )


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.command != "render" and not all(map(find_spec, ("torch", "timm", "onnx"))):
        parser.error("training needs the train extra: pip install '.[train]' in the repository")
    try:
        _run(options)
    except (OSError, ValueError) as error:
        parser.exit(1, f"rulermark-train: {error}\n")
    return 0
