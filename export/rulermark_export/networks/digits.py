"""Finds digits and unit legends in a strip, at any quarter turn and mirrored."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rulermark.kinds import SYMBOLS
from rulermark.preprocess import ORIENTATIONS

from .layers import convolution

_OUTPUTS = [1, 4, len(SYMBOLS), ORIENTATIONS]


class DigitDetector(nn.Module):
    """(N, 2, H, W) to, at a quarter of that size: centre heat, boxes, symbols and orientations.

    A box is the offset to its centre and the log of its width and height, in cells.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            convolution(2, 16, (4, 4), 2), convolution(16, 32, (4, 4), 2), convolution(32, 48)
        )
        self.detail = convolution(48, 48)
        self.down = convolution(48, 64, (4, 4), 2)
        self.context = nn.ModuleList(
            convolution(64, 64, dilation=dilation) for dilation in ((1, 1), (2, 2), (1, 3))
        )
        self.merge = convolution(48 + 64, 96, (1, 1))
        self.last = convolution(96, 64, (1, 1))
        self.head = nn.Conv2d(64, sum(_OUTPUTS), 1)

    def forward(self, strips: Tensor) -> tuple[Tensor, ...]:
        fine = self.fine(strips)
        fine = fine + self.detail(fine)
        coarse = self.down(fine)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        merged = torch.cat([fine, functional.interpolate(coarse, scale_factor=2.0)], 1)
        heat, *others = torch.split(self.head(self.last(self.merge(merged))), _OUTPUTS, 1)
        return heat - 3, *others

    def loss(
        self, strips: Tensor, heat: Tensor, counted: Tensor, boxes: Tensor, labels: Tensor
    ) -> dict[str, Tensor]:
        heat_out, boxes_out, symbols_out, turns_out = self(strips)
        weights = heat**2 / (heat**2).sum().clamp(1)
        entropy = functional.binary_cross_entropy_with_logits(
            heat_out[:, 0], heat, reduction="none"
        )
        focus = (torch.sigmoid(heat_out[:, 0]) - heat) ** 2
        symbols, turns = (
            (functional.cross_entropy(out, label.long(), reduction="none") * weights).sum()
            for out, label in ((symbols_out, labels[:, 0]), (turns_out, labels[:, 1]))
        )
        return {
            "heat": 4 * (entropy * focus * counted).sum() / heat.sum().clamp(1),
            "box": 0.7 * ((boxes_out - boxes).abs().sum(1) * weights).sum(),
            "symbol": symbols,
            "turn": 0.4 * turns,
        }
