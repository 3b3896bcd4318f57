"""How each shipped network is built, fed, trained and exported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rulermark_geometry.arrays import Picture

from .networks.digits import DigitDetector
from .networks.marks import MarkNetwork
from .networks.outline import OutlineNetwork
from .networks.segmenter import Segmenter
from .render.chance import Chance
from .render.scene import Assets
from .samples import digits, marks, outline, segmenter


@dataclass(frozen=True)
class Recipe:
    build: Callable[[bool], Any]  # takes whether to start from ImageNet weights
    batch: Callable[[Chance, Assets, int], list[tuple[Picture, ...]]]
    batch_size: int
    steps: int
    learning_rate: float
    outputs: tuple[str, ...]
    any_size: bool = True


RECIPES = {
    "segmenter": Recipe(Segmenter, segmenter.batch, 16, 12500, 1.5e-3, ("planes",)),
    "marks": Recipe(
        lambda _: MarkNetwork(), marks.batch, 24, 13000, 4e-3, ("heat", "kinds", "traits")
    ),
    "outline": Recipe(lambda _: OutlineNetwork(), outline.batch, 16, 6500, 4e-3, ("body",), False),
    "digits": Recipe(
        lambda _: DigitDetector(),
        digits.batch,
        24,
        12000,
        4e-3,
        ("heat", "boxes", "symbols", "turns"),
    ),
}
