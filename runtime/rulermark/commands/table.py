"""Reports as lines for a person to read."""

import re

from ..report import Json


def printable(text: object) -> str:
    """File and lesion names stay text: a terminal would obey their control characters."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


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
