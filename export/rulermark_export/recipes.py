"""How each network is built, fed and trained."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import nn

from rulermark_geometry.arrays import Picture

from .networks.digits import DigitDetector
from .networks.glyphs import GlyphNetwork
from .networks.marks import MarkNetwork
from .networks.outline import OutlineNetwork
from .networks.paper import MaskRcnn, RetinaNet
from .networks.scout import Scout
from .networks.segmenter import Segmenter
from .optimisers import Muon
from .render.chance import Chance
from .render.scene import Assets
from .samples import digits, glyphs, marks, outline, paper, scout, segmenter


@dataclass(frozen=True)
class Choice:
    """What a user picks. The last three are for the paper's networks."""

    arch: str
    short_side_px: int = 0  # 0 for the recipe's own
    light: bool = False
    augment: bool = True


@dataclass(frozen=True)
class Recipe:
    build: Callable[[bool], Any]  # takes whether to start from ImageNet weights
    batch: Callable[[Chance, Assets, int], list[tuple[Picture, ...]]]
    batch_size: int
    steps: int
    learning_rate: float
    optimiser: Callable[[nn.Module], torch.optim.Optimizer] = Muon
    max_gradient: float = 3.0
    any_size: bool = True
    short_side_px: int = 0
    validation_batches: int = 0  # with none, the last weights are the ones exported
    save_every_steps: int = 100


_COMPACT = {
    "segmenter": Recipe(Segmenter, segmenter.batch, 16, 17700, 1.5e-3),
    "scout": Recipe(lambda _: Scout(), scout.batch, 32, 14000, 4e-3),
    "marks": Recipe(lambda _: MarkNetwork(), marks.batch, 24, 24000, 4e-3),
    "outline": Recipe(lambda _: OutlineNetwork(), outline.batch, 16, 6500, 4e-3, any_size=False),
    "digits": Recipe(lambda _: DigitDetector(), digits.batch, 24, 35000, 4e-3),
    "glyphs": Recipe(lambda _: GlyphNetwork(), glyphs.batch, 128, 32000, 3e-3, any_size=False),
}


def _sgd(network: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.SGD(network.parameters(), momentum=0.9, weight_decay=1e-4)


def _adam(network: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.Adam(network.parameters(), fused=True)


def _maskrcnn(choice: Choice) -> Recipe:
    """The paper's section III.B. It gives no size or batch: those are torchvision's."""
    short_side_px = choice.short_side_px or (192 if choice.light else 800)
    recipe = Recipe(
        partial(MaskRcnn, light=choice.light),
        partial(paper.masks, paper.Framing(short_side_px, 0, choice.augment)),
        batch_size=2,
        steps=20000,
        learning_rate=0.0025,
        optimiser=_sgd,
        max_gradient=math.inf,
        short_side_px=short_side_px,
        validation_batches=20,
        save_every_steps=250,
    )
    return _lightened(recipe, 3, 480, 8e-4) if choice.light else recipe


def _retinanet(choice: Choice) -> Recipe:
    """The paper's section III.C."""
    short_side_px = choice.short_side_px or (512 if choice.light else 900)
    framing = paper.Framing(
        short_side_px, min(48, short_side_px // 4) * choice.light, choice.augment
    )
    recipe = Recipe(
        partial(RetinaNet, light=choice.light),
        partial(paper.digits, framing),
        batch_size=4,
        steps=20000,
        learning_rate=1e-5,
        optimiser=_adam,
        max_gradient=1e-3,
        short_side_px=short_side_px,
        validation_batches=10,
        save_every_steps=250,
    )
    return _lightened(recipe, 3, 600, 1.5e-3) if choice.light else recipe


def _lightened(recipe: Recipe, batch_size: int, steps: int, learning_rate: float) -> Recipe:
    """For half an hour of one core, in which the paper's rates would hardly move the weights."""
    return replace(
        recipe,
        batch_size=batch_size,
        steps=steps,
        learning_rate=learning_rate,
        optimiser=Muon,
        max_gradient=3.0,
        validation_batches=6,
        save_every_steps=60,
    )


def recipe_for(choice: Choice) -> Recipe:
    if choice.arch not in _COMPACT:
        return {"maskrcnn": _maskrcnn, "retinanet": _retinanet}[choice.arch](choice)
    if choice != Choice(choice.arch):
        raise ValueError("--size, --light and --no-augment are for maskrcnn and retinanet")
    return _COMPACT[choice.arch]
