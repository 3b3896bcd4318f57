"""Outlines the ruler that a known row of ticks lies on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rulermark.surround import COLUMNS, ROWS

from .layers import convolution


class _Across(nn.Module):
    """Tells each cell of its whole row and column, since a ruler's edges run straight."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.rows = convolution(channels, channels, (5, 1))
        self.columns = convolution(channels, channels, (1, 5))
        self.mix = convolution(channels, channels, (1, 1))

    def forward(self, features: Tensor) -> Tensor:
        rows, columns = features.shape[2] // 4, features.shape[3] // 5
        lines = self.rows(features[..., columns:-columns].mean(3, keepdim=True))
        lines = lines + self.columns(features[:, :, rows:-rows].mean(2, keepdim=True))
        mixed: Tensor = features + self.mix(features + lines)
        return mixed


class OutlineNetwork(nn.Module):
    """(N, 4, ROWS, COLUMNS) to the body's logits, (N, 1, ROWS, COLUMNS)."""

    def __init__(self) -> None:
        super().__init__()
        self.half_size = convolution(4, 16, (4, 4), 2)
        self.quarter = convolution(16, 32, (4, 4), 2)
        self.place = nn.Parameter(torch.zeros(1, 32, ROWS // 4, COLUMNS // 4))
        self.across = _Across(32)
        self.down = convolution(32, 48, (4, 4), 2)
        self.context = nn.ModuleList(
            convolution(48, 48, dilation=dilation) for dilation in ((1, 1), (2, 3), (3, 6))
        )
        self.again = _Across(48)
        self.up = nn.Conv2d(48, 32, 1)
        self.merge = nn.Sequential(convolution(32, 32), _Across(32), nn.Conv2d(32, 16, 1))
        self.head = nn.Sequential(convolution(16, 16, (1, 1)), nn.Conv2d(16, 4, 3, padding=1))

    def forward(self, surrounds: Tensor) -> Tensor:
        half = self.half_size(surrounds)
        quarter = self.across(self.quarter(half) + 4 * self.place)
        coarse = self.down(quarter)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        merged = self.merge(quarter + _doubled(self.up(self.again(coarse))))
        return functional.pixel_shuffle(self.head(half + _doubled(merged)), 2)

    def loss(self, surrounds: Tensor, masks: Tensor, areas: Tensor) -> dict[str, Tensor]:
        logits = self(surrounds)[:, 0]
        chances = torch.sigmoid(logits)
        misses, total = (((chances - masks) ** 2 * areas), (chances**2 + masks**2) * areas)
        entropy = functional.binary_cross_entropy_with_logits(logits, masks, surrounds[:, 3])
        return {
            "entropy": 3 * entropy,
            "dice": (misses.sum((1, 2)) / (total.sum((1, 2)) + 1)).mean(),
        }


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
