"""Many games of one kind, stepped together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from hexenvs.compiled import ONGOING, RESULT_BYTE, REWARDS, SEAT_0_WON, SEAT_BYTE, Array, kernel
from hexenvs.game import Game
from hexenvs.interface import Interface
from hexenvs.options import whole_number
from hexenvs.registry import make_game

MAX_ENVS = 1 << 20


@dataclass(frozen=True)
class VectorStep:
    """The first three fields are for the next action, and the last two for the one just made.

    Later steps change none of the arrays.
    """

    observation: Array
    """(N, H, W, C), from the side of the seat to act."""
    action_mask: Array
    """(N, A) int8."""
    seat: Array
    """(N,) int64, the seat to act."""
    rewards: Array
    """(N, 2) float32, by seat."""
    done: Array
    """(N,) bool. Such a game has already restarted."""


@kernel
def _find_illegal(masks: Array, actions: Array, illegal: Array) -> int:
    count = 0
    for index, action in enumerate(actions):
        illegal[index] = not (0 <= action < masks.shape[1] and masks[index, action])
        count += illegal[index]
    return count


@kernel
def _settle(positions: Array, start: Array, rewards: Array, done: Array, seats: Array) -> None:
    """Pay out and restart the finished games."""
    for index in range(len(positions)):
        result = positions[index, RESULT_BYTE]
        done[index] = result != ONGOING
        rewards[index, 0], rewards[index, 1] = REWARDS[result, 0], REWARDS[result, 1]
        if result != ONGOING:
            for byte in range(len(start)):
                positions[index, byte] = start[byte]
        seats[index] = positions[index, SEAT_BYTE]


class VectorEnv:
    """A batch of games in which the caller plays both seats. Finished games restart at once."""

    def __init__(self, game: Game, num_envs: int, interface: Interface) -> None:
        self.num_envs = whole_number("num_envs", num_envs)
        if not 1 <= self.num_envs <= MAX_ENVS:
            raise ValueError(f"num_envs must be from 1 to {MAX_ENVS}, not {num_envs}")
        self.game = game
        self.single_observation_space = interface.plane_space(game)
        self.single_action_space: spaces.Discrete[Any] = spaces.Discrete(game.num_actions)
        self._interface = interface
        self._start = game.start()[0]
        self._positions = game.start(self.num_envs)
        self._masks = game.observe(self._start[None])[1].repeat(self.num_envs, axis=0)

    @property
    def positions(self) -> Array:
        """A copy of the positions, as `self.game` takes them."""
        return self._positions.copy()

    def reset(
        self, seed: int | None = None, *, moves: Sequence[Iterable[str | int]] | None = None
    ) -> VectorStep:
        """Restart every game, from the start or after its own list of `moves`.

        The games have no chance, so the seed changes nothing.
        """
        if moves is not None and len(moves) != self.num_envs:
            raise ValueError(f"moves must hold {self.num_envs} lists, not {len(moves)}")
        self._positions[:] = self._start if moves is None else list(map(self.game.replay, moves))
        return self._report()

    def step(self, actions: Any) -> VectorStep:
        """Play one action in each game. An error leaves the whole batch as it was."""
        given = np.asarray(actions)
        if given.shape != (self.num_envs,):
            raise ValueError(f"actions must have the shape ({self.num_envs},), not {given.shape}")
        if given.dtype.kind not in "iu":
            raise TypeError(f"actions must be integers, not {given.dtype}: {given}")
        chosen = given.astype(np.int64)
        illegal = np.empty(self.num_envs, np.bool_)
        positions = self._positions
        if not _find_illegal(self._masks, chosen, illegal):
            self.game.step(positions, chosen)
        elif self._interface.illegal == "forfeit":
            playing = positions[~illegal]
            self.game.step(playing, chosen[~illegal])
            positions[~illegal] = playing
            positions[illegal, RESULT_BYTE] = SEAT_0_WON + 1 - positions[illegal, SEAT_BYTE]
        else:
            index = illegal.argmax()
            reason = self.game.why_illegal(positions[index], int(given[index]))
            raise ValueError(f"action {given[index]} is illegal in game {index}: {reason}")
        return self._report()

    def close(self) -> None:
        """There is nothing to release."""

    def _report(self) -> VectorStep:
        rewards = np.empty((self.num_envs, 2), np.float32)
        done = np.empty(self.num_envs, np.bool_)
        seats = np.empty(self.num_envs, np.int64)
        _settle(self._positions, self._start, rewards, done, seats)
        planes, masks = self.game.observe(self._positions)
        np.copyto(self._masks, masks)  # the caller may write into its own
        return VectorStep(self._interface.present(planes), masks, seats, rewards, done)


def vector_env(
    game: str,
    num_envs: int,
    *,
    illegal: str = "raise",
    dtype: str = "int8",
    channels_first: bool = False,
    **options: Any,
) -> VectorEnv:
    """A batch of `num_envs` games. The other arguments are those of `hexenvs.env`."""
    interface = Interface(illegal, dtype, channels_first)
    return VectorEnv(make_game(game, **options), num_envs, interface)
