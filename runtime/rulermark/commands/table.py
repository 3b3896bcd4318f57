"""Reports as lines for a person to read."""

import re
from collections import Counter

from ..report import Json
from ..terminal import printable


def size_text(size: Json, unit: str, sign: str = "") -> str:
    digits = {"cm": 2, "cm2": 3}.get(unit, 1)
    value, low, high = (f"{size[key]:{sign}.{digits}f}" for key in ("value", "low", "high"))
    return f"{value} {unit} ({low} to {high})"


def _sizes(entry: Json) -> list[tuple[str, str]]:
    matches = (re.fullmatch(r"(.+)_([mc]m2?)", key) for key in entry)
    return [
        (match[1].replace("_", " "), size_text(entry[match[0]], match[2]))
        for match in matches
        if match and isinstance(entry[match[0]], dict)
    ]


def outcome(result: Json) -> str:
    return f"{result['status']}: {result['reason']}" if result["reason"] else str(result["status"])


def counts(outcomes: Counter[str]) -> str:
    """By status, each followed by its reasons."""
    statuses = Counter[str]()
    for name, count in outcomes.items():
        statuses[name.partition(": ")[0]] += count
    lines = [f"{outcomes.total():7}  in all"]
    for status, total in statuses.most_common():
        lines.append(f"{total:7}  {status}")
        reasons = ((name.partition(": "), count) for name, count in outcomes.most_common())
        lines += [f"{n:11}  {why}" for (own, _, why), n in reasons if why and own == status]
    return "\n".join(lines)


def heading(width: int) -> str:
    return f"{'file':{width}}  {'status':10}  {'px/mm':>7}  {'unit from':10}  tilt"


def rows(result: Json, width: int) -> list[str]:
    head = f"{printable(result['file']):{width}}  {result['status']:10}"
    if result["px_per_mm"] is None:
        note = f"{result['reason']}: {result['message']}" if result.get("reason") else ""
        return [f"{head}  {note}".rstrip()]
    tilt = "{value:.0f} deg ({low:.0f} to {high:.0f})".format(**result["tilt_deg"])
    lines = [f"{head}  {result['px_per_mm']:7.2f}  {result['unit_source']:10}  {tilt}"]
    lines[0] += ", bent" * result["bent"]
    for number, entry in enumerate(result["measurements"], 1):
        name = printable(f"{number} {entry['name']}")
        for label, text in _sizes(entry) or [("not measured", printable(entry["error"]))]:
            lines.append(f"  {name:12}  {label:15}  {text}")
            name = ""
    return lines + [f"  {'':12}  {label:15}  {text}" for label, text in _sizes(result)]
