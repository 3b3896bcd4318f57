"""Proposes rulers: MobileNetV4-small under a light feature pyramid."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from rulermark.preprocess import Plane

from ..samples.segmenter import UNKNOWN
from .layers import convolution

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


class Segmenter(nn.Module):
    """(N, 3, H, W) to the planes of `Plane`, at a quarter of that size."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        parts = dict(timm.create_model(BACKBONE, pretrained=pretrained).named_children())
        self.stem = nn.Sequential(parts["conv_stem"], parts["bn1"])
        self.stages = nn.ModuleList(list(parts["blocks"].children())[:4])
        self.top = convolution(128, 64, dilation=(2, 2))
        self.sides = nn.ModuleList(
            nn.Conv2d(inputs, outputs, 1) for inputs, outputs in ((96, 64), (64, 48), (32, 24))
        )
        self.merges = nn.ModuleList([convolution(64, 48), convolution(48, 24), convolution(24, 16)])
        self.skip = nn.Conv2d(128, 64, 1)
        self.head = nn.Conv2d(16, len(Plane), 3, padding=1)

    def forward(self, frames: Tensor) -> Tensor:
        features = [self.stem(frames)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        merged = self.top(features[4]) + self.skip(features[4])
        for side, merge, feature in zip(self.sides, self.merges, features[3:0:-1], strict=True):
            merged = merge(side(feature) + functional.interpolate(merged, scale_factor=2.0))
        planes: Tensor = self.head(merged)
        return planes

    def loss(self, frames: Tensor, truth: Tensor) -> dict[str, Tensor]:
        planes = self(frames)
        logits, masks = planes[:, : Plane.STEP], truth[:, : Plane.STEP]
        known = (masks != UNKNOWN).float()
        chances, masks = torch.sigmoid(logits) * known, masks * known
        # Dice for each picture, so that a small ruler counts as much as a large one.
        overlap, total = (chances * masks).sum((2, 3)), (chances**2 + masks**2).sum((2, 3))
        body, band = (1 - (2 * overlap + 4) / (total + 4)).mean(0)
        weights = masks[:, Plane.BAND] / (masks[:, Plane.BAND].sum((1, 2), keepdim=True) + 4)
        step = ((planes[:, Plane.STEP] - truth[:, Plane.STEP]).abs() * weights).sum((1, 2)).mean()
        entropy = functional.binary_cross_entropy_with_logits(logits, masks, known)
        return {"entropy": 3 * entropy, "body": body, "band": band, "zoom": 0.25 * step}
