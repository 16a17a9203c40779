"""For RLlib, whose default module rejects Dict observations."""

import warnings
from typing import Any

from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from torch import Tensor

import hexenvs
from hexzero.integrations.networks import PolicyNetwork, ValueNetwork, masked


def make_env(settings: dict[str, Any]) -> Any:
    """Both seats as agents. `settings` is {"game": name, "options": {...}}."""
    if others := settings.keys() - {"game", "options"}:
        warnings.warn(f'{sorted(others)} are not used; put options under "options"', stacklevel=2)
    options = settings.get("options", {})
    return PettingZooEnv(
        hexenvs.env(settings["game"], dtype="float32", channels_first=True, **options)
    )


class MaskedModule(TorchRLModule, ValueFunctionAPI):  # type: ignore[misc]
    """Its `model_config` is the `settings` of `make_env`."""

    def setup(self) -> None:
        game = hexenvs.make_game(self.model_config["game"], **self.model_config.get("options", {}))
        self.policy, self.value = PolicyNetwork(game), ValueNetwork(game)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Tensor]:
        observation = batch[Columns.OBS]
        logits = masked(self.policy(observation["observation"]), observation["action_mask"])
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        values: Tensor = self.value(batch[Columns.OBS]["observation"])
        return values.squeeze(-1)
