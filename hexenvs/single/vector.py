"""What `gymnasium.make_vec` returns: single-seat games stepped as one batch."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from hexenvs.compiled import Array
from hexenvs.drawing import renderer
from hexenvs.interface import Interface
from hexenvs.options import check_choice
from hexenvs.registry import make_game
from hexenvs.single.duels import Duels
from hexenvs.vector import check_batch_size


class SingleSeatVectorEnv(gymnasium.vector.VectorEnv[Array, Array, Array]):
    """Takes the arguments of `SingleSeatEnv`. A finished game restarts in the same step, so no
    mask is ever empty, and its last observation is in `info["final_obs"]`."""

    metadata = renderer.render_metadata() | {
        "render_modes": ["ansi", "rgb_array", "svg"],
        "autoreset_mode": AutoresetMode.SAME_STEP,
    }

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponent: Any = "random",
        seat: int | str = "random",
        illegal: str = "forfeit",
        dtype: str = "float32",
        channels_first: bool = True,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.game, self.num_envs = make_game(game, **options), check_batch_size(num_envs)
        interface = Interface(illegal, dtype, channels_first)
        check_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        self.render_mode = renderer.check_mode(render_mode)
        self.single_observation_space = interface.plane_space(self.game)
        self.single_action_space = spaces.Discrete(self.game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._duels = Duels(self.game, self.num_envs, interface, opponent, seat)
        self._started = False

    def set_opponent(self, opponent: Any) -> None:
        """Each game takes the new opponent when it next starts."""
        self._duels.set_opponent(opponent)

    def action_masks(self) -> Array:
        return self.game.legal(self._duels.positions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        start = self.game.replay((options or {}).get("moves", ()))
        self._duels.restart(np.arange(self.num_envs), self.np_random, start)
        self._started = True
        return self._report(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("no game is in progress; call reset()")
        forfeited = self._duels.step(actions, self.np_random)
        rewards, over, finals = self._duels.rewards(), self._duels.over, {}
        if over.any():
            last_views = np.full(self.num_envs, None, object)
            views, _ = self._duels.observe(over)
            for index, view in zip(np.flatnonzero(over), views, strict=True):
                last_views[index] = view
            no_moves = np.zeros((self.num_envs, self.game.num_actions), np.int8)
            finals = {
                "final_obs": last_views,
                "_final_obs": over,
                "final_info": self._info(no_moves, forfeited, present=over),
                "_final_info": over,
            }
            self._duels.restart(np.flatnonzero(over), self.np_random)
        observations, info = self._report(forfeited)
        return observations, rewards, over.copy(), np.zeros_like(over), info | finals

    def _report(self, forfeited: Array) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._duels.observe()
        return observations, self._info(masks, forfeited, np.ones(self.num_envs, np.bool_))

    def _info(self, masks: Array, forfeited: Array, present: Array) -> dict[str, Any]:
        info = {
            "action_mask": masks,
            "seat": self._duels.seats.astype(int),
            "illegal_action": forfeited,
        }
        return info | {f"_{key}": present for key in info}

    def render(self) -> tuple[Any, ...]:
        positions = self._duels.positions
        return tuple(renderer.render(self.render_mode, self.game, each, None) for each in positions)
