"""The `rulermark` command's options. Nothing heavy is imported until a command runs."""

import argparse
import io
import math
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from .commands.options import add_model_options, add_ruler_options, amount, whole
from .commands.web_options import add_web_commands
from .errors import InputError, MeasurementError, ModelError
from .terminal import printable, quieten


def _numbers(form: str, fits: Callable[[int], bool]) -> Callable[[str], list[float]]:
    def parse(text: str) -> list[float]:
        try:
            values = [float(part) for part in re.split(r"[\s,;()\[\]]+", text) if part]
        except ValueError:
            values = []
        if not (fits(len(values)) and all(map(math.isfinite, values))):
            raise argparse.ArgumentTypeError(f"need {form}, not {text!r}")
        return values

    return parse


def _add_one_photo(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    line = _numbers("x1,y1,x2,y2, or more points", lambda n: n >= 4 and n % 2 == 0)
    add("--line", type=line, action="append", default=[], metavar="X1,Y1,X2,Y2", help="a length")
    manual = _numbers("x1,y1,x2,y2,mm", lambda n: n == 5)
    add("--calibrate", type=manual, metavar="X1,Y1,X2,Y2,MM", help="set one photo's scale by hand")


def _add_shared(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    polygon = _numbers("x,y of three or more points", lambda n: n >= 6 and n % 2 == 0)
    add(
        "--polygon", type=polygon, action="append", default=[], metavar="X,Y,...", help="an outline"
    )
    add("--regions", type=Path, metavar="PATH", help="a file or folder of outlines or masks")
    add_ruler_options(command)
    add("--depth-mm", type=amount, default=0.0, metavar="MM", help="how far off the ruler's plane")
    add("--cm", dest="unit", action="store_const", const="cm", default="mm", help="report in cm")
    add("--json", action="store_true", help="print one JSON object a line")
    add_model_options(command)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rulermark",
        description="Find the ruler in a clinical photo, read it, and measure in millimetres.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    measure = commands.add_parser(
        "measure",
        help="read photos, and measure on them",
        description="Points are x,y in pixels of the upright photo, from its top left.",
    )
    add = measure.add_argument
    add("paths", type=Path, nargs="*", metavar="PATH", help="photos, folders or stored results")
    _add_one_photo(measure)
    _add_shared(measure)
    add("--detect", action="store_true", help="only say whether each photo holds a ruler")
    add("--overlay", type=Path, metavar="DIR", help="draw what was read and measured")
    add("--rectified", type=Path, metavar="DIR", help="write true-to-scale pictures")
    add("--save", type=Path, metavar="DIR", help="store results, to measure or compare later")
    archives = measure.add_argument_group("archives")
    add = archives.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help=".csv or .jsonl; run again to resume")
    add("--manifest", type=Path, metavar="CSV", help="a study's photos, in a column named file")
    add = archives.add_mutually_exclusive_group().add_argument
    add("--workers", type=whole(1, 1024), metavar="N", help="processes (one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")

    convert = commands.add_parser(
        "convert",
        help="write a true-to-scale picture for ImageJ, QuPath or a PACS",
        description="Beside OUT.dcm, what is measured goes into the DICOM report OUT.sr.dcm.",
    )
    add = convert.add_argument
    add("photo", type=Path, metavar="PHOTO", help="a photo or a stored result")
    add("out", type=Path, metavar="OUT", help=".tif for ImageJ, .ome.tif for QuPath, or .dcm")
    _add_one_photo(convert)
    _add_shared(convert)
    add("--px-per-mm", type=amount, metavar="N", help="the picture's scale (the ruler's own)")
    add("--patient-id", metavar="ID", help="for .dcm, from a photo that is not DICOM")
    add("--patient-name", metavar="FAMILY^GIVEN", help="the same")
    add("--overwrite", action="store_true", help="replace OUT if it exists")

    compare = commands.add_parser("compare", help="follow one lesion over two or more visits")
    add = compare.add_argument
    add("visits", type=Path, nargs="+", metavar="VISIT", help="photos or stored results, in order")
    _add_shared(compare)
    add("--lesion", metavar="NAME", help="which region, when a visit has several")
    add("--outline-mm", type=amount, metavar="MM", help="allowance for outlining (0.25)")
    add("--stretch-percent", type=amount, metavar="P", help="allowance for stretched tissue (3)")
    add("--picture", type=Path, metavar="FILE", help="draw the visits at one scale")
    add_web_commands(commands.add_parser)

    doctor = commands.add_parser("doctor", help="check this installation, and build its caches")
    add_model_options(doctor)
    doctor.add_argument("--json", action="store_true", help="print one JSON object a line")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if getattr(sys, "frozen", False):  # there, a worker process starts as this very program
        import_module("multiprocessing").freeze_support()
    parser = _parser()
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    quieten()
    try:
        return int(import_module(f".commands.{options.command}", __package__).run(options))
    except (InputError, MeasurementError, ModelError) as error:
        parser.exit(2, f"rulermark: {printable(error)}\n")
    except BrokenPipeError:  # as under `head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
