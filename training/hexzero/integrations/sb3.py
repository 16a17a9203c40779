"""For Stable-Baselines3's MaskablePPO."""

import random
from collections import deque
from functools import partial
from typing import Any

from gymnasium import spaces
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from hexenvs.kernels import Array, whole_number
from hexzero.integrations.networks import board_trunk


class BoardExtractor(BaseFeaturesExtractor):  # type: ignore[misc]
    """A few features for each cell. `CnnPolicy`'s own extractor fails on grids this small."""

    def __init__(self, space: spaces.Box, channels: int = 32, per_cell: int = 8) -> None:
        planes, height, width = space.shape
        super().__init__(space, per_cell * height * width)
        self.layers = nn.Sequential(
            board_trunk(planes, channels), nn.Conv2d(channels, per_cell, 1), nn.Flatten()
        )

    def forward(self, observations: Tensor) -> Tensor:
        features: Tensor = self.layers(observations)
        return features


def _sample(policy: Any, observation: Array, action_mask: Array) -> int:
    return int(policy.predict(observation, action_masks=action_mask)[0])


class SelfPlay(BaseCallback):  # type: ignore[misc]
    """Every few rollouts, freeze the policy and deal each environment one of the latest snapshots.

    The first opponent, `random`, stays in the draw, so the policy keeps meeting varied play.
    """

    def __init__(self, every: int = 5, snapshots: int = 5) -> None:
        super().__init__()
        if whole_number("every", every) < 1:
            raise ValueError(f"every must be at least 1, not {every}")
        self._every, self._rollouts = every, 0
        self._league: deque[Any] = deque(maxlen=snapshots)

    def _on_rollout_start(self) -> None:
        self._rollouts += 1
        if self._rollouts % self._every == 0:
            policy = self.model.policy
            frozen = type(policy)(**policy._get_constructor_parameters())
            frozen.load_state_dict(policy.state_dict())
            self._league.append(partial(_sample, frozen))
            for index in range(self.training_env.num_envs):
                opponent = random.choice(["random", *self._league])
                self.training_env.env_method("set_opponent", opponent, indices=index)

    def _on_step(self) -> bool:
        return True
