"""For Tianshou, whose PPO ignores masks unless the actor applies them."""

from typing import Any

import gymnasium
import torch
from torch import Tensor

from hexenvs.wrappers import MaskInObservation
from hexzero.integrations.networks import PolicyNetwork, ValueNetwork, masked


def wrap(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any]:
    return MaskInObservation(env, observation_key="obs", mask_key="mask")


class MaskedActor(PolicyNetwork):
    def forward(self, batch: Any, state: Any = None, info: Any = None) -> Any:
        planes, masks = (
            torch.as_tensor(batch[key], device=self.slots.device) for key in ("obs", "mask")
        )
        return masked(super().forward(planes), masks), state


class Critic(ValueNetwork):
    def forward(self, batch: Any) -> Tensor:
        return super().forward(torch.as_tensor(batch["obs"], device=self.head.weight.device))
