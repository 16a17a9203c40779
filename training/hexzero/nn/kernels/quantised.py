"""The convolution in 8 bits.

Weights are scaled by output channel and inputs by position and layer, so nothing needs
calibrating. A cell's weights for itself grow several times as large as those for its neighbours,
so they get a coarser step, by a power of two. Inputs lie on a grid with a border, where each tap is
a fixed distance away.
"""

import numpy as np

from hexenvs.kernels import Array, Record, inlined, signed
from hexzero.games.geometry import Grid
from hexzero.nn.kernels import tiles
from hexzero.nn.kernels.convolution import tap_steps
from hexzero.nn.kernels.target import TARGET
from hexzero.nn.kernels.tiles import FLOAT_BYTES, LANE_GROUP, ROWS, Rows, Width, lanes_of, spaced

WORD = 4  # the bytes that one lane multiplies at a time
RUN = WORD * TARGET.words
LANES = max(TARGET.lanes, LANE_GROUP)
"""A program's matrices are padded to a multiple of this many channels."""
NARROW, _WIDE = tiles.width_of(LANES), tiles.width_of(TARGET.tile[1])
_TILE_ROWS, _LOWEST = TARGET.tile[0], TARGET.lowest_input
_MAX_WEIGHT = 127
# Where products are added in 16 bits, inputs give up levels so that weights get more.
_MAX_INPUT = 255 if TARGET.words == 1 else 170
_LEVELS = _MAX_INPUT - 1  # zero's place is rounded too
_MAX_WEIGHT_SUM = np.iinfo(np.int16).max // _MAX_INPUT
_MOST_SHIFT = 3
_TINY = 1e-30


def bordered_slots(board: Grid) -> Array:
    """Each cell's slot on the grid, and then the last one's again for tiles that overhang."""
    slots = (board.coordinates + 1) @ (board.width + 1, 1)
    return np.concatenate([slots, [slots[-1]] * ROWS]).astype(np.int32)


def grid_bytes(board: Grid, stride: int) -> int:
    """One column is the border on both sides. A last run may read on, with weights of zero."""
    return ((board.height + 2) * (board.width + 1) + 1) * stride + RUN


def run_offsets(board: Grid, taps: int, depth: int, stride: int) -> Array:
    """How many bytes from a cell's slot each run of its inputs starts."""
    distances = np.array(tap_steps(board)[:taps]) @ (board.width + 1, 1)
    return np.array(np.add.outer(distances * stride, np.arange(0, depth, RUN)).ravel(), np.int32)


def _scales(weights: Array) -> Array:
    scales = np.abs(weights).max(axis=(0, 1)) / _MAX_WEIGHT
    if TARGET.words > 1:
        # A 16-bit sum takes two bytes of each word. It cannot overflow while the weights of each
        # sign add up to at most `_MAX_WEIGHT_SUM`, with room for their rounding.
        by_sum = weights.reshape(-1, TARGET.words, 2, 2, weights.shape[2])
        bounds = (np.abs(by_sum).sum(axis=(1, 3)) + np.abs(by_sum.sum(axis=(1, 3)))) / 2
        scales = np.maximum(scales, bounds.max(axis=(0, 1)) / (_MAX_WEIGHT_SUM - 2 * TARGET.words))
    return np.asarray(scales + _TINY)


def _round_to_total(values: Array, total: Array) -> Array:
    """Whole numbers with this sum over the first axis: those nearest a half round the far way."""
    rounded = np.rint(values)
    missing = total - rounded.sum(axis=0)
    errors = (values - rounded) * np.sign(missing)
    ranks = (-errors).argsort(axis=0, kind="stable").argsort(axis=0)  # shared weights tie
    return np.asarray(rounded + np.sign(missing) * (ranks < np.abs(missing)) * (errors > 0))


def _round(weights: Array, steps: Array) -> Array:
    """Round to each tap's step so that errors cancel, which halves them in the outputs, or better.

    They cancel over each input's taps, since neighbours' features are alike, and over all inputs,
    since features are mostly positive.
    """
    by_input = weights.sum(axis=0)
    totals = _round_to_total(by_input, np.rint(by_input.sum(axis=0)))
    rounded = _round_to_total(weights, totals)
    centre = np.rint(weights[:1] / steps[0])
    around = _round_to_total(weights[1:], totals - steps[0] * centre[0])
    rounded = np.where(steps[0] == 1, rounded, np.concatenate([centre, around]))
    return rounded.clip(-_MAX_WEIGHT, _MAX_WEIGHT)


def _quantised(weights: Array) -> tuple[Array, Array, Array]:
    """Whole numbers, each tap's step, and each channel's scale, for the least squared error."""
    choices = np.ones((_MOST_SHIFT + 1, len(weights), 1, 1), np.float32)
    choices[:, 0, 0, 0] = 2 ** np.arange(len(choices))
    scales = np.array([_scales(weights / steps) for steps in choices])
    best = (scales * np.linalg.norm(choices[:, :, 0], axis=1)).argmin(axis=0)
    steps, scales = choices[best, ..., 0].transpose(1, 2, 0), np.choose(best, scales)
    return _round(weights / scales, steps), steps, scales


def pack(weights: Array) -> tuple[Array, Array]:
    """From (taps, in, out) weights: their bytes, and each channel's scale, sum and shift."""
    with np.errstate(invalid="ignore"):  # a NaN lives on in its scale
        rounded, steps, scales = _quantised(weights)
        words = rounded.astype(np.int8).reshape(-1, WORD, len(scales)).swapaxes(1, 2)
    floats = np.array([scales, scales * (rounded * steps).sum(axis=(0, 1))], np.float32)
    return words, np.vstack([floats.view(np.int32), np.log2(steps[0]).astype(np.int32)])


def lost_in_rounding(weights: Array) -> Array:
    rounded, steps, scales = _quantised(weights)
    return np.asarray(weights - rounded * steps * scales, np.float32)


@inlined
def _clear(step: Record, zero: int) -> None:
    grid = tiles.bytes_at(step.grid)
    for index in range(step.grid_bytes):
        grid[index] = zero


@inlined
def place_planes(step: Record, planes: int, slots: Array, bordered: Array) -> None:
    """An observation is bytes already."""
    _clear(step, 0)
    for cell in range(step.rows):
        target = step.grid + bordered[cell] * step.grid_stride
        tiles.copy_bytes(target, planes + slots[cell] * step.depth, step.depth)


@inlined
def quantise(step: Record, bordered: Array) -> tuple[float, int]:
    """Round the features onto the grid. Returns what one unit is worth, and where zero is."""
    # Floats of one sign order as their bits do, which vectorises, and keeps a NaN of either sign.
    bits, highest, lowest = tiles.words_at(step.source), np.int32(0), np.uint32(1 << 31)
    for index in range(step.rows * step.grid_stride):
        highest, lowest = max(highest, bits[index]), max(lowest, np.uint32(bits[index]))
    high, low = np.int32(highest).view(np.float32), np.uint32(lowest).view(np.float32)
    unit = (high - low) / _LEVELS + _TINY
    zero = _LOWEST + (signed(0.5 - low / unit) if np.isfinite(unit) else 0)
    _clear(step, zero)
    scale, shift = (
        tiles.filled(NARROW, (0,), 1 / unit),
        tiles.filled(NARROW, (0,), tiles.ROUNDER + zero),
    )
    source, grid, stride = step.source, step.grid, step.grid_stride
    for column in range(0, stride, LANES):
        for cell in range(step.rows):
            row = tiles.load(NARROW, (source + (cell * stride + column) * FLOAT_BYTES,))
            target = grid + bordered[cell] * stride + column
            tiles.store_bytes(tiles.multiply_add(row, scale, shift), (target,))
    return float(unit), zero


@inlined
def _cells(bordered: Array, first: int, grid: int, stride: int) -> Rows:
    slots = tiles.words_at(tiles.address(bordered) + first * WORD)

    def row(index: int) -> int:
        return signed(grid + slots[index] * stride)

    return (row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7))[:_TILE_ROWS]


@inlined
def _convolve_columns(
    width: Width, step: Record, bordered: Array, column: int, unit: float, zero: int
) -> None:
    stride, offsets, runs = step.stride, tiles.words_at(step.table), step.table_length
    centre_runs, shifts = step.centre_runs, step.scales + 2 * stride + column
    scales = tiles.load(width, (step.scales + column,))
    scales = tiles.multiply(scales, tiles.filled(width, (0,), unit))
    biases = tiles.multiply_add(
        tiles.load(width, (step.scales + stride + column,)),
        tiles.filled(width, (0,), -zero * unit),
        tiles.load(width, (step.other + column,)),
    )
    floor = tiles.filled(width, (0,), step.floor)
    for first in range(0, step.rows, _TILE_ROWS):
        cells = _cells(bordered, first, step.grid, step.grid_stride)
        tile, weights = tiles.filled(width, cells, 0.0), step.weights + column
        for run in range(runs):
            if run == centre_runs:
                tile = tiles.shift_left(tile, tiles.load(width, (shifts,)))
            tile = tiles.add_byte_products(tile, cells, offsets[run], weights, stride)
            weights += RUN // WORD * stride
        tile = tiles.multiply_add(tiles.from_integers(tile), scales, biases)
        offset, last_row = first * stride + column, step.rows - 1 - first
        if step.residual:
            skipped = spaced(step.residual + offset, stride, last_row)[:_TILE_ROWS]
            tile = tiles.add(tile, tiles.load(width, skipped))
        targets = spaced(step.target + offset, stride, last_row)[:_TILE_ROWS]
        tiles.store(tiles.maximum(tile, floor), targets)


@inlined
def convolve_grid(step: Record, bordered: Array, unit: float, zero: int) -> None:
    wide = lanes_of(_WIDE) * FLOAT_BYTES
    whole = step.stride - step.stride % wide
    for column in range(0, whole, wide):
        _convolve_columns(_WIDE, step, bordered, column, unit, zero)
    if len(_WIDE) > len(NARROW) and whole < step.stride:
        _convolve_columns(NARROW, step, bordered, whole, unit, zero)
