"""Outlines and lines drawn in other tools, and the photos that they belong to."""

from .drawing import Drawing, Line
from .matching import Drawings, Match

__all__ = ["Drawing", "Drawings", "Line", "Match"]
