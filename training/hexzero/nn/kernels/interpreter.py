"""One kernel that runs any network's steps, so that no network waits for the compiler.

A position goes through every step before the next starts, and so stays in the first-level cache.
"""

import numpy as np

from hexenvs.kernels import FULL, Array, Record, inlined, kernel
from hexzero.nn.kernels import quantised, tiles
from hexzero.nn.kernels.convolution import convolve_position
from hexzero.nn.kernels.graph import Kind
from hexzero.nn.kernels.quantised import LANES, NARROW
from hexzero.nn.kernels.tiles import FLOAT_BYTES, address, floats_at

ALIGNMENT = 64
_ADDRESSES = ("target", "source", "other", "residual", "grid", "weights", "scales", "table")
_SIZES = ("rows", "channels", "depth", "table_length", "grid_bytes", "centre_runs")
_STRIDES = ("stride", "source_stride", "other_stride", "grid_stride")
STEP = np.dtype(
    [(name, np.int64) for name in (*_ADDRESSES, *_SIZES, *_STRIDES, "kind")]
    + [("floor", np.float32), ("epsilon", np.float32)]
)
"""A node, laid out. An address is 0 for none, an offset into the workspace if it is positive, and
minus an offset into the constants if it is negative. Strides are the bytes from row to row.
"""
_ADDRESS_COUNT, _VECTOR = len(_ADDRESSES), LANES * FLOAT_BYTES


@inlined
def _encode(step: Record, planes: int, slots: Array) -> None:
    observed, scale = tiles.bytes_at(planes), np.float32(1 / FULL)
    for cell in range(step.rows):
        row = floats_at(step.target + cell * step.stride)
        for plane in range(step.stride // FLOAT_BYTES):
            row[plane] = 0
        for plane in range(step.channels):
            row[plane] = observed[slots[cell] * step.channels + plane] * scale


@inlined
def _dense(step: Record) -> None:
    """Two sums, so that each addition need not wait for the last."""
    source, stride = (step.source,), step.stride
    for column in range(0, stride, _VECTOR):
        even, odd = tiles.load(NARROW, (step.other + column,)), tiles.filled(NARROW, source, 0.0)
        for index in range(0, step.depth, 2):
            weights = step.weights + index * stride + column
            even = tiles.add_outer(even, source, index * FLOAT_BYTES, weights)
            odd = tiles.add_outer(odd, source, (index + 1) * FLOAT_BYTES, weights + stride)
        tiles.store(tiles.add(even, odd), (step.target + column,))


@inlined
def _combine(step: Record) -> None:
    kind, rows, source, other, target = step.kind, step.rows, step.source, step.other, step.target
    stride, source_stride, other_stride = step.stride, step.source_stride, step.other_stride
    for column in range(0, stride, _VECTOR):
        for row in range(rows):
            first = tiles.load(NARROW, (source + row * source_stride + column,))
            second = tiles.load(NARROW, (other + row * other_stride + column,))
            if kind == Kind.ADD:
                first = tiles.add(first, second)
            elif kind == Kind.MULTIPLY:
                first = tiles.multiply(first, second)
            else:
                first = tiles.maximum(first, second)
            tiles.store(first, (target + row * stride + column,))


@inlined
def _pool(step: Record) -> None:
    for column in range(0, step.stride, _VECTOR):
        total = peak = tiles.load(NARROW, (step.source + column,))
        for row in range(1, step.depth):
            features = tiles.load(NARROW, (step.source + row * step.stride + column,))
            total, peak = tiles.add(total, features), tiles.maximum(peak, features)
        tiles.store(total if step.kind == Kind.SUM else peak, (step.target + column,))


@inlined
def _normalise(step: Record) -> None:
    count = step.channels
    for row in range(step.rows):
        source = floats_at(step.source + row * step.stride)
        target = floats_at(step.target + row * step.stride)
        total, squares = 0.0, 0.0
        for index in range(count):
            value = np.float64(source[index])
            total, squares = total + value, squares + value * value
        mean = total / count
        scale = 1 / np.sqrt(max(squares / count - mean * mean, 0) + step.epsilon)
        for index in range(count):
            target[index] = (source[index] - mean) * scale
        for index in range(count, step.stride // FLOAT_BYTES):
            target[index] = 0


@inlined
def _sigmoid(step: Record) -> None:
    source, target = floats_at(step.source), floats_at(step.target)
    for index in range(step.rows * step.stride // FLOAT_BYTES):
        target[index] = 1 / (1 + np.exp(-source[index]))


@inlined
def _gather(step: Record, workspace: int) -> None:
    table, source, target = tiles.words_at(step.table), floats_at(workspace), floats_at(step.target)
    for index in range(step.table_length):
        target[index] = source[table[index]]


@inlined
def _take(
    step: Record, workspace: int, planes: int, taps: Array, slots: Array, bordered: Array
) -> None:
    if step.grid:
        unit, zero = 1 / FULL, 0
        if step.source:
            unit, zero = quantised.quantise(step, bordered)
        else:
            quantised.place_planes(step, planes, slots, bordered)
        quantised.convolve_grid(step, bordered, unit, zero)
    elif step.kind == Kind.LINEAR and step.rows == 1:
        _dense(step)
    elif step.kind == Kind.LINEAR or step.kind == Kind.CONVOLUTION:
        inputs = step.source, step.source_stride, step.depth, workspace
        outputs = step.target, step.stride, step.rows
        layer = step.weights, step.other, step.residual, step.floor
        convolve_position(NARROW, taps, step.table_length, inputs, layer, outputs)
    elif step.kind == Kind.SUM or step.kind == Kind.MAXIMUM:
        _pool(step)
    elif step.kind == Kind.NORMALISE:
        _normalise(step)
    elif step.kind == Kind.SIGMOID:
        _sigmoid(step)
    elif step.kind == Kind.GATHER:
        _gather(step, workspace)
    elif step.kind == Kind.PLANES:
        _encode(step, planes, slots)
    else:
        _combine(step)


@inlined
def _link(steps: Array, workspace: int, constants: int) -> None:
    """Turn offsets into addresses."""
    for step in range(len(steps)):
        fields = tiles.longs_at(address(steps) + step * steps.itemsize)
        for index in range(_ADDRESS_COUNT):
            if fields[index] > 0:
                fields[index] += workspace
            elif fields[index] < 0:
                fields[index] = constants - fields[index]


@kernel
def run(
    steps: Array,
    constants: Array,
    zero_bytes: int,
    workspace_bytes: int,
    taps: Array,
    slots: Array,
    bordered: Array,
    planes: Array,
    logits: Array,
    values: Array,
    margins: Array,
) -> bool:
    """Fill (N, A) logits, and (N,) values and margins. Returns whether all are finite."""
    memory = np.empty(workspace_bytes + ALIGNMENT, np.uint8)
    start = -address(memory) % ALIGNMENT
    workspace, linked = address(memory) + start, steps.copy()
    _link(linked, workspace, address(constants))
    for index in range(zero_bytes):
        tiles.bytes_at(workspace)[index] = 0
    results, actions, finite = floats_at(linked[-1].target), logits.shape[1], True
    for position in range(len(planes)):
        observation = address(planes) + position * planes[0].size
        for index in range(len(linked)):
            _take(linked[index], workspace, observation, taps, slots, bordered)
        for index in range(linked[-1].channels):
            finite &= np.isfinite(results[index])
        target = address(logits) + position * actions * FLOAT_BYTES
        tiles.copy_bytes(target, linked[-1].target, actions * FLOAT_BYTES)
        values[position] = np.tanh(results[actions])
        margins[position] = results[linked[-1].channels - 1]
    # Reading the memory here keeps Numba from freeing it while only its address is in use.
    return finite and memory[start] == 0
