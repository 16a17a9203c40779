"""The residual network. No weight depends on the size of the board."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hexenvs import Game
from hexenvs.kernels import Array
from hexzero.config import NetworkConfig
from hexzero.errors import HexzeroError
from hexzero.nn.device import isolated
from hexzero.nn.kernels.convolution import TAPS
from hexzero.nn.kernels.tiles import ROWS
from hexzero.nn.layout import CellLayout, GridLayout, Layout

Weights = Mapping[str, Array]
NORM_EPSILON = 1e-5


class Prediction(NamedTuple):
    """All from the side of the seat to act."""

    policy: Tensor
    """(N, A) logits, not yet masked."""
    value: Tensor
    """(N,), whose tanh is the expected result."""
    margin: Tensor | None = None
    """(N,), the final score margin in units of `search.margin_unit`."""
    ownership: Tensor | None = None
    """(N, cells), whose tanh goes from the opponent's cell at the end (-1) to one's own (1)."""


class Convolution(nn.Module):
    def __init__(self, depth: int, channels: int, gain: float) -> None:
        super().__init__()
        fan_in = TAPS * depth
        self.weight = nn.Parameter(torch.randn(fan_in, channels) * gain * fan_in**-0.5)
        self.bias = nn.Parameter(torch.zeros(1, channels))


class Block(nn.Module):
    """Two convolutions around a skip. The first also sees the whole board's mean."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = Convolution(channels, channels, gain=2**0.5)
        # Starting as the identity lets the network train without normalisation layers.
        self.second = Convolution(channels, channels, gain=0)
        self.overview = nn.Linear(channels, channels, bias=False)

    def forward(self, features: Tensor, layout: Layout) -> Tensor:
        biases = self.first.bias + self.overview(layout.mean(features))
        hidden = layout.convolve(features, self.first.weight, biases)
        return layout.convolve(hidden, self.second.weight, self.second.bias, residual=features)


class Network(nn.Module):
    """Takes (N, H, W, C) int8 observations of one game."""

    def __init__(self, game: Game, shape: NetworkConfig, device: torch.device) -> None:
        super().__init__()
        self.shape = shape
        channels, board = shape.channels, game.board
        self.layout = CellLayout(board) if device.type == "cpu" else GridLayout(board, device)
        self._depth = len(game.planes) + -len(game.planes) % ROWS
        self.stem = Convolution(self._depth, channels, gain=2**0.5)
        self.blocks = nn.ModuleList(Block(channels) for _ in range(shape.blocks))
        self.summary = nn.Linear(2 * channels, 2 * channels)
        self.cell_head = nn.Linear(channels, 1 + len(game.action_planes))
        self.board_head = nn.Linear(2 * channels, 2 + len(game.special_actions))
        for parameter in (*self.cell_head.parameters(), *self.board_head.parameters()):
            nn.init.zeros_(parameter)
        self.to(device, torch.float32)

    def hidden_matrices(self) -> list[Tensor]:
        """What Muon trains. Their inputs are all positive, so Adam's steps would silence units."""
        layers = [self.stem, *self.blocks.modules(), self.summary]
        return [layer.weight for layer in layers if isinstance(layer, Convolution | nn.Linear)]

    def forward(self, planes: Tensor) -> Prediction:
        features = self.layout.encode(planes, self._depth)
        features = self.layout.convolve(features, self.stem.weight, self.stem.bias)
        for block in self.blocks:
            features = block(features, self.layout)
        cells = self.layout.by_cell(features)
        pooled = torch.cat([self.layout.mean(features), _board_maximum(cells)], dim=1)
        # Pooled features are all positive and drift together, which would silence most units.
        pooled = F.layer_norm(pooled, pooled.shape[1:], eps=NORM_EPSILON)
        overall = self.board_head(F.relu(self.summary(pooled)))
        by_plane = self.cell_head(cells).mT
        policy = torch.cat([by_plane[:, 1:].flatten(1), overall[:, 2:]], dim=1)
        return Prediction(policy, overall[:, 0], overall[:, 1], by_plane[:, 0])


def _board_maximum(cells: Tensor) -> Tensor:
    # As channels-last pooling, this is several times quicker on a CPU than amax.
    return F.max_pool2d(cells[:, None].permute(0, 3, 1, 2), (1, cells.shape[1])).flatten(1)


def weights_of(network: nn.Module) -> dict[str, Array]:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights) -> None:
    try:
        with isolated():
            network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        reason = str(error).splitlines()[-1].strip()
        raise HexzeroError(f"the stored weights do not fit the network: {reason}") from None
