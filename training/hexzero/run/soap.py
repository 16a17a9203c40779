"""SOAP (Vyas et al., 2024): Adam, in the axes along which a weight's gradients are uncorrelated.

A layer's inputs are all positive and much alike, so a few directions hold most of each gradient
and would drown the rest. A convolution's taps, inputs and outputs each get axes of their own, which
costs far less than one set for all its fan-in.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

_BETAS = 0.9, 0.95
_STEPS_A_BASIS = 10
_FLOOR = 1e-3  # of the mean deviation: directions that no gradient has must stay still
_TINY = 1e-12

Shape = tuple[int, ...]


class Soap(torch.optim.Optimizer):
    """Every update has the usual size of AdamW's, so the two share a learning rate."""

    def __init__(self, shapes: Mapping[Tensor, Shape], lr: float, weight_decay: float) -> None:
        """`shapes` has each weight, with the axes that it is seen to have."""
        super().__init__(list(shapes), {"lr": lr, "betas": _BETAS, "weight_decay": weight_decay})
        self._alike: dict[Shape, list[Tensor]] = defaultdict(list)
        for weight, shape in shapes.items():
            self._alike[shape].append(weight)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate, betas, decay = (self.param_groups[0][key] for key in ("lr", "betas", "weight_decay"))
        for shape, weights in self._alike.items():
            # The first weight of a shape keeps the state of them all, so that they step as one.
            gradients = torch.stack([weight.grad for weight in weights]).view(-1, *shape)  # type: ignore[misc]
            state = self.state[weights[0]]
            if "step" not in state:
                # A run of format version 1 has a momentum for each weight, and nothing else.
                momenta = [self.state[each].pop("momentum", 0 * each) for each in weights]
                state.update(_first_state(torch.stack(momenta).view_as(gradients)))
            updates = _updates(state, gradients, *betas).view(-1, *weights[0].shape).unbind()
            torch._foreach_mul_(weights, 1 - rate * decay)
            torch._foreach_add_(weights, updates, alpha=-0.2 * rate)


def _first_state(momentum: Tensor) -> dict[str, Tensor]:
    count, *sizes = momentum.shape
    state = {"step": torch.zeros(()), "momentum": momentum, "variance": torch.zeros_like(momentum)}
    for axis, size in enumerate(sizes):
        state[f"covariance{axis}"] = momentum.new_zeros(count, size, size)
    return state


def _updates(state: dict[str, Tensor], gradients: Tensor, momentum: float, memory: float) -> Tensor:
    """For (K, ...) gradients, K directions whose root mean square is 1."""
    step, axes = int(state["step"]), range(gradients.ndim - 1)
    state["step"] += 1
    renews = step < _STEPS_A_BASIS or step % _STEPS_A_BASIS == 0
    if renews and "rotated_momentum" in state:
        bases = [state[f"basis{axis}"] for axis in axes]
        state["momentum"] = _rotate_back(state.pop("rotated_momentum"), bases)
    for axis in axes:
        rows = gradients.movedim(1 + axis, 1).flatten(2)
        covariance = state[f"covariance{axis}"].baddbmm_(rows, rows.mT, beta=memory)
        if renews:
            # MPS has no eigh, and in float32 it can fail to converge.
            _, basis = torch.linalg.eigh(covariance.cpu().double())
            state[f"basis{axis}"] = basis.to(covariance).contiguous()  # as it is after a resume
    bases = [state[f"basis{axis}"] for axis in axes]
    if "momentum" in state:  # from now until the bases change, it is kept in their axes
        state["rotated_momentum"] = _rotate(state.pop("momentum"), bases)
    rotated = _rotate(gradients, bases)
    deviation = state["variance"].lerp_(rotated.square(), 1 - memory).sqrt()
    ahead = rotated.lerp_(state["rotated_momentum"].lerp_(rotated, 1 - momentum), momentum)
    scaled = ahead.div_(deviation.add_(_root_mean_square(deviation), alpha=_FLOOR))
    return _rotate_back(scaled.div_(_root_mean_square(scaled)), bases)


def _rotate(tensors: Tensor, bases: Sequence[Tensor]) -> Tensor:
    shape, (*others, last) = tensors.shape, bases
    for axis, basis in enumerate(others, start=1):
        by_axis = tensors.view(len(basis), -1, shape[axis], shape[axis + 1 :].numel())
        tensors = basis.mT[:, None] @ by_axis
    return (tensors.view(len(last), -1, shape[-1]) @ last).view(shape)


def _rotate_back(tensors: Tensor, bases: Sequence[Tensor]) -> Tensor:
    return _rotate(tensors, [basis.mT for basis in bases])


def _root_mean_square(tensors: Tensor) -> Tensor:
    norms = torch.linalg.vector_norm(tensors, dim=tuple(range(1, tensors.ndim)), keepdim=True)
    return torch.add(norms * (len(tensors) / tensors.numel()) ** 0.5, _TINY)
