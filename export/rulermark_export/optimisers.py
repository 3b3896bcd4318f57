"""The optimiser of the compact networks."""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM, _WEIGHT_DECAY = 0.92, 0.05
_QUINTIC = 3.4445, -4.7750, 2.0315  # drives every singular value close to 1 in five rounds
_MIN_SIDE = 24  # thinner matrices are first and last layers, which AdamW suits better


def orthogonalised(matrix: Tensor) -> Tensor:
    """Roughly U Vᵀ of the matrix's singular value decomposition, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _QUINTIC
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix


class Muon(torch.optim.AdamW):
    """Muon (Jordan et al., 2024) for the hidden kernels, and AdamW for all else.

    PyTorch's own Muon takes no 4-D kernels, and works in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__(network.parameters(), weight_decay=0.03, fused=True)
        self._kernels = [
            layer.weight
            for layer in network.modules()
            if isinstance(layer, nn.Conv2d) and min(layer.weight.flatten(1).shape) >= _MIN_SIDE
        ]

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for kernel in self._kernels:
            if (gradient := kernel.grad) is None:
                continue
            state = self.state[kernel]
            state.setdefault("step", torch.zeros(()))  # AdamW wants it when it loads a checkpoint
            velocity = state.setdefault("velocity", torch.zeros_like(kernel))
            velocity.lerp_(gradient, 1 - _MOMENTUM)
            update = orthogonalised(gradient.lerp(velocity, _MOMENTUM).flatten(1))
            size = 0.2 * max(update.shape) ** 0.5  # as large as AdamW's steps, so one rate serves
            kernel.mul_(1 - rate * _WEIGHT_DECAY).sub_(update.reshape_as(kernel), alpha=rate * size)
            kernel.grad = None  # so that AdamW passes it over
        return super().step(closure)
