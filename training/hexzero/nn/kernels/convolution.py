"""A 7-tap convolution over a board's real cells, fused with bias, residual and ReLU, for CPUs.

Features are (N, cells, channels). Weights are (7 * in, out): the cell's own tap, then one for
each direction. A 3x3 convolution on the grid does 1.7 times the arithmetic for the same result.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from hexenvs.kernels import NOWHERE, STEPS, Array, Board, inlined, kernel, signed
from hexzero.nn.kernels import tiles
from hexzero.nn.kernels.tiles import (
    ALL_ROWS,
    FLOAT_BYTES,
    ROWS,
    Rows,
    Width,
    address,
    lanes_of,
    spaced,
)

TAPS = 7
_OPPOSITE_TAPS = [0, 4, 5, 6, 1, 2, 3]
OFF_BOARD = -1
_NOTHING = np.zeros((0, 0, 0), np.float32)


def tap_table(board: Board) -> Array:
    """(7, cells rounded up to whole tiles): the cell under each tap. The last cell repeats."""
    taps = np.vstack([np.arange(board.cells), board.neighbours_by(STEPS).T])
    taps[taps == NOWHERE] = OFF_BOARD
    return np.ascontiguousarray(np.pad(taps, ((0, 0), (0, -board.cells % ROWS)), mode="edge"))


@inlined
def gathered(taps: Array, tap: int, first: int, features: int, stride: int, zeros: int) -> Rows:
    """The addresses under one tap of a tile's cells. Off the board, that is `zeros`."""

    def row(index: int) -> int:
        cell = taps[tap, first + index]
        return zeros if cell == OFF_BOARD else signed(features + cell * stride)

    return row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)


@kernel
def _convolve(
    width: Width,
    taps: Array,
    inputs: Array,
    weights: Array,
    biases: Array,
    residual: Array,
    rectify: bool,
    outputs: Array,
) -> None:
    count, cells, depth = inputs.shape
    in_stride, out_stride = depth * FLOAT_BYTES, outputs.shape[2] * FLOAT_BYTES
    zeros = np.zeros(depth, np.float32)
    for position in range(count):
        features = address(inputs) + position * cells * in_stride
        bias = address(biases) + position % len(biases) * out_stride
        for column in range(0, out_stride, lanes_of(width) * FLOAT_BYTES):
            for first in range(0, cells, ROWS):
                offset = (position * cells + first) * out_stride + column
                last_row = cells - 1 - first
                tile = tiles.load(width, spaced(bias + column, 0, 0))
                weight = address(weights) + column
                for tap in range(TAPS):
                    rows = gathered(taps, tap, first, features, in_stride, address(zeros))
                    for channel in range(depth):
                        tile = tiles.add_outer(tile, rows, channel * FLOAT_BYTES, weight)
                        weight += out_stride
                if len(residual):
                    skipped = spaced(address(residual) + offset, out_stride, last_row)
                    tile = tiles.add(tile, tiles.load(width, skipped))
                if rectify:
                    tile = tiles.relu(tile)
                tiles.store(tile, spaced(address(outputs) + offset, out_stride, last_row))


@kernel
def _weight_gradient(width: Width, taps: Array, inputs: Array, errors: Array, sums: Array) -> None:
    count, cells, depth = inputs.shape
    in_stride, out_stride = depth * FLOAT_BYTES, errors.shape[2] * FLOAT_BYTES
    pairs = np.empty((TAPS, cells, 2), np.int64)  # byte offsets of an input row and an error row
    pair_counts = np.zeros(TAPS, np.int64)
    for tap in range(TAPS):
        for cell in range(cells):
            pairs[tap, pair_counts[tap], 0] = taps[tap, cell] * in_stride
            pairs[tap, pair_counts[tap], 1] = cell * out_stride
            pair_counts[tap] += taps[tap, cell] != OFF_BOARD
    for position in range(count):
        features = address(inputs) + position * cells * in_stride
        for column in range(0, out_stride, lanes_of(width) * FLOAT_BYTES):
            error = address(errors) + position * cells * out_stride + column
            for tap in range(TAPS):
                for channel in range(0, depth, ROWS):
                    first = address(sums) + (tap * depth + channel) * out_stride + column
                    targets = spaced(first, out_stride, ALL_ROWS)
                    channels = spaced(features + channel * FLOAT_BYTES, FLOAT_BYTES, ALL_ROWS)
                    tile = tiles.load(width, targets)
                    for pair in range(pair_counts[tap]):
                        source, sink = pairs[tap, pair, 0], pairs[tap, pair, 1]
                        tile = tiles.add_outer(tile, channels, source, error + sink)
                    tiles.store(tile, targets)


@kernel
def _through_relu(gradients: Array, outputs: Array, errors: Array, bias_gradients: Array) -> None:
    count, cells, channels = outputs.shape
    for position in range(count):
        for cell in range(cells):
            for channel in range(channels):
                error = gradients[position, cell, channel]
                error = error if outputs[position, cell, channel] > 0 else np.float32(0)
                errors[position, cell, channel] = error
                bias_gradients[position, channel] += error


def _array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()


def _run(
    taps: Array,
    inputs: Tensor,
    weights: Tensor,
    biases: Tensor,
    residual: Tensor | None,
    rectify: bool,
) -> Tensor:
    outputs = torch.empty(*inputs.shape[:2], weights.shape[1], dtype=torch.float32)
    skipped = _NOTHING if residual is None else _array(residual)
    arrays = _array(inputs), _array(weights), _array(biases), skipped
    _convolve(tiles.width_for(weights.shape[1]), taps, *arrays, rectify, outputs.numpy())
    return outputs


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        taps: Array,
        inputs: Tensor,
        weights: Tensor,
        biases: Tensor,
        residual: Tensor | None,
    ) -> Tensor:
        outputs = _run(taps, inputs, weights, biases, residual, rectify=True)
        ctx.taps, ctx.bias_shape = taps, biases.shape
        ctx.save_for_backward(inputs, weights, outputs)
        return outputs

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weights, outputs = ctx.saved_tensors
        depth, channels = inputs.shape[2], outputs.shape[2]
        errors, bias_gradients = (
            torch.empty_like(outputs),
            outputs.new_zeros(len(outputs), channels),
        )
        _through_relu(_array(gradients[0]), _array(outputs), errors.numpy(), bias_gradients.numpy())
        weight_gradients = weights.new_zeros(weights.shape)
        arrays = _array(inputs), errors.numpy(), weight_gradients.numpy()
        _weight_gradient(tiles.width_for(channels), ctx.taps, *arrays)
        _, needs_inputs, _, _, needs_residual = ctx.needs_input_grad
        input_gradients = None
        if needs_inputs:
            reversed_taps = weights.view(TAPS, depth, channels)[_OPPOSITE_TAPS].mT.flatten(0, 1)
            no_bias = weights.new_zeros(1, depth)
            input_gradients = _run(ctx.taps, errors, reversed_taps, no_bias, None, rectify=False)
        return (
            None,
            input_gradients,
            weight_gradients,
            bias_gradients.sum_to_size(ctx.bias_shape),
            errors if needs_residual else None,
        )


def convolve(
    taps: Array, inputs: Tensor, weights: Tensor, biases: Tensor, residual: Tensor | None
) -> Tensor:
    """relu(convolution + biases + residual). Biases are (1, out) or (N, out).

    Both channel counts must be multiples of 8, and every tensor float32.
    """
    if inputs.dtype != torch.float32 or weights.dtype != torch.float32:
        raise TypeError(f"the CPU convolution takes float32, not {inputs.dtype}, {weights.dtype}")
    if not torch.is_grad_enabled():
        return _run(taps, inputs, weights, biases, residual, rectify=True)
    outputs: Tensor = _Convolution.apply(taps, inputs, weights, biases, residual)  # type: ignore[no-untyped-call]
    return outputs
