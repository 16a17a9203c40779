"""The player that searches with a trained network."""

import warnings
from collections.abc import Callable
from itertools import chain

import numpy as np
import torch

from hexenvs import Game
from hexenvs.authoring import Number
from hexenvs.kernels import FULL, Array
from hexzero.agents.agent import Agent
from hexzero.agents.file import Model
from hexzero.errors import HexzeroError
from hexzero.nn.custom import build_network
from hexzero.nn.evaluator import TorchEvaluator
from hexzero.search.guided import GuidedSearch
from hexzero.search.tree import Decision

_MAX_ROOT_ACTIONS = 128


class TrainedAgent(Agent):
    """Plays its game on any board size, without noise: one position always gets one answer."""

    def __init__(
        self,
        name: str,
        model: Model,
        simulations: int,
        device: torch.device,
        should_stop: Callable[[], bool] = bool,
        seed: int | None = None,
    ) -> None:
        super().__init__(name, simulations, seed)
        self.model = model
        self.samples = int(model.training["samples"])
        self._device = device
        self._should_stop = should_stop
        self._searches: dict[Game, GuidedSearch] = {}

    def prepare(self, game: Game) -> GuidedSearch:
        """Refuse another game, and warn once about other rules."""
        if game not in self._searches:
            trained_on = self.model.game
            if game.id != trained_on.id:
                raise HexzeroError(f"{self.name} plays {trained_on.id}, not {game.id}")
            changed = game.chosen_options.items() ^ trained_on.chosen_options.items()
            if any(name != "size" for name, _ in changed):
                message = f"{self.name} was trained under other rules: {trained_on}, not {game}"
                warnings.warn(message, stacklevel=2)
            network = build_network(game, self.model.network, self._device)
            evaluator = TorchEvaluator(network, self._device, self._should_stop)
            evaluator.load(self.model.weights)
            self._searches[game] = GuidedSearch(
                game, evaluator, self.model.search, skip_forced=False
            )
        return self._searches[game]

    def predict(self, observations: Array, action_masks: Array) -> tuple[Array, Array]:
        planes, masks = np.asarray(observations), np.asarray(action_masks) != 0
        game = self._game_with(masks.shape[1:])
        height, width, depth = game.observation_shape
        if planes.shape == (len(masks), depth, height, width):
            planes = np.moveaxis(planes, 1, 3)
        if planes.shape != (len(masks), height, width, depth):
            raise HexzeroError(
                f"masks of shape {masks.shape} go with observations of shape "
                f"{(len(masks), height, width, depth)} or channels first, not {planes.shape}"
            )
        if not (len(masks) and masks.any(axis=1).all()):
            raise HexzeroError("every mask needs a legal action; observe the seat that is to act")
        if planes.dtype.kind == "f":
            planes = np.rint(planes * FULL)
        if not (planes.min() >= 0 and planes.max() <= FULL):
            raise HexzeroError("observations go from 0 to 1 as floats, or to 127 as integers")
        logits, values, _ = self.prepare(game).evaluate(np.array(planes, np.int8, order="C"))
        policy = torch.from_numpy(np.where(masks, logits, -np.inf)).softmax(dim=1)
        return policy.numpy(), values

    def _game_with(self, mask_shape: tuple[int, ...]) -> Game:
        """The agent's game on the board that has this many actions."""
        learned = self.model.game
        size = learned.known_options.get("size")
        sizes = range(size.low, size.high + 1) if isinstance(size, Number) else ()
        others = (type(learned)(**learned.chosen_options | {"size": other}) for other in sizes)
        for game in chain([learned], self._searches, others):
            if mask_shape == (game.num_actions,):
                return game
        raise HexzeroError(f"masks must be (N, actions) for a board of {learned.id}")

    def ownership(self, game: Game, positions: Array) -> Array:
        evaluator = self.prepare(game).evaluate
        assert isinstance(evaluator, TorchEvaluator)
        return evaluator.ownership(game.observe(positions)[0])

    def _decide(self, game: Game, positions: Array, varied: bool) -> Decision:
        root_actions = int(np.clip(2 * self.simulations**0.5, 1, _MAX_ROOT_ACTIONS))
        return self.prepare(game)(
            positions, self.simulations, root_actions, self._rng if varied else None
        )
