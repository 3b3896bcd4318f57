"""Draws the time of each stage."""

from pathlib import Path

from matplotlib.figure import Figure

from rulermark.files import write_atomically
from rulermark_export.tables import Table

from .latency import STAGES


def plot_stages(path: Path, warm: Table, stages: Table, title: str) -> None:
    """Stacked medians for each photo, with the whole read's p95 and a plain decode marked."""
    figure = Figure((9, 1.8 + 0.5 * len(warm)), layout="constrained")
    axes, places = figure.subplots(), range(len(warm))
    medians = [row for row in stages if row["ms at"] == "p50"]
    starts_ms = [0.0] * len(warm)
    for stage in (*STAGES, "other"):
        times_ms = [float(str(row[stage])) for row in medians]
        axes.barh(places, times_ms, left=starts_ms, label=stage)
        starts_ms = [start + time for start, time in zip(starts_ms, times_ms, strict=True)]
    for column, label, marker in (("imdecode ms", "cv2.imdecode", "d"), ("p95 ms", "p95", "|")):
        times_ms = [float(str(row[column])) for row in warm]
        axes.scatter(times_ms, places, color="black", marker=marker, label=label, zorder=3)
    axes.set_yticks(places, [str(row["photo"]) for row in warm], parse_math=False)
    axes.set(xlabel="ms", title=title)
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=5)
    with write_atomically(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower() or "png")
