"""The paper's Mask R-CNN and RetinaNet, from torchvision. The runtime resizes their photos."""

from typing import Any

import timm
import torch
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torchvision.models import detection, resnet50
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.transform import GeneralizedRCNNTransform
from torchvision.ops import FrozenBatchNorm2d, masks_to_boxes
from torchvision.ops.feature_pyramid_network import LastLevelP6P7

from rulermark.kinds import SYMBOLS

BACKBONE = "resnet50.a1_in1k"
_STAGES = ("layer1", "layer2", "layer3", "layer4")


def _pyramid(
    pretrained: bool, light: bool, first_stage: int, top: nn.Module | None = None
) -> nn.Module:
    """ResNet50-FPN with its stem, first stage and batch norms frozen, as torchvision has it.

    `light` freezes the last stage too, which holds most of the weights.
    """
    resnet = resnet50(norm_layer=FrozenBatchNorm2d)
    if pretrained:
        resnet.load_state_dict(timm.create_model(BACKBONE, pretrained=True).state_dict())
    for name, weights in resnet.named_parameters():
        weights.requires_grad_(name.startswith(_STAGES[1 : 3 if light else 4]))
        if name.endswith("conv3.weight") and not pretrained:
            weights.data *= 0.1  # frozen norms would let the blocks' sum grow without bound
    stages = {name: str(index) for index, name in enumerate(_STAGES[first_stage:])}
    channels = [256 * 2**stage for stage in range(first_stage, len(_STAGES))]
    pyramid: nn.Module = BackboneWithFPN(resnet, stages, channels, 256, top)
    return pyramid


class _NoResize(GeneralizedRCNNTransform):  # type: ignore[misc]
    """torchvision's own `_skip_resize` holds only while training."""

    def __init__(self) -> None:
        super().__init__(800, 1333, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)

    def resize(self, image: Tensor, target: Any = None) -> tuple[Tensor, Any]:
        return image, target


class _Detector(nn.Module):
    model: Any
    coco: Any
    outputs: tuple[str, ...]

    def forward(self, photos: Tensor) -> tuple[Tensor, ...]:
        """The detections in one photo, (1, 3, H, W), the surest first."""
        (found,) = self.model([photos[0]])
        return tuple(found[name][None] for name in self.outputs)

    def terms(self, photos: Tensor, targets: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        was_training = self.model.training
        terms: dict[str, Tensor] = self.model.train()(list(photos), targets)
        self.model.train(was_training)
        return terms


class MaskRcnn(_Detector):
    """`light` learns from 32 regions a photo, not 512, which a CPU can afford."""

    coco = detection.MaskRCNN_ResNet50_FPN_Weights.COCO_V1
    outputs = ("masks", "scores")

    def __init__(self, pretrained: bool = False, light: bool = False) -> None:
        super().__init__()
        few = {"box_batch_size_per_image": 32, "box_positive_fraction": 0.125}
        few |= {"rpn_pre_nms_top_n_train": 300, "rpn_post_nms_top_n_train": 60}
        few |= {"rpn_pre_nms_top_n_test": 300, "rpn_post_nms_top_n_test": 100}
        self.model = detection.MaskRCNN(
            _pyramid(pretrained, light, 0),
            2,
            box_detections_per_img=1,
            **(few if light else {}),
        )
        self.model.transform = _NoResize()

    def loss(self, photos: Tensor, masks: Tensor) -> dict[str, Tensor]:
        targets = []
        for mask in masks.to(torch.uint8):
            mask = mask[None][: int(mask.any())]
            boxes = masks_to_boxes(mask) + photos.new_tensor([0, 0, 1, 1])
            targets.append({"masks": mask, "boxes": boxes, "labels": boxes[:, 0].long() * 0 + 1})
        return self.terms(photos, targets)


class RetinaNet(_Detector):
    coco = detection.RetinaNet_ResNet50_FPN_Weights.COCO_V1
    outputs = ("boxes", "scores", "labels")

    def __init__(self, pretrained: bool = False, light: bool = False) -> None:
        super().__init__()
        # Half of torchvision's sizes, since a ruler's digits are small.
        sizes = [[round(16 * 2 ** (level + part / 3)) for part in range(3)] for level in range(5)]
        self.model = detection.RetinaNet(
            _pyramid(pretrained, light, 1, LastLevelP6P7(256, 256)),
            len(SYMBOLS),
            anchor_generator=AnchorGenerator(sizes, ((0.5, 1.0, 2.0),) * len(sizes)),
        )
        self.model.transform = _NoResize()

    def loss(self, photos: Tensor, boxes: Tensor) -> dict[str, Tensor]:
        kept = (rows[rows[:, 4] >= 0] for rows in boxes)
        return self.terms(photos, [{"boxes": r[:, :4], "labels": r[:, 4].long()} for r in kept])
