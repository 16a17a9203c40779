"""Two ways to hold a board's features, with the same weights and the same results."""

from typing import Protocol

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from hexenvs.kernels import FULL, STEPS, Array, Board, kernel
from hexzero.nn.kernels.convolution import TAPS, convolve, tap_table


class Layout(Protocol):
    def encode(self, planes: Tensor, depth: int) -> Tensor:
        """Features in [0, 1] from (N, H, W, C) int8 planes, padded to `depth` channels."""

    def convolve(
        self, features: Tensor, weights: Tensor, biases: Tensor, residual: Tensor | None = None
    ) -> Tensor:
        """relu(convolution + biases + residual), with (1, out) or (N, out) biases."""

    def mean(self, features: Tensor) -> Tensor:
        """(N, channels), over the board."""

    def by_cell(self, features: Tensor) -> Tensor:
        """(N, cells, channels), in action order."""


@kernel
def _encode(grids: Array, slots: Array, features: Array) -> None:
    scale = np.float32(1 / FULL)
    for position in range(len(grids)):
        for cell, slot in enumerate(slots):
            for plane in range(grids.shape[2]):
                features[position, cell, plane] = grids[position, slot, plane] * scale


class CellLayout:
    """(N, cells, channels), for the compiled CPU convolution."""

    def __init__(self, board: Board) -> None:
        self._taps = tap_table(board)
        self._slots = board.slots.astype(np.uint16)

    def encode(self, planes: Tensor, depth: int) -> Tensor:
        features = torch.zeros(len(planes), len(self._slots), depth, dtype=torch.float32)
        _encode(planes.flatten(1, 2).numpy(), self._slots, features.numpy())
        return features

    def convolve(
        self, features: Tensor, weights: Tensor, biases: Tensor, residual: Tensor | None = None
    ) -> Tensor:
        return convolve(self._taps, features, weights, biases, residual)

    def mean(self, features: Tensor) -> Tensor:
        return features.sum(dim=1) / len(self._slots)

    def by_cell(self, features: Tensor) -> Tensor:
        return features


class GridLayout:
    """Channels-last (N, channels, H, W), zero off the board, for a GPU's 3x3 convolution."""

    def __init__(self, board: Board, device: torch.device) -> None:
        self._slots = torch.as_tensor(board.slots, device=device)
        self._on_board = torch.zeros(board.height, board.width, dtype=torch.bool, device=device)
        self._on_board.view(-1)[self._slots] = True
        places = [3 * (down + 1) + right + 1 for down, right in ((0, 0), *STEPS)]
        self._tap_places = torch.tensor(places, device=device)

    def encode(self, planes: Tensor, depth: int) -> Tensor:
        return F.pad(planes / FULL, (0, depth - planes.shape[-1])).permute(0, 3, 1, 2)

    def convolve(
        self, features: Tensor, weights: Tensor, biases: Tensor, residual: Tensor | None = None
    ) -> Tensor:
        taps = weights.unflatten(0, (TAPS, -1))
        square = taps.new_zeros(9, *taps.shape[1:]).index_copy(0, self._tap_places, taps)
        outputs = F.conv2d(features, square.permute(2, 1, 0).unflatten(2, (3, 3)), padding=1)
        outputs = outputs + biases[:, :, None, None].to(outputs.dtype)
        return F.relu(outputs if residual is None else outputs + residual) * self._on_board

    def mean(self, features: Tensor) -> Tensor:
        return features.sum(dim=(2, 3)) / len(self._slots)

    def by_cell(self, features: Tensor) -> Tensor:
        return features.permute(0, 2, 3, 1).flatten(1, 2)[:, self._slots]
