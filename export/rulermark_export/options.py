"""The command-line options that choose the renderer's backgrounds and fonts."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from rulermark import InputError

if TYPE_CHECKING:
    from .render.scene import Assets


def add_asset_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--backgrounds", type=Path, metavar="DIR", help="ruler-free photos (default: procedural)")
    add("--only", default="*", metavar="GLOB", help="use only the backgrounds with such names")
    add("--hold-out", metavar="GLOB", help="leave out the backgrounds with such names")
    add("--fonts", type=Path, metavar="DIR", help=".ttf and .otf files (default: Pillow's font)")
    add("--seed", type=int, default=0)


def load_assets(options: argparse.Namespace, procedural_share: float) -> "Assets":
    """Raises InputError when a folder holds nothing to use."""
    from .render.backgrounds import Backgrounds
    from .render.glyphs import Glyphs
    from .render.scene import Assets

    paths = []
    if options.backgrounds:
        paths = [
            path
            for path in sorted(options.backgrounds.rglob(options.only))
            if path.suffix.lower() in (".jpg", ".jpeg", ".png")
            and not (options.hold_out and path.match(options.hold_out))
        ]
        if not paths:
            raise InputError(f"no JPEG or PNG backgrounds in {options.backgrounds}")
    return Assets(Glyphs(options.fonts), Backgrounds(paths, procedural_share))
