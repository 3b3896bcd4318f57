"""Layers that the networks share."""

from torch import nn

Pair = int | tuple[int, int]


def convolution(
    inputs: int,
    outputs: int,
    kernel: tuple[int, int] = (3, 3),
    stride: Pair = 1,
    dilation: tuple[int, int] = (1, 1),
) -> nn.Sequential:
    """Convolution, batch norm and ReLU. An even kernel at stride 2 keeps cells centred."""
    rows, columns = ((k - 1) // 2 * d for k, d in zip(kernel, dilation, strict=True))
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (rows, columns), dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
