"""Names one symbol that the digit detector has proposed, or says that it is none."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rulermark.kinds import SYMBOLS
from rulermark.preprocess import GLYPH_PX, ORIENTATIONS

from .layers import convolution

_OUTPUTS = [len(SYMBOLS) + 1, 4, ORIENTATIONS]


class GlyphNetwork(nn.Module):
    """(N, 1, GLYPH_PX, GLYPH_PX) to a symbol or, last, none; a box; and an orientation.

    A box is the offset to its centre and the log of its width and height, in windows.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(convolution(1, 24, (4, 4), 2), convolution(24, 48, (4, 4), 2))
        self.details = nn.ModuleList(convolution(48, 48) for _ in range(2))
        self.down = convolution(48, 96, (4, 4), 2)
        self.context = convolution(96, 96)
        self.whole = convolution(96 * (GLYPH_PX // 8) ** 2, 160, (1, 1))
        self.head = nn.Conv2d(160, sum(_OUTPUTS), 1)

    def forward(self, glyphs: Tensor) -> tuple[Tensor, ...]:
        fine = self.fine(glyphs)
        for layer in self.details:
            fine = fine + layer(fine)
        coarse = self.down(fine)
        whole = self.whole((coarse + self.context(coarse)).flatten(1)[:, :, None, None])
        symbols, boxes, turns = torch.split(self.head(whole).flatten(1), _OUTPUTS, 1)
        return symbols, boxes / 4, turns

    def loss(self, glyphs: Tensor, boxes: Tensor, labels: Tensor) -> dict[str, Tensor]:
        symbols_out, boxes_out, turns_out = self(glyphs)
        symbols, turns = labels.long().T
        printed = symbols < len(SYMBOLS)
        misses = ((boxes_out - boxes).abs() * boxes.new_tensor([4, 4, 1, 1])).sum(1)
        entropy = functional.cross_entropy(turns_out, turns, reduction="none")
        return {
            "symbol": functional.cross_entropy(symbols_out, symbols),
            "box": 0.7 * (misses * printed).mean(),
            "turn": 0.4 * (entropy * printed).mean(),
        }
