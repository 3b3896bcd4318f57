"""`rulermark doctor`."""

import argparse
import json

from ..health import examine
from ..terminal import printable


def run(options: argparse.Namespace) -> int:
    failed = False
    for found in examine(options.models, options.device):
        failed |= not found.ok
        if options.json:
            print(json.dumps(vars(found)), flush=True)
            continue
        lines = [f"{'ok' if found.ok else 'FAILED':6}  {found.check:20}  {found.detail}"]
        lines += [f"{'':28}  Remedy: {found.remedy}"] * (not found.ok)
        print(*map(printable, lines), sep="\n", flush=True)
    return int(failed)
