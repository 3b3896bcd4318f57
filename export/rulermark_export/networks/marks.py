"""Reads a strip: where the ticks of each rank are, and what kind of row they make."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from rulermark.kinds import Rank, RowKind
from rulermark.preprocess import STRIP_ROWS, STRIP_STRIDE, Trait

from ..samples.marks import IGNORED, TENTHS_EXCESS
from .layers import convolution

_WIDTH = 96


def _log_excess(like: Tensor) -> Tensor:
    """Taken off the logits, it gives the beliefs that the usual shares of each kind would."""
    return like.new_tensor(
        [[math.log(TENTHS_EXCESS) * (kind == RowKind.TENTHS)] for kind in RowKind]
    )


class MarkNetwork(nn.Module):
    """(N, 2, STRIP_ROWS, W) to heat (N, ranks, W), and kinds and traits at a quarter of W."""

    def __init__(self) -> None:
        super().__init__()
        self.fold = nn.Sequential(
            convolution(2, 16, (4, 4), 2),
            convolution(16, 32, (3, 4), 2),
            convolution(32, 48, (3, 3), (2, 1)),
            convolution(48, 64, (3, 3), (2, 1)),
        )
        self.flatten = convolution(64 * STRIP_ROWS // 16, _WIDTH, (1, 1))
        self.context = nn.ModuleList(
            convolution(_WIDTH, _WIDTH, (1, 3), dilation=(1, dilation))
            for dilation in (1, 2, 4, 8, 16, 24, 3, 1)
        )
        self.heat = nn.Conv2d(_WIDTH, len(Rank) * STRIP_STRIDE, (1, 3), padding=(0, 1))
        self.kinds = nn.Conv2d(_WIDTH, len(RowKind), 1)
        self.traits = nn.Conv2d(_WIDTH, len(Trait), 1)

    def forward(self, strips: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.flatten(self.fold(strips).flatten(1, 2).unsqueeze(2))
        for layer in self.context:
            features = features + layer(features)
        features = features * 0.25
        heat = self.heat(features).reshape(strips.shape[0], len(Rank), STRIP_STRIDE, -1)
        return (
            heat.transpose(2, 3).flatten(2) - 2,
            self.kinds(features).flatten(2) - _log_excess(strips),
            self.traits(features).flatten(2),
        )

    def loss(
        self, strips: Tensor, heat: Tensor, kinds: Tensor, traits: Tensor
    ) -> dict[str, Tensor]:
        heat_out, kinds_out, traits_out = self(strips)
        # Rare ranks weigh more, so that each rank matters about alike.
        weights = (heat != IGNORED) * heat.new_tensor([1, 1, 2.5, 5])[:, None]
        entropy = functional.binary_cross_entropy_with_logits(heat_out, heat.clamp(0), weights)
        errors = functional.smooth_l1_loss(traits_out, traits, reduction="none", beta=0.1)
        return {
            "heat": 4 * entropy,
            "kind": 0.6 * functional.cross_entropy(kinds_out + _log_excess(strips), kinds.long()),
            "traits": torch.mean(errors * (kinds > 0)[:, None]),
        }
