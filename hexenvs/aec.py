"""The PettingZoo AEC environment of any game."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from hexenvs.compiled import ONGOING, RESULT_BYTE, REWARDS, SEAT_0_WON, SEAT_BYTE, Array
from hexenvs.drawing import renderer
from hexenvs.drawing.picture import Step
from hexenvs.game import Game
from hexenvs.interface import Interface
from hexenvs.options import check_choice, whole_number
from hexenvs.position import Position, bytes_of
from hexenvs.registry import make_game

AGENTS = ("player_0", "player_1")
_OBSERVERS = {agent: np.array([seat], np.uint8) for seat, agent in enumerate(AGENTS)}

Observation = dict[str, Array]


class GameEnv(AECEnv):  # type: ignore[misc]
    """One game in progress. A turn may take several steps, so agents need not alternate."""

    def __init__(self, game: Game, interface: Interface, render_mode: str | None = None) -> None:
        super().__init__()
        self.game = game
        self.render_mode = renderer.check_mode(render_mode)
        self.metadata = {
            "name": f"{game.name}_v{game.version}",
            **renderer.render_metadata(),
            "is_parallelizable": False,
        }
        self.possible_agents = list(AGENTS)
        self.observation_spaces = {agent: interface.observation_space(game) for agent in AGENTS}
        self.action_spaces: dict[str, spaces.Discrete[Any]] = {
            agent: spaces.Discrete(game.num_actions) for agent in AGENTS
        }
        self.state_space = interface.plane_space(game)
        self._interface = interface
        self._action = np.zeros(1, np.int64)
        self._begin(game.start(), [])

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game, after the moves in `options={"moves": [...]}` if there are any.

        The games have no chance, so the seed changes nothing.
        """
        moves = options.get("moves") if options else None
        self._begin(self.game.start(), [] if moves is None else moves)
        self._show()

    def get_position(self) -> Position:
        return Position(self.game, self._positions.tobytes())

    def set_position(self, position: Position) -> None:
        """Start a new game from a position of the same game and options."""
        self._begin(bytes_of(position, self.game)[None], [])
        self._show()

    def _begin(self, origin: Array, moves: Any) -> None:
        visited, actions = self.game.walk(moves, origin) if len(moves) else (origin, [])
        self._origin, self._actions, self._positions = origin, actions, visited[-1:].copy()
        self._mask: bytes | None = None
        self.agents = list(AGENTS)
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self._skip_agent_selection = None
        self._settle()

    def step(self, action: Any) -> None:
        positions = self._positions
        if positions.item(RESULT_BYTE) != ONGOING:
            if action is not None or not self.agents:
                then = "step(None)" if self.agents else "reset()"
                raise ValueError(f"action {action!r} is illegal: the game is over; call {then}")
            self._was_dead_step(None)
            return
        action = whole_number("an action", action)
        mask = self._mask or self.game.legal(positions).tobytes()
        if 0 <= action < len(mask) and mask[action]:
            self._action[0] = action
            self.game.step(positions, self._action)
            self._actions.append(action)
        elif self._interface.illegal == "forfeit":
            positions[0, RESULT_BYTE] = SEAT_0_WON + 1 - positions[0, SEAT_BYTE]
        else:
            reason = self.game.why_illegal(positions[0], action)
            raise ValueError(f"action {action} is illegal for {self.agent_selection}: {reason}")
        self._mask = None
        self._settle()
        self._show()

    def _settle(self) -> None:
        """Hand the turn on, or pay out."""
        self.agent_selection = AGENTS[self._positions.item(SEAT_BYTE)]
        if (result := self._positions.item(RESULT_BYTE)) != ONGOING:
            self.rewards = dict(zip(AGENTS, REWARDS[result].tolist(), strict=True))
            self.terminations = dict.fromkeys(AGENTS, True)
            self._accumulate_rewards()
            self.agent_selection = AGENTS[0]

    def observe(self, agent: str) -> Observation:
        if agent not in _OBSERVERS:
            check_choice("agent", agent, AGENTS)
        planes, masks = self.game.observe(self._positions, _OBSERVERS[agent])
        mask = masks[0]
        self._mask = mask.tobytes()  # spares the next step from working it out again
        if agent != self.agent_selection:
            mask.fill(0)
        return {"observation": self._interface.present(planes[0]), "action_mask": mask}

    def state(self) -> Array:
        """The whole position, which is seat 0's observation."""
        return self.observe(AGENTS[0])["observation"]

    def render(self) -> Any:
        return renderer.render(self.render_mode, self.game, self._positions[0], self._last_step())

    def close(self) -> None:
        renderer.close(self.render_mode)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _repr_svg_(self) -> str:
        return str(renderer.render("svg", self.game, self._positions[0], self._last_step()))

    def _last_step(self) -> Step | None:
        """Worked out again for each picture, so that `step` need not copy the position."""
        if not self._actions:
            return None
        before = self._origin.copy()
        for action in np.array(self._actions[:-1], np.int64):
            self.game.step(before, action[None])
        return before[0], self._actions[-1]

    @property
    def position(self) -> Array:
        """A copy of the position's raw bytes, as `self.game` takes them."""
        return np.array(self._positions[0])

    def parse_move(self, text: str) -> int:
        """The action that a move in notation names. A ValueError says why it is not legal now."""
        return self.game.parse_move(self._positions[0], text)

    def format_move(self, action: int) -> str:
        """The notation of an action in the current position."""
        return self.game.format_move(self._positions[0], whole_number("an action", action))

    def scores(self) -> tuple[float, float] | None:
        """Both seats' scores as they stand, or None for a game without scores."""
        return self.game.scores(self._positions[0])


def env(
    game: str,
    *,
    render_mode: str | None = None,
    illegal: str = "raise",
    dtype: str = "int8",
    channels_first: bool = False,
    **options: Any,
) -> GameEnv:
    """A PettingZoo AEC environment.

    Args:
        game: a name such as "tritium", or an id such as "tritium-v0".
        render_mode: None, "ansi", "svg", or with the `render` extra "rgb_array" or "human".
        illegal: "raise" refuses an illegal action and changes nothing; "forfeit" loses the game.
        dtype: "int8" for planes from 0 to 127, or "float32" for planes from 0 to 1.
        channels_first: (C, H, W) planes instead of (H, W, C).
        options: the game's own, such as `size`.
    """
    interface = Interface(illegal, dtype, channels_first)
    return GameEnv(make_game(game, **options), interface, render_mode)
