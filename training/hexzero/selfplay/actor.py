"""One worker's games: search, move, and turn each finished game into training targets."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from hexenvs import Game, VectorEnv
from hexenvs.compiled import RESULT_BYTE, REWARDS, SEAT_BYTE, Array, kernel
from hexenvs.game import random_actions
from hexenvs.interface import Interface
from hexzero.config import Config
from hexzero.nn.custom import Factory, build_network, remember
from hexzero.nn.device import choose_device
from hexzero.nn.evaluator import Evaluator, TorchEvaluator
from hexzero.nn.network import Weights
from hexzero.nn.quantised import QuantisedEvaluator
from hexzero.nn.tiles import HAS_BYTE_PRODUCTS
from hexzero.search.guided import GuidedSearch, final_margins, margin_unit
from hexzero.selfplay.episodes import STEP, Episodes, store_policy

REPORT_SECONDS = 0.25


@dataclass(frozen=True)
class Report:
    episodes: Episodes
    """The games that ended since the last report."""
    positions: int
    """How many the network evaluated."""
    cpu_seconds: float = 0.0
    """What that cost, if it was spent outside the learner's process."""


@kernel
def _blend_backward(values: Array, sides: Array, horizons: Array, final: float) -> None:
    """Turn one game's search values into TD(lambda) targets. `final` is from seat 0's side."""
    later = final
    for step in range(len(values) - 1, -1, -1):
        later = horizons[step] * later + (1 - horizons[step]) * sides[step] * values[step]
        values[step] = sides[step] * later


class Actor:
    """Its randomness follows from the seed, its `stream` and its count of `rounds` alone."""

    def __init__(
        self, game: Game, config: Config, device: torch.device, stream: tuple[int, ...],
        should_stop: Callable[[], bool] = bool,
    ) -> None:  # fmt: skip
        self.rounds = 0
        self._game, self._config, self._stream = game, config, (config.seed, *stream)
        self._evaluator: Evaluator
        if device.type == "cpu" and HAS_BYTE_PRODUCTS and not config.network.module:
            self._evaluator = QuantisedEvaluator(game, config.network, should_stop)
        else:
            network = build_network(game, config.network, device)
            self._evaluator = TorchEvaluator(network, device, should_stop)
        self._search = GuidedSearch(game, self._evaluator, config.search, skip_forced=True)
        self._env = VectorEnv(game, config.selfplay.games, Interface("raise", "int8", False))
        self._masks = self._env.reset().action_mask
        self._histories = [bytearray() for _ in range(config.selfplay.games)]

    def load(self, weights: Weights) -> None:
        self._evaluator.load(weights)

    def unfinished(self) -> Episodes:
        return Episodes.of([np.frombuffer(bytes(history), STEP) for history in self._histories])

    def resume(self, unfinished: Episodes, rounds: int) -> None:
        self.rounds = rounds
        for history, steps in zip(self._histories, unfinished.games(), strict=False):
            history[:] = steps.tobytes()
        moves = [steps["action"].tolist() for steps in self.unfinished().games()]
        self._masks = self._env.reset(moves=moves).action_mask

    def play(self, seconds: float = 0) -> Report:
        """Move once in every game, and go on until `seconds` have passed."""
        deadline, evaluated = time.monotonic() + seconds, self._evaluator.positions
        finished = self._move()
        while time.monotonic() < deadline:
            finished += self._move()
        return Report(self._with_targets(finished), self._evaluator.positions - evaluated)

    def _move(self) -> list[Array]:
        search, opening = self._config.search, self._config.selfplay.random_opening
        rng = np.random.default_rng([*self._stream, self.rounds])
        decision = self._search(self._env.positions, search.simulations, search.root_actions, rng)
        steps = np.zeros(len(self._histories), STEP)
        steps["action"], steps["value"] = decision.actions, decision.value
        steps["margin"] = decision.margin / margin_unit(self._game)
        store_policy(steps, decision.policy)
        if search.algorithm == "puct":
            early = np.array(list(map(len, self._histories))) < search.sampled_steps * STEP.itemsize
            sampled = (decision.policy / rng.exponential(size=decision.policy.shape)).argmax(axis=1)
            steps["action"][early] = sampled[early]
        in_opening = [_in_opening(history) for history in self._histories]
        steps["random"] = in_opening & (rng.random(len(steps)) < opening / (1 + opening))
        random = steps["random"].nonzero()
        steps["action"][random] = random_actions(self._masks[random], rng)

        outcome = self._env.step(steps["action"])
        self._masks = outcome.action_mask
        self.rounds += 1
        finished = []
        for index, step in enumerate(steps.view(np.uint8).reshape(len(steps), -1)):
            self._histories[index].extend(step.data)
            if outcome.done[index]:
                finished.append(np.frombuffer(self._histories[index], STEP))
                self._histories[index] = bytearray()
        return finished

    def _with_targets(self, games: list[Array]) -> Episodes:
        episodes = Episodes.of(games)
        if games:
            before, last = episodes.replay(self._game)
            results = REWARDS[last[:, RESULT_BYTE], 0]
            margins = final_margins(self._game.tally(last)[0], np.zeros(len(last)), self._game)
            sides = np.split(1.0 - 2.0 * before[:, SEAT_BYTE], episodes.starts[1:])
            for index, steps in enumerate(episodes.games()):
                # What follows a random move says nothing about the position before it.
                horizons = np.where(steps["random"], 0.0, self._config.selfplay.value_horizon)
                for name, final in (("value", results[index]), ("margin", margins[index])):
                    values = steps[name].copy()
                    _blend_backward(values, sides[index], horizons, float(final))
                    steps[name] = values
        return episodes


def _in_opening(history: bytearray) -> bool:
    """A game's random opening lasts until its first searched move."""
    return not history or bool(np.frombuffer(history[-STEP.itemsize :], STEP)["random"][0])


class RemoteActor:
    """An actor with a process to itself, on this machine or another."""

    def __init__(
        self,
        game: Game,
        config: Config,
        factory: Factory | None,
        device: str,
        stream: tuple[int, ...],
    ) -> None:
        if factory:
            remember(factory, config.network.module)
        torch.set_num_threads(1)
        self._actor = Actor(game, config, choose_device(device), stream)
        self._cpu_seconds = 0.0

    def play(self, weights: Weights | None) -> Report:
        """`weights` is None when they have not changed."""
        if weights is not None:
            self._actor.load(weights)
        report = self._actor.play(REPORT_SECONDS)
        before, self._cpu_seconds = self._cpu_seconds, time.process_time()
        return Report(report.episodes, report.positions, self._cpu_seconds - before)
