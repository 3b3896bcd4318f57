"""The options of the commands that run a local server. Nothing heavy is imported here."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .options import add_model_options, add_ruler_options, whole

if TYPE_CHECKING:
    from ..reader import Reader


def _add_shared(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--port", type=whole(0, 65535), default=0, metavar="N", help="0 takes a free one (0)")
    add_ruler_options(command)
    add_model_options(command)


def add_web_commands(add_command: Callable[..., argparse.ArgumentParser]) -> None:
    """Add `review` and `serve`."""
    review = add_command("review", help="check readings and measure, in the browser")
    add = review.add_argument
    add("folder", type=Path, nargs="?", metavar="FOLDER", help="photos; or drop them on the page")
    add("--no-browser", action="store_true", help="only print the page's address")
    _add_shared(review)

    serve = add_command(
        "serve",
        help="answer other programs on this computer over HTTP",
        description="The bearer token is RULERMARK_TOKEN, or is made and put in the ready line.",
    )
    add = serve.add_argument
    add("--max-mb", type=whole(1, 1000), default=100, metavar="MB", help="largest request (100)")
    add("--workers", type=whole(1, 256), default=2, metavar="N", help="photos read at once (2)")
    add("--queue", type=whole(0, 10_000), default=16, metavar="N", help="requests waiting (16)")
    add("--exit-with-stdin", action="store_true", help="end when standard input closes")
    _add_shared(serve)


def open_reader(options: argparse.Namespace) -> "Reader":
    from ..reader import Reader

    return Reader(
        tick_mm=options.tick_mm, ruler=options.ruler, models=options.models, device=options.device
    )
