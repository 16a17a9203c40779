"""Small convolutional networks for single-seat observations: float32, channels first."""

import torch
from torch import Tensor, nn

from hexenvs import Game


def board_trunk(planes: int, channels: int = 32, layers: int = 2) -> nn.Sequential:
    """Keeps the grid's size, where the libraries' image networks would shrink it to nothing."""
    trunk = nn.Sequential()
    for depth in (planes, *[channels] * (layers - 1)):
        trunk.extend([nn.Conv2d(depth, channels, 3, padding=1), nn.ReLU()])
    return trunk


class PolicyNetwork(nn.Module):
    """(..., C, H, W) to unmasked logits (..., A). Each cell's logits share their weights."""

    slots: Tensor
    _grid: tuple[int, ...] | None = None  # as in the first release's pickles

    def __init__(self, game: Game, channels: int = 32, layers: int = 2) -> None:
        super().__init__()
        self.trunk = board_trunk(len(game.plane_names), channels, layers)
        self.on_board = nn.Conv2d(channels, len(game.action_planes), 1)
        self.special = nn.Linear(channels, len(game.special_actions))
        self.register_buffer("slots", torch.as_tensor(game.board.slots), persistent=False)
        self._grid = game.observation_shape[:2]

    def forward(self, observations: Tensor) -> Tensor:
        if self._grid not in (None, tuple(observations.shape[-2:])):
            raise ValueError(
                f"observations must be channels first, on this game's grid of {self._grid}, "
                f"not {tuple(observations.shape)}"
            )
        features = self.trunk(observations.reshape(-1, *observations.shape[-3:]))
        on_board = self.on_board(features).flatten(2)[:, :, self.slots].flatten(1)
        logits = torch.cat([on_board, self.special(features.mean(dim=(2, 3)))], dim=1)
        return logits.reshape(*observations.shape[:-3], -1)


class ValueNetwork(nn.Module):
    """(..., C, H, W) to (..., 1)."""

    def __init__(self, game: Game, channels: int = 32, layers: int = 2) -> None:
        super().__init__()
        self.trunk = board_trunk(len(game.plane_names), channels, layers)
        self.head = nn.Linear(channels, 1)

    def forward(self, observations: Tensor) -> Tensor:
        features = self.trunk(observations.reshape(-1, *observations.shape[-3:]))
        values: Tensor = self.head(features.mean(dim=(2, 3)))
        return values.reshape(*observations.shape[:-3], 1)


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    """Finite, so that entropies and a finished game's empty mask give no NaN."""
    return logits.masked_fill(masks == 0, -1e9)
