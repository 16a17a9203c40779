"""The convolution on a CUDA GPU, in Triton. Features are (N, cells, channels) in 16 bits.

Each tile gathers its cells' neighbours as it multiplies, and adds the bias, the skip and the ReLU
before it stores. PyTorch's own operations would write the gathered features out, at seven times
the size, and make a pass over memory for each of the rest.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

_ROWS, _WIDEST, _NARROWEST = 128, 64, 16
_SPLITS = 64  # partial sums of a weight gradient: enough to fill a card, with no atomic addition


@triton.jit  # type: ignore[untyped-decorator]
def _under_tap(neighbours, rows, count, cells, tap, taps: tl.constexpr):  # type: ignore[no-untyped-def]
    """The rows under one tap of some rows, and which of them are on a board."""
    own = rows % cells
    cell = tl.load(neighbours + own * taps + tap).to(tl.int32)
    return (rows - own + cell).to(tl.int64), (rows < count) & (cell < cells)


@triton.jit(do_not_specialize=["count", "cells"])  # type: ignore[untyped-decorator]
def _convolve(  # type: ignore[no-untyped-def]
    neighbours,
    inputs,
    weights,
    biases,
    residual,
    outputs,
    count,
    cells,
    bias_stride,
    taps: tl.constexpr,
    depth: tl.constexpr,
    channels: tl.constexpr,
    relu: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_depth: tl.constexpr,
    tile_channels: tl.constexpr,
):
    rows = tl.program_id(0) * tile_rows + tl.arange(0, tile_rows)
    columns = (tl.program_id(1) * tile_channels + tl.arange(0, tile_channels))[None, :]
    tile = tl.zeros((tile_rows, tile_channels), tl.float32)
    for tap in range(taps):
        sources, on_board = _under_tap(neighbours, rows, count, cells, tap, taps)
        for first in range(0, depth, tile_depth):
            inner = first + tl.arange(0, tile_depth)
            places = sources[:, None] * depth + inner[None, :]
            features = tl.load(inputs + places, on_board[:, None] & (inner[None, :] < depth), 0.0)
            places = (tap * depth + inner[:, None]) * channels + columns
            factors = tl.load(
                weights + places, (inner[:, None] < depth) & (columns < channels), 0.0
            )
            tile = tl.dot(features, factors, tile)
    inside = (rows[:, None] < count) & (columns < channels)
    places = rows[:, None].to(tl.int64) * channels + columns
    if biases is not None:
        tile += tl.load(biases + (rows // cells)[:, None] * bias_stride + columns, inside)
    if residual is not None:
        tile += tl.load(residual + places, inside)
    if relu:
        tile = tl.where(tile < 0, 0.0, tile)  # which keeps a NaN, as `maximum` would not
    tl.store(outputs + places, tile, inside)


@triton.jit(do_not_specialize=["count", "cells"])  # type: ignore[untyped-decorator]
def _weight_gradient(  # type: ignore[no-untyped-def]
    neighbours,
    inputs,
    errors,
    sums,
    count,
    cells,
    taps: tl.constexpr,
    depth: tl.constexpr,
    channels: tl.constexpr,
    tile_rows: tl.constexpr,
    tile_depth: tl.constexpr,
    tile_channels: tl.constexpr,
):
    tap, split = tl.program_id(0) % taps, tl.program_id(2)
    inner = tl.program_id(0) // taps * tile_depth + tl.arange(0, tile_depth)
    columns = (tl.program_id(1) * tile_channels + tl.arange(0, tile_channels))[None, :]
    tile = tl.zeros((tile_depth, tile_channels), tl.float32)
    for first in range(split * tile_rows, count, tl.num_programs(2) * tile_rows):
        rows = first + tl.arange(0, tile_rows)
        sources, on_board = _under_tap(neighbours, rows, count, cells, tap, taps)
        places = sources[:, None] * depth + inner[None, :]
        features = tl.load(inputs + places, on_board[:, None] & (inner[None, :] < depth), 0.0)
        places = rows[:, None].to(tl.int64) * channels + columns
        factors = tl.load(errors + places, (rows[:, None] < count) & (columns < channels), 0.0)
        tile = tl.dot(tl.trans(features), factors, tile)
    places = ((split * taps + tap) * depth + inner[:, None]).to(tl.int64) * channels + columns
    tl.store(sums + places, tile, (inner[:, None] < depth) & (columns < channels))


def _side(channels: int) -> int:
    return min(_WIDEST, max(_NARROWEST, 1 << (channels - 1).bit_length()))


def convolve(
    neighbours: Tensor,
    inputs: Tensor,
    weights: Tensor,
    biases: Tensor | None = None,
    residual: Tensor | None = None,
    relu: bool = False,
) -> Tensor:
    """All are contiguous. Weights are (taps * in, out), and biases (1, out) or (N, out)."""
    (count, cells, depth), channels = inputs.shape, weights.shape[1]
    outputs = inputs.new_empty(count, cells, channels)
    bias_stride = 0 if biases is None or len(biases) == 1 else channels
    _convolve[-(-count * cells // _ROWS), -(-channels // _side(channels))](
        *(neighbours, inputs, weights, biases, residual, outputs),
        *(count * cells, cells, bias_stride, neighbours.shape[1], depth, channels, relu),
        *(_ROWS, _side(depth), _side(channels)),
    )
    return outputs


def weight_gradient(neighbours: Tensor, inputs: Tensor, errors: Tensor) -> Tensor:
    """In float32."""
    (count, cells, depth), channels, taps = inputs.shape, errors.shape[2], neighbours.shape[1]
    tiles = taps * -(-depth // _side(depth)), -(-channels // _side(channels))
    splits = max(1, _SPLITS * taps // (tiles[0] * tiles[1]))
    sums = inputs.new_empty(splits, taps * depth, channels, dtype=torch.float32)
    _weight_gradient[*tiles, splits](
        *(neighbours, inputs, errors, sums, count * cells, cells, taps, depth, channels),
        *(_ROWS, _side(depth), _side(channels)),
    )
    return sums.sum(dim=0)
