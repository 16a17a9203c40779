"""The Gymnasium environment: the learner holds one seat, and the opponent plays inside `step`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from hexenvs.compiled import Array
from hexenvs.drawing import renderer
from hexenvs.game import Game
from hexenvs.interface import Interface
from hexenvs.options import whole_number
from hexenvs.registry import make_game
from hexenvs.single.duels import Duels

_ONLY_GAME = np.zeros(1, np.int64)


class SingleSeatEnv(gymnasium.Env[Array, Any]):
    """Observations are from the learner's side, and so is the reward: +1, 0 or -1, at the end.

    Args:
        opponent: "random", a hexzero player such as "uct@200", or a callable
            `(observation, action_mask) -> action` that is asked at each of its steps.
        seat: the learner's: 0, 1, or "random" for a fresh draw each game.
        illegal: "forfeit" loses the game and sets `info["illegal_action"]`; "raise" refuses.
    """

    metadata = renderer.render_metadata()

    def __init__(
        self,
        game: str | Game,
        *,
        opponent: Any = "random",
        seat: int | str = "random",
        illegal: str = "forfeit",
        dtype: str = "float32",
        channels_first: bool = True,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.game = game if isinstance(game, Game) else make_game(game, **options)
        interface = Interface(illegal, dtype, channels_first)
        self.render_mode = renderer.check_mode(render_mode)
        self.observation_space = interface.plane_space(self.game)
        self.action_space = spaces.Discrete(self.game.num_actions)
        self._duel = Duels(self.game, 1, interface, opponent, seat)
        self._started = False

    def set_opponent(self, opponent: Any) -> None:
        """Takes effect when the next game starts."""
        self._duel.set_opponent(opponent)

    def action_masks(self) -> Array:
        return np.asarray(self.game.legal(self._duel.positions)[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options={"moves": [...]}` starts after those moves."""
        super().reset(seed=seed)
        start = self.game.replay((options or {}).get("moves", ()))
        self._duel.restart(_ONLY_GAME, self.np_random, start)
        self._started = True
        return self._report(forfeited=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._started or self._duel.over[0]:
            raise gymnasium.error.ResetNeeded("no game is in progress; call reset()")
        # Out of range either way, but small enough for an array.
        number = max(-(1 << 62), min(whole_number("an action", action), 1 << 62))
        forfeited = self._duel.step([number], self.np_random)
        observation, info = self._report(bool(forfeited[0]))
        return observation, float(self._duel.rewards()[0]), bool(self._duel.over[0]), False, info

    def _report(self, forfeited: bool) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, masks = self._duel.observe()
        seat = int(self._duel.seats[0])
        return observations[0], {"action_mask": masks[0], "seat": seat, "illegal_action": forfeited}

    def render(self) -> Any:
        return renderer.render(
            self.render_mode, self.game, self._duel.positions[0], self._duel.last
        )

    def close(self) -> None:
        renderer.close(self.render_mode)

    def _repr_svg_(self) -> str:
        return str(renderer.render("svg", self.game, self._duel.positions[0], self._duel.last))
