"""The geometry of rulermark: arrays in, arrays out. Points are (x, y)."""

from .lattice import count_ticks
from .quad import convex_hull, min_bounding_quad
from .side import measuring_side
from .valleys import find_valleys

__all__ = ["convex_hull", "count_ticks", "find_valleys", "measuring_side", "min_bounding_quad"]
