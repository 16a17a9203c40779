"""What every player can do, and the two players that need no network."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from hexenvs import Game, GameEnv
from hexenvs.kernels import ONGOING, RESULT_BYTE, Array, random_actions
from hexzero.errors import HexzeroError
from hexzero.search import uct
from hexzero.search.tree import Decision, trees_at_once


@dataclass(frozen=True)
class Analysis:
    """A position from the side of the seat to act, after search."""

    action: int
    """The best move."""
    value: float
    """Its expected result, from -1 to 1."""
    score: float | None
    """Its expected final margin in points, or None in a game without scores."""
    policy: Array
    """(A,) probabilities, zero for illegal actions."""


class Agent(ABC):
    """A player. `hexzero.load_agent` makes one."""

    samples: int | None = None
    """How many it was trained on."""

    def __init__(self, name: str, simulations: int, seed: int | None) -> None:
        self._stem = name
        self.simulations = simulations
        self._rng = np.random.default_rng(seed)

    @property
    def name(self) -> str:
        return f"{self._stem}@{self.simulations}"

    def with_simulations(self, simulations: int) -> "Agent":
        twin = copy.copy(self)
        twin.simulations = simulations
        return twin

    def act(self, env: Any) -> int:
        """The action to play in a live `hexenvs` environment, which is left as it is."""
        return self.analyse(env).action

    def analyse(self, env: Any) -> Analysis:
        table = getattr(env, "unwrapped", env)
        if not isinstance(table, GameEnv):
            raise TypeError(f"expected an environment from hexenvs.env, not {type(env).__name__}")
        if table.position[RESULT_BYTE] != ONGOING:
            raise HexzeroError("the game is over, so there is no move to choose")
        action, policy, value, margin = self.decide(table.game, table.position[None])
        score = float(margin[0]) if table.game.scored else None
        return Analysis(int(action[0]), float(value[0]), score, policy[0])

    def decide(self, game: Game, positions: Array, *, varied: bool = False) -> Decision:
        """Choose in many positions that are not over, as many at once as memory allows.

        With `varied`, a network searches with the noise of self-play.
        """
        batch = trees_at_once(game, self.simulations)
        starts = range(0, len(positions), batch)
        parts = [self._decide(game, positions[start : start + batch], varied) for start in starts]
        return Decision(*map(np.concatenate, zip(*parts, strict=True)))

    def choose_actions(self, game: Game, positions: Array, rng: np.random.Generator) -> Array:
        """Play as a single-seat environment's opponent, with that environment's randomness."""
        self._rng = rng
        return self.decide(game, positions).actions

    def predict(self, observations: Array, action_masks: Array) -> tuple[Array, Array]:
        """A trained agent's bare policy (N, A) and value (N,), for the seats to act.

        Observations may be int8 or float32, channels first or last, and of any board size.
        """
        raise HexzeroError(f"{self.name} has no network")

    def ownership(self, game: Game, positions: Array) -> Array | None:
        """(N, cells), from the opponent's at the end (-1) to the mover's (1), if it can tell."""
        return None

    @abstractmethod
    def _decide(self, game: Game, positions: Array, varied: bool) -> Decision: ...


class RandomAgent(Agent):
    """Plays uniformly at random, and calls every position even."""

    def __init__(self, seed: int | None = None) -> None:
        super().__init__("random", 0, seed)

    @property
    def name(self) -> str:
        return "random"

    def _decide(self, game: Game, positions: Array, varied: bool) -> Decision:
        masks = game.legal(positions)
        policy = (masks / masks.sum(axis=1, keepdims=True)).astype(np.float32)
        return Decision(random_actions(masks, self._rng), policy, *np.zeros((2, len(masks))))


class UctAgent(Agent):
    def __init__(self, simulations: int, seed: int | None = None) -> None:
        super().__init__("uct", simulations, seed)

    def _decide(self, game: Game, positions: Array, varied: bool) -> Decision:
        return uct.search(game, positions, self.simulations, self._rng)
