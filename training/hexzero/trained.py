"""The player that searches with a trained network."""

import warnings
from collections.abc import Callable

import numpy as np
import torch

from hexenvs import Game
from hexenvs.compiled import Array
from hexzero.agent import Agent
from hexzero.agent_file import Model
from hexzero.errors import HexzeroError
from hexzero.nn.evaluator import TorchEvaluator
from hexzero.nn.network import Network
from hexzero.search.guided import GuidedSearch
from hexzero.search.tree import Decision

_MAX_ROOT_ACTIONS = 128
_SIZE_OPTIONS = ("size", "max_steps")  # the default step limit follows from the size


class TrainedAgent(Agent):
    """Plays its game on any board size, without noise: one position always gets one answer."""

    def __init__(
        self, name: str, model: Model, simulations: int, device: torch.device,
        should_stop: Callable[[], bool] = bool,
    ) -> None:  # fmt: skip
        super().__init__(f"{name}@{simulations}", simulations, seed=None)
        self.model = model
        self._device = device
        self._should_stop = should_stop
        self._searches: dict[Game, GuidedSearch] = {}

    def prepare(self, game: Game) -> GuidedSearch:
        """Refuse another game, and warn once about other rules."""
        if game not in self._searches:
            trained_on = self.model.game
            if game.id != trained_on.id:
                raise HexzeroError(f"{self.name} plays {trained_on.id}, not {game.id}")
            changed = {name for name, _ in game.options.items() - trained_on.options.items()}
            if changed.difference(_SIZE_OPTIONS):
                message = f"{self.name} was trained under other rules: {trained_on}, not {game}"
                warnings.warn(message, stacklevel=2)
            network = Network(game, self.model.network, self._device)
            evaluator = TorchEvaluator(network, self._device, self._should_stop)
            evaluator.load(self.model.weights)
            self._searches[game] = GuidedSearch(
                game, evaluator, self.model.search, skip_forced=False
            )
        return self._searches[game]

    def _decide(self, game: Game, positions: Array) -> Decision:
        root_actions = int(np.clip(2 * self.simulations**0.5, 1, _MAX_ROOT_ACTIONS))
        return self.prepare(game)(positions, self.simulations, root_actions, None)
