"""Fine-tunes the compact networks for one site, and compares them with the shipped ones."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import msgspec
import torch
from tqdm import tqdm

from rulermark import Profile, Reader
from rulermark.photo import Photo, load_photo

from ..dataset import label_of
from ..exporting import export
from ..labels import Label
from ..recipes import Choice, recipe_for
from ..render.scene import Assets
from ..render.suites import shoot
from ..scoring import Outcome, score, summary
from ..tables import Table
from ..training import Plan, fit
from .photos import SitePhoto

STEPS = {"segmenter": 800, "marks": 1000, "outline": 500}
_RATE_SHARE = 0.1  # of the recipe's: at more, the other families are forgotten
_COLUMNS = ("photos", "answered %", "median %", "wrong", "Dice mean")


def _fit_alone(assets: Assets, threads: int, plan: Plan) -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(threads)
    fit(plan, assets)


def tune(folder: Path, template: Plan, assets: Assets) -> None:
    """Write tuned models to `folder`. Photos alone, with only outlines, tune the segmenter."""
    plans = [
        replace(
            template,
            choice=Choice(arch),
            steps=template.steps or steps,
            learning_rate=_RATE_SHARE * recipe_for(Choice(arch)).learning_rate,
        )
        for arch, steps in STEPS.items()
        if assets.ruler or arch == "segmenter"
    ]
    # Networks this small gain more from a core each than from sharing all of them.
    cores = os.cpu_count() or 1
    processes = min(cores, len(plans))
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        list(pool.map(partial(_fit_alone, assets, cores // processes), plans))
    for plan in plans:
        export(plan.choice.arch, plan.run, folder)


def _rendered(suite: str, assets: Assets, count: int) -> Iterator[tuple[Label, Photo]]:
    for index in range(count):
        shot = shoot(suite, index, assets)
        label = msgspec.convert({"file": ""} | label_of(shot), Label)
        if label.kind == "ruler":
            yield label, load_photo(shot.jpeg(shot.focal_35mm))


def before_and_after(
    folder: Path, assets: Assets, profile: Profile | None, test: Sequence[SitePhoto], count: int
) -> Table:
    """On the test split, on unseen renderings of the site's ruler, and on all other families."""
    real = ((photo.label(), load_photo(photo.path)) for photo in test)
    sets: dict[str, tuple[Iterable[tuple[Label, Photo]], Profile | None]] = {
        "the site's test photos": (real, profile),
        "the site's ruler, rendered": (
            _rendered("site", assets, count * bool(assets.ruler)),
            profile,
        ),
        "other families, rendered": (_rendered("families", assets, count), None),
    }
    readers, rows = {"before": Reader(), "after": Reader(models=folder)}, []
    for title, (photos, ruler) in sets.items():
        outcomes: dict[str, list[Outcome]] = {when: [] for when in readers}
        for label, photo in tqdm(photos, title, disable=None):
            for when, reader in readers.items():
                outcomes[when].append(score(label, reader.read(photo, ruler=ruler)))
        for when, each in outcomes.items():
            if rulers := [outcome for outcome in each if outcome.label.kind == "ruler"]:
                figures = summary(rulers)
                false = sum(o.failed for o in each if o.label.kind == "none")
                row = {"on": title, "models": when} | {name: figures[name] for name in _COLUMNS}
                rows.append(row | {"false rulers": false})
    return rows
