"""`Network.forward` as one kernel with 8-bit convolutions, for self-play on CPUs with VNNI.

Weights are scaled by output channel and activations by position and layer, so nothing needs
calibrating. One position goes through every layer while it is in the first-level cache.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hexenvs import Game
from hexenvs.kernels import FULL, Array, inlined, kernel
from hexzero.config import NetworkConfig
from hexzero.nn.evaluator import Evaluator
from hexzero.nn.kernels import tiles
from hexzero.nn.kernels.convolution import TAPS, gathered, tap_table
from hexzero.nn.kernels.tiles import ALL_ROWS, FLOAT_BYTES, ROWS, Width, address, lanes_of, spaced
from hexzero.nn.network import NORM_EPSILON, Weights

_WORD = 4  # the bytes that one lane multiplies at a time
_MAX_WEIGHT, _MAX_ACTIVATION = 127, 255
_TINY = 1e-12


class _Packed(NamedTuple):
    """Convolutions are numbered from the stem. Dense layers are (in + 1, out), bias last."""

    stem: Array
    blocks: Array
    scales: Array
    biases: Array
    overviews: Array
    summary: Array
    board_head: Array
    cell_head: Array


def _pack(weights: Weights, blocks: int) -> _Packed:
    names = ["stem", *(f"blocks.{n}.{half}" for n in range(blocks) for half in ("first", "second"))]
    kernels, scales = [], []
    for name in names:
        matrix = weights[f"{name}.weight"]
        scales.append(np.abs(matrix).max(axis=0) / _MAX_WEIGHT + _TINY)
        rounded = np.rint(matrix / scales[-1]).astype(np.int8)
        kernels.append(rounded.reshape(-1, _WORD, matrix.shape[1]).swapaxes(1, 2).copy())

    def dense(name: str) -> Array:
        return np.vstack([weights[f"{name}.weight"].T, weights[f"{name}.bias"]]).copy()

    policy_head = dense("cell_head")[:, 1:]
    return _Packed(
        kernels[0],
        np.stack(kernels[1:]),
        np.stack(scales),
        np.vstack([weights[f"{name}.bias"] for name in names]),
        np.stack([weights[f"blocks.{n}.overview.weight"].T for n in range(blocks)]).copy(),
        dense("summary"),
        dense("board_head"),
        np.pad(policy_head, ((0, 0), (0, -policy_head.shape[1] % ROWS))),
    )


@inlined
def _convolve(
    width: Width,
    taps: Array,
    inputs: Array,
    step: float,
    weights: Array,
    scales: Array,
    biases: Array,
    adding: bool,
    outputs: Array,
    zeros: Array,
) -> None:
    """outputs = relu(convolution + biases), with the old outputs as a residual if `adding`."""
    depth, stride = inputs.shape[1], outputs.shape[1] * FLOAT_BYTES
    for column in range(0, stride, lanes_of(width) * FLOAT_BYTES):
        for first in range(0, len(outputs), ROWS):
            tile = tiles.load(width, spaced(address(zeros), 0, 0))
            weight = address(weights) + column
            for tap in range(TAPS):
                rows = gathered(taps, tap, first, address(inputs), depth, address(zeros))
                for channel in range(0, depth, _WORD):
                    tile = tiles.add_byte_products(tile, rows, channel, weight)
                    weight += stride
            tile = tiles.from_integers(tile, address(scales) + column, np.float32(step))
            tile = tiles.add(tile, tiles.load(width, spaced(address(biases) + column, 0, 0)))
            targets = spaced(address(outputs) + first * stride + column, stride, ALL_ROWS)
            if adding:
                tile = tiles.add(tile, tiles.load(width, targets))
            tiles.store(tiles.relu(tile), targets)


@inlined
def _quantise(features: Array, bits: Array, rounded: Array) -> float:
    """Round features, none negative, to bytes. Returns what a step of one is worth."""
    peak = np.int32(0)
    for index in range(len(bits)):
        peak = max(peak, bits[index])  # such floats order as their bits do, which vectorises
    step = np.int32(peak).view(np.float32) / _MAX_ACTIVATION + _TINY
    scale = np.float32(1 / step)
    for index in range(len(features)):
        rounded[index] = np.uint8(np.int32(features[index] * scale + np.float32(0.5)))
    return float(step)


@inlined
def _mean(features: Array, cells: int, means: Array) -> None:
    means[:] = 0
    for cell in range(cells):
        for channel in range(len(means)):
            means[channel] += features[cell, channel]
    for channel in range(len(means)):
        means[channel] /= np.float32(cells)


@inlined
def _maximum(bits: Array, peaks: Array) -> None:
    peaks[:] = 0
    for cell in range(len(bits)):
        for channel in range(len(peaks)):
            peaks[channel] = max(peaks[channel], bits[cell, channel])


@inlined
def _normalise(features: Array) -> None:
    mean, scale = features.mean(), 1 / np.sqrt(features.var() + NORM_EPSILON)
    for index in range(len(features)):
        features[index] = (features[index] - mean) * scale


@inlined
def _dense(inputs: Array, weights: Array, biases: Array, outputs: Array) -> None:
    for column in range(len(outputs)):
        outputs[column] = biases[column]
    for row in range(len(inputs)):
        for column in range(len(outputs)):
            outputs[column] += inputs[row] * weights[row, column]


@inlined
def _cell_logits(features: Array, head: Array, outputs: Array) -> None:
    narrow, channels = (0,), features.shape[1]
    in_stride, out_stride = channels * FLOAT_BYTES, head.shape[1] * FLOAT_BYTES
    for column in range(0, out_stride, lanes_of(narrow) * FLOAT_BYTES):
        weights = address(head) + column
        for first in range(0, len(features), ROWS):
            tile = tiles.load(narrow, spaced(weights + channels * out_stride, 0, 0))
            rows = spaced(address(features) + first * in_stride, in_stride, ALL_ROWS)
            for index in range(channels):
                tile = tiles.add_outer(
                    tile, rows, index * FLOAT_BYTES, weights + index * out_stride
                )
            targets = address(outputs) + first * out_stride + column
            tiles.store(tile, spaced(targets, out_stride, ALL_ROWS))


@kernel
def _forward(
    width: Width,
    taps: Array,
    slots: Array,
    net: _Packed,
    grids: Array,
    logits: Array,
    values: Array,
) -> None:
    cells, rows, channels = len(slots), taps.shape[1], net.scales.shape[1]
    specials = net.board_head.shape[1] - 2
    encoded = np.zeros((cells, len(net.stem) * _WORD // TAPS), np.int8)
    zeros = np.zeros(max(channels, encoded.shape[1]), np.float32)
    layers = np.empty((2, rows, channels), np.float32)  # the trunk, and a block's hidden layer
    trunk, flat = layers[0], layers.reshape(2, -1)
    bits, trunk_bits = flat.view(np.int32), trunk.view(np.int32)
    rounded = np.empty((rows, channels), np.uint8)
    flat_rounded = rounded.reshape(-1)
    biases, pooled = np.empty(channels, np.float32), np.empty(2 * channels, np.float32)
    means, peaks = pooled[:channels], pooled[channels:].view(np.int32)
    summary, overall = np.empty(2 * channels, np.float32), np.empty(2 + specials, np.float32)
    by_cell = np.empty((rows, net.cell_head.shape[1]), np.float32)
    for position in range(len(grids)):
        for cell in range(cells):
            for plane in range(grids.shape[2]):
                encoded[cell, plane] = grids[position, slots[cell], plane]
        stem = net.stem, net.scales[0], net.biases[0]
        _convolve(width, taps, encoded, 1 / FULL, *stem, False, trunk, zeros)
        for index in range(len(net.blocks)):
            source = index % 2
            if source == 0:
                _mean(trunk, cells, means)
                _dense(means, net.overviews[index // 2], net.biases[index + 1], biases)
            step = _quantise(flat[source], bits[source], flat_rounded)
            layer = (
                net.blocks[index],
                net.scales[index + 1],
                net.biases[index + 1] if source else biases,
            )
            _convolve(width, taps, rounded, step, *layer, source == 1, layers[1 - source], zeros)
        _mean(trunk, cells, means)
        _maximum(trunk_bits, peaks)
        _normalise(pooled)
        _dense(pooled, net.summary, net.summary[-1], summary)
        for channel in range(len(summary)):
            summary[channel] = max(summary[channel], 0)
        _dense(summary, net.board_head, net.board_head[-1], overall)
        values[position, 0], values[position, 1] = np.tanh(overall[0]), overall[1]
        _cell_logits(trunk, net.cell_head, by_cell)
        first_special = logits.shape[1] - specials
        for plane in range(first_special // cells):
            target = logits[position, plane * cells :]
            for cell in range(cells):
                target[cell] = by_cell[cell, plane]
        for special in range(specials):
            logits[position, first_special + special] = overall[2 + special]


class QuantisedEvaluator(Evaluator):
    def __init__(
        self, game: Game, shape: NetworkConfig, should_stop: Callable[[], bool] = bool
    ) -> None:
        super().__init__(should_stop)
        self._blocks, self._num_actions = shape.blocks, game.num_actions
        slots = game.board.slots.astype(np.uint16)
        self._layout = tiles.width_for(shape.channels), tap_table(game.board), slots

    def load(self, weights: Weights) -> None:
        self._packed = _pack(weights, self._blocks)

    def _evaluate(self, planes: Array) -> tuple[Array, Array]:
        logits = np.empty((len(planes), self._num_actions), np.float32)
        values = np.empty((len(planes), 2), np.float32)
        grids = planes.reshape(len(planes), -1, planes.shape[3])
        _forward(*self._layout, self._packed, grids, logits, values)
        return logits, values
