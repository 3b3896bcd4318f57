"""Options that several commands share. Nothing heavy is imported here."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path


def amount(text: str) -> float:
    """A number from 0 up, with a decimal point or comma."""
    try:
        if 0 <= (value := float(text.replace(",", "."))) < math.inf:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"need a number from 0 up, not {text!r}")


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"need a whole number, {low} to {high}, not {text!r}")
        return int(text)

    return parse


def add_ruler_options(command: argparse.ArgumentParser) -> None:
    add = command.add_mutually_exclusive_group().add_argument
    add("--tick-mm", type=amount, metavar="MM", help="the distance between the finest ticks")
    add("--ruler", metavar="NAME|FILE", help="a profile: unc-15, williams, marquis, who or TOML")


def add_model_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--models", type=Path, metavar="DIR", help="a folder of exported models")
    add("--device", default="auto", help="auto (the default), cpu, cuda, directml or another")
