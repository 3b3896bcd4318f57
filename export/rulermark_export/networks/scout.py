"""Says where in a large frame a row of ticks may be, at a tenth of the segmenter's cost."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import convolution


class Scout(nn.Module):
    """(N, 1, H, W) to logits, one for each square of SCOUT_STRIDE pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(convolution(1, 16, (6, 6), 4), convolution(16, 32, (3, 3), 2))
        self.detail = convolution(32, 32)
        self.down = convolution(32, 48, (4, 4), 2)
        self.context = nn.ModuleList(
            convolution(48, 48, dilation=dilation) for dilation in ((1, 1), (2, 2))
        )
        self.head = nn.Conv2d(48, 1, 1)

    def forward(self, frames: Tensor) -> Tensor:
        fine = self.fine(frames)
        coarse = self.down(fine + self.detail(fine))
        for layer in self.context:
            coarse = coarse + layer(coarse)
        logits: Tensor = self.head(coarse) - 3
        return logits

    def loss(self, frames: Tensor, bands: Tensor) -> dict[str, Tensor]:
        logits = self(frames)
        beside = functional.max_pool2d(bands, 3, 1, 1) - bands
        entropy = functional.binary_cross_entropy_with_logits(logits, bands, 1 - beside)
        # One find on a row is enough, and one false find is what costs time.
        on, off = (
            torch.where(cells > 0, logits, -30).flatten(1).logsumexp(1)
            for cells in (bands, 1 - bands - beside)
        )
        return {
            "entropy": 5 * entropy,
            "missed": 0.5 * (functional.softplus(-on) * bands.flatten(1).amax(1)).mean(),
            "false": 0.3 * functional.softplus(off).mean(),
        }
