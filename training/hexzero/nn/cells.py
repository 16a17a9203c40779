"""The blocks' two operations on a board, in torch. Features are (N, cells, channels).

A CPU convolves with a compiled kernel, and so does CUDA in mixed precision. Anything else gathers
each cell's neighbours and makes one matrix product, which takes the weights as they are stored.
"""

import warnings
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hexenvs.kernels import FULL, Array
from hexzero.errors import HexzeroError
from hexzero.games.geometry import Grid
from hexzero.nn.device import allows_rounding
from hexzero.nn.kernels import convolution, paired, tiles
from hexzero.nn.kernels.convolution import OFF_BOARD, tap_table
from hexzero.nn.kernels.target import COMPILING, TARGET
from hexzero.nn.kernels.tiles import LANE_GROUP
from hexzero.nn.kernels.tracing import Traced

_NOTHING = np.zeros((0, 0, 0), np.float32)


class CellLayout(nn.Module):
    slots: Tensor
    neighbours: Tensor
    """(cells, taps). One past the last cell is off the board."""

    def __init__(self, board: Grid, pointwise: bool) -> None:
        super().__init__()
        self.plain = False
        """Whether to keep to torch's own operations."""
        self._board, self._taps = board, tap_table(board)[: 1 if pointwise else None]
        self.taps = len(self._taps)
        neighbours = np.where(self._taps == OFF_BOARD, board.cells, self._taps).T[: board.cells]
        self.register_buffer("neighbours", torch.tensor(neighbours.copy()), persistent=False)
        self.register_buffer("slots", torch.tensor(board.slots), persistent=False)

    def encode(self, planes: Tensor, count: int, depth: int) -> Tensor:
        """From `count` planes, float (N, C, H, W) or int8 (N, H, W, C), to `depth` channels."""
        if isinstance(planes, Traced):
            return planes.encode(self._board)
        as_observed = planes.dtype == torch.int8
        grid = self._board.height, self._board.width
        shape = (*grid, count) if as_observed else (count, *grid)
        if planes.shape[1:] != shape:
            raise HexzeroError(f"planes must be (N, {str(shape)[1:]}, not {tuple(planes.shape)}")
        grids = planes if as_observed else planes.permute(0, 2, 3, 1)
        cells = F.pad(grids.flatten(1, 2).index_select(1, self.slots), (0, depth - count))
        return cells.float().div_(FULL) if as_observed else cells

    def convolve(
        self, features: Tensor, weights: Tensor, biases: Tensor, residual: Tensor | None, relu: bool
    ) -> Tensor:
        """Weights are (taps * in, out), and biases (1, out) or (N, out)."""
        taps, count = self.taps, features.shape[0]
        if isinstance(features, Traced):
            by_tap = weights.unflatten(0, (taps, -1))
            return features.convolve(self._board, by_tap, biases, residual, relu)
        cells, depth, channels = self._board.cells, weights.shape[0] // taps, weights.shape[1]
        _check("features", features, (count, cells, depth))
        if not self.plain:  # comparing the count with 1 would fix an export's batch size
            _check("bias", biases, (1, channels), (count, channels))
        _check("residual", residual, (count, cells, channels))
        device = features.device.type
        mixed = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
        plain = self.plain or torch.compiler.is_compiling()
        operands = features, weights, biases, residual
        if not (plain or mixed) and _suit_the_kernel(depth, channels, *operands):
            kernels = paired if TARGET.has_pairs and allows_rounding.get() else convolution
            return _compiled_convolution(kernels, self._taps, *operands, 0.0 if relu else -np.inf)
        if mixed and not plain and features.is_cuda and (fused := _triton(features.device)):
            rounded = features.to(torch.get_autocast_dtype(device))
            return _fused_convolution(fused, self.neighbours, rounded, *operands[1:], relu)
        if plain:
            outputs = _gather(features, self.neighbours) @ weights
        else:
            dtype = torch.get_autocast_dtype(device) if mixed else features.dtype
            outputs = _product(self.neighbours, features.to(dtype), weights.to(dtype))
        outputs = outputs + biases[:, None].to(outputs.dtype)
        outputs = outputs if residual is None else outputs + residual
        return F.relu(outputs) if relu else outputs


def _check(name: str, tensor: Tensor | None, *shapes: tuple[int, ...]) -> None:
    if tensor is not None and tensor.shape not in shapes:
        found = tuple(tensor.shape)
        raise HexzeroError(f"a convolution's {name} must have shape {shapes[-1]}, not {found}")


def _suit_the_kernel(depth: int, channels: int, *tensors: Tensor | None) -> bool:
    on_cpu = all(each is None or (each.is_cpu and each.dtype == torch.float32) for each in tensors)
    return COMPILING and on_cpu and depth % LANE_GROUP == channels % LANE_GROUP == 0


def _gather(features: Tensor, neighbours: Tensor) -> Tensor:
    """(N, cells, taps * channels)."""
    under_taps = F.pad(features, (0, 0, 0, 1)).index_select(1, neighbours.flatten())
    cells, taps = neighbours.shape
    return under_taps.reshape(features.shape[0], cells, taps * features.shape[2])


def _backward_weights(weights: Tensor, taps: int) -> Tensor:
    """The weights of the convolution that takes errors back to the inputs."""
    by_tap, half = weights.unflatten(0, (taps, -1)).mT, 1 + taps // 2
    opposite: Tensor = torch.cat([by_tap[:1], by_tap[half:], by_tap[1:half]])
    return opposite.flatten(0, 1)


class _Product(torch.autograd.Function):
    """Autograd would keep the gathered features, seven times the size, and scatter atomically."""

    @staticmethod
    def forward(ctx: Any, neighbours: Tensor, features: Tensor, weights: Tensor) -> Tensor:
        ctx.save_for_backward(neighbours, features, weights)
        return _gather(features, neighbours) @ weights

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        neighbours, features, weights = ctx.saved_tensors
        taps = neighbours.shape[1]
        errors = _gather(gradients[0], neighbours)
        opposite = (errors.flatten(0, 1).mT @ features.flatten(0, 1)).contiguous()
        return None, errors @ _backward_weights(weights, taps), _backward_weights(opposite, taps)


@cache
def _triton(device: torch.device) -> ModuleType | None:
    """PyTorch brings Triton only on Linux, and Triton needs a C compiler."""
    try:
        from hexzero.nn.kernels import gathering

        ones = torch.ones(1, 1, 1, dtype=torch.bfloat16, device=device)
        gathering.convolve(torch.zeros(1, 1, dtype=torch.int64, device=device), ones, ones[0])
    except Exception as error:  # compilers and drivers raise errors of every type
        warnings.warn(f"the GPU convolves slowly, without Triton: {error}", stacklevel=1)
        return None
    return gathering


class _FusedConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        kernels: ModuleType,
        neighbours: Tensor,
        inputs: Tensor,
        weights: Tensor,
        biases: Tensor,
        residual: Tensor | None,
        relu: bool,
    ) -> Tensor:
        inputs, weights = inputs.contiguous(), weights.to(inputs.dtype).contiguous()
        skipped = None if residual is None else residual.contiguous()
        outputs: Tensor = kernels.convolve(
            neighbours, inputs, weights, biases.contiguous(), skipped, relu
        )
        ctx.kernels = kernels
        ctx.save_for_backward(neighbours, inputs, weights, outputs if relu else None)
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        neighbours, inputs, weights, outputs = ctx.saved_tensors
        errors = (gradients[0] if outputs is None else gradients[0] * (outputs > 0)).contiguous()
        _, _, needs_inputs, _, _, needs_residual, _ = ctx.needs_input_grad
        input_gradients = None
        if needs_inputs:
            backward = _backward_weights(weights, neighbours.shape[1]).contiguous()
            input_gradients = ctx.kernels.convolve(neighbours, errors, backward)
        return (
            None,
            None,
            input_gradients,
            ctx.kernels.weight_gradient(neighbours, inputs, errors),
            errors.sum(dim=1, dtype=torch.float32),  # autograd sums it to the biases' shape
            errors if needs_residual else None,
            None,
        )


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _convolve(
    kernels: ModuleType,
    taps: Array,
    inputs: Tensor,
    weights: Tensor,
    biases: Tensor,
    residual: Tensor | None,
    floor: float,
) -> Tensor:
    outputs = inputs.new_empty(*inputs.shape[:2], weights.shape[1])
    skipped = _NOTHING if residual is None else _array(residual)
    arrays = _array(inputs), _array(weights), _array(biases), skipped
    width, zeros = tiles.width_for(weights.shape[1]), np.zeros(inputs.shape[2], np.float32)
    kernels.convolve(width, taps, *arrays, floor, zeros, outputs.numpy())
    return outputs


class _CompiledConvolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        kernels: ModuleType,
        taps: Array,
        inputs: Tensor,
        weights: Tensor,
        biases: Tensor,
        residual: Tensor | None,
        floor: float,
    ) -> Tensor:
        outputs = _convolve(kernels, taps, inputs, weights, biases, residual, floor)
        ctx.kernels = kernels
        ctx.taps, ctx.bias_shape, ctx.rectified = taps, biases.shape, floor == 0
        ctx.save_for_backward(inputs, weights, outputs if ctx.rectified else None)
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weights, outputs = ctx.saved_tensors
        (count, _, depth), channels = inputs.shape, weights.shape[1]
        if ctx.rectified:
            errors, bias_gradients = torch.empty_like(outputs), outputs.new_zeros(count, channels)
            convolution.through_relu(*map(_array, (gradients[0], outputs, errors, bias_gradients)))
        else:
            errors, bias_gradients = gradients[0].contiguous(), gradients[0].sum(dim=1)
        weight_gradients = weights.new_zeros(weights.shape)
        arrays = map(_array, (inputs, errors, weight_gradients))
        ctx.kernels.weight_gradient(tiles.width_for(channels), ctx.taps, *arrays)
        _, _, needs_inputs, _, _, needs_residual, _ = ctx.needs_input_grad
        input_gradients = None
        if needs_inputs:
            backward = _backward_weights(weights, len(ctx.taps))
            no_bias = weights.new_zeros(1, depth)
            input_gradients = _convolve(
                ctx.kernels, ctx.taps, errors, backward, no_bias, None, -np.inf
            )
        return (
            None,
            None,
            input_gradients,
            weight_gradients,
            bias_gradients.sum_to_size(ctx.bias_shape),
            errors if needs_residual else None,
            None,
        )


_product: Callable[..., Tensor] = _Product.apply
_fused_convolution: Callable[..., Tensor] = _FusedConvolution.apply
_compiled_convolution: Callable[..., Tensor] = _CompiledConvolution.apply
