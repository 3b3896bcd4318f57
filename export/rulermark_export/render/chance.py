"""Seeded random draws. The standard generator is ten times faster than NumPy's for scalars."""

import colorsys
import math
import random
from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")
Colour = tuple[float, float, float]


class Chance(random.Random):
    """A random generator with the draws that the renderer needs. Colours run from 0 to 1."""

    def hit(self, probability: float) -> bool:
        return self.random() < probability

    def sign(self) -> int:
        return 1 if self.hit(0.5) else -1

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def colour(self, saturation: tuple[float, float], value: tuple[float, float]) -> Colour:
        return colorsys.hsv_to_rgb(self.random(), self.uniform(*saturation), self.uniform(*value))

    def warm(self, hue: tuple[float, float], saturation: float, low: float) -> Colour:
        """A colour in a range of hues, at least `low` bright, for skin, wood and the like."""
        return colorsys.hsv_to_rgb(
            self.uniform(*hue) % 1, saturation * self.uniform(0.5, 1.3), self.uniform(low, 0.97)
        )

    def skin(self) -> Colour:
        return self.warm((-0.02, 0.09), 0.45, 0.25)
