"""Muon (Jordan et al., 2024): momentum, orthogonalised by Newton-Schulz iteration.

`torch.optim.Muon` works in bfloat16, which most CPUs emulate slowly, and on one matrix at a time.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_QUINTIC = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_MOMENTUM = 0.9


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of (K, rows, columns) matrices toward 1."""
    linear, cubic, quintic = _QUINTIC
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrices.mT @ matrices
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, matrices, polynomial, beta=linear)
    return matrices


class Muon(torch.optim.Optimizer):
    """Updates have the size of AdamW's, so the two share a learning rate."""

    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:
                    momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                    momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                    by_shape[matrix.shape].append((matrix, matrix.grad.lerp(momentum, _MOMENTUM)))
            for shape, pairs in by_shape.items():
                matrices, directions = zip(*pairs, strict=True)
                updates = orthogonalise(torch.stack(directions))
                for matrix, update in zip(matrices, updates, strict=True):
                    matrix.mul_(1 - group["lr"] * group["weight_decay"])
                    matrix.add_(update, alpha=-group["lr"] * 0.2 * max(shape) ** 0.5)
