"""The parts of the stock network, for networks of your own. No weight depends on the board's size.

Features are (N, cells, channels), with the cells in action order. A network of these blocks
searches in 8 bits on a CPU, as the stock network does.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hexenvs import Game
from hexenvs.kernels import whole_number
from hexzero.errors import HexzeroError
from hexzero.nn.kernels.tiles import LANE_GROUP
from hexzero.nn.layout import CellLayout
from hexzero.nn.tracing import Traced

__all__ = ["Block", "Convolution", "Heads", "Prediction", "Stem"]

_FLOAT = torch.float32  # whatever torch's default is, so that one seed gives one network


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
    """Over each cell and its neighbours, or with `pointwise` the cell alone; then a ReLU.

    The first weights have the deviation `gain` / sqrt(fan-in).
    """

    def __init__(
        self,
        game: Game,
        inputs: int,
        outputs: int,
        *,
        relu: bool = True,
        pointwise: bool = False,
        gain: float = 2**0.5,
    ) -> None:
        super().__init__()
        if min(whole_number("inputs", inputs), whole_number("outputs", outputs)) < 1:
            raise HexzeroError(f"a convolution needs channels, not {inputs} in and {outputs} out")
        self.relu, self.layout = relu, CellLayout(game.board, pointwise)
        fan_in = self.layout.taps * inputs
        self.weight = nn.Parameter(torch.randn(fan_in, outputs, dtype=_FLOAT) * gain * fan_in**-0.5)
        self.bias = nn.Parameter(torch.zeros(1, outputs, dtype=_FLOAT))

    def forward(
        self, features: Tensor, residual: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        """`residual` (N, cells, outputs) and `bias` (N, outputs) are added before the ReLU."""
        biases = self.bias if bias is None else self.bias + bias
        return self.layout.convolve(features, self.weight, biases, residual, self.relu)


class Stem(Convolution):
    """From the planes that a network is given to its first features."""

    def __init__(self, game: Game, channels: int) -> None:
        planes = game.observation_shape[-1]
        super().__init__(game, planes + -planes % LANE_GROUP, channels)
        self._planes = planes

    def forward(
        self, planes: Tensor, residual: Tensor | None = None, bias: Tensor | None = None
    ) -> Tensor:
        features = self.layout.encode(
            planes, self._planes, self.weight.shape[0] // self.layout.taps
        )
        return super().forward(features, residual, bias)


class Block(nn.Module):
    """Two convolutions around a skip. The first also sees the whole board's mean."""

    def __init__(self, game: Game, channels: int) -> None:
        super().__init__()
        self.first = Convolution(game, channels, channels)
        # Starting as the identity lets the network train without normalisation layers.
        self.second = Convolution(game, channels, channels, gain=0)
        self.overview = nn.Linear(channels, channels, bias=False, dtype=_FLOAT)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.first(features, bias=self.overview(_board_mean(features)))
        outputs: Tensor = self.second(hidden, residual=features)
        return outputs


class Heads(nn.Module):
    """From features to all four outputs."""

    plain = False
    """Whether to run the same operations with gradients as without, as exporters expect."""

    def __init__(self, game: Game, channels: int) -> None:
        super().__init__()
        self.summary = nn.Linear(2 * channels, 2 * channels, dtype=_FLOAT)
        self.cell_head = nn.Linear(channels, 1 + len(game.action_planes), dtype=_FLOAT)
        self.board_head = nn.Linear(2 * channels, 2 + len(game.special_actions), dtype=_FLOAT)
        for parameter in (*self.cell_head.parameters(), *self.board_head.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Prediction:
        peaks = features.amax(dim=1) if self.plain else _board_maximum(features)
        pooled = torch.cat([_board_mean(features), peaks], dim=1)
        # Pooled features are all positive and drift together, which would silence most units.
        pooled = F.layer_norm(pooled, (self.summary.in_features,))
        overall = self.board_head(F.relu(self.summary(pooled)))
        by_plane = self.cell_head(features).transpose(1, 2)
        policy = torch.cat([by_plane[:, 1:].flatten(1), overall[:, 2:]], dim=1)
        return Prediction(policy, overall[:, 0], overall[:, 1], by_plane[:, 0])


def _board_mean(features: Tensor) -> Tensor:
    # The gradient of `mean` would divide at every cell.
    return features.sum(dim=1) / features.shape[1]


def _board_maximum(features: Tensor) -> Tensor:
    if isinstance(features, Traced) or not (features.is_cpu and features.requires_grad):
        return features.amax(dim=1)
    # Channels-last pooling trains several times quicker on a CPU. On MPS its gradient is wrong.
    return F.max_pool2d(features[:, None].permute(0, 3, 1, 2), (1, features.shape[1])).flatten(1)


def hidden_weights(network: nn.Module) -> dict[Tensor, tuple[int, ...]]:
    """What SOAP trains, each with the sizes of its axes. Adam's steps would silence their units."""
    shapes: dict[Tensor, tuple[int, ...]] = {}
    for module in network.modules():
        if isinstance(module, Convolution):
            shapes[module.weight] = module.weight.unflatten(0, (module.layout.taps, -1)).shape
        elif isinstance(module, Block | Heads):
            linear = module.overview if isinstance(module, Block) else module.summary
            shapes[linear.weight] = linear.weight.shape
    return {weight: shape for weight, shape in shapes.items() if weight.requires_grad}
