"""The options of the commands that run a local server. Nothing heavy is imported here."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..reader import Reader


def _whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"need a whole number, {low} to {high}, not {text!r}")
        return int(text)

    return parse


def _add_shared(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--port", type=_whole(0, 65535), default=0, metavar="N", help="0 takes a free one (0)")
    ruler = command.add_mutually_exclusive_group().add_argument
    ruler("--tick-mm", type=float, metavar="MM", help="the distance between the finest ticks")
    ruler("--ruler", metavar="NAME|FILE", help="a profile: unc-15, williams, marquis, who or TOML")
    add("--models", type=Path, metavar="DIR", help="a folder of exported models")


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
    add("--max-mb", type=_whole(1, 1000), default=100, metavar="MB", help="largest request (100)")
    add("--workers", type=_whole(1, 256), default=2, metavar="N", help="photos read at once (2)")
    add("--queue", type=_whole(0, 10_000), default=16, metavar="N", help="requests waiting (16)")
    add("--exit-with-stdin", action="store_true", help="end when standard input closes")
    _add_shared(serve)


def open_reader(options: argparse.Namespace) -> "Reader":
    from ..reader import Reader

    return Reader(tick_mm=options.tick_mm, ruler=options.ruler, models=options.models)
