"""Many games of one kind, stepped together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from hexenvs.compiled import ONGOING, RESULT_BYTE, REWARDS, SEAT_0_WON, SEAT_BYTE, Array, kernel
from hexenvs.game import Game
from hexenvs.interface import Interface
from hexenvs.options import whole_number
from hexenvs.position import Position, bytes_of
from hexenvs.registry import make_game

MAX_ENVS = 1 << 20


@dataclass(frozen=True)
class VectorStep:
    """The first three fields are for the next action, and the rest for the one just made.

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
    _endings: "_Endings" = field(repr=False)

    @cached_property
    def final_observation(self) -> Array:
        """How each finished game ended, as the seat that just acted sees it; otherwise zero."""
        game, interface, positions, movers = self._endings
        planes = np.zeros_like(self.observation)
        planes[self.done] = interface.present(game.observe(positions, movers)[0])
        return planes

    @cached_property
    def final_scores(self) -> Array:
        """(N, 2) float32; zero for unfinished games, and in a game without scores."""
        scores = np.zeros_like(self.rewards)
        scores[self.done] = self._endings.game.tally(self._endings.positions)[0]
        return scores


class _Endings(NamedTuple):
    game: Game
    interface: Interface
    positions: Array
    movers: Array


@kernel
def _find_illegal(masks: Array, actions: Array, illegal: Array) -> int:
    count = 0
    for index, action in enumerate(actions):
        illegal[index] = not (0 <= action < masks.shape[1] and masks[index, action])
        count += illegal[index]
    return count


def check_batch_size(num_envs: int) -> int:
    if not 1 <= whole_number("num_envs", num_envs) <= MAX_ENVS:
        raise ValueError(f"num_envs must be from 1 to {MAX_ENVS}, not {num_envs}")
    return int(num_envs)


def play_checked(
    game: Game, positions: Array, masks: Array, actions: Any, interface: Interface
) -> Array:
    """Play a user's actions, or raise and play none. Returns which games were forfeited."""
    given = np.asarray(actions)
    if given.shape != (len(positions),):
        raise ValueError(f"actions must have the shape ({len(positions)},), not {given.shape}")
    if given.dtype.kind not in "iu":
        raise TypeError(f"actions must be integers, not {given.dtype}: {given}")
    chosen = given.astype(np.int64)
    illegal = np.empty(len(positions), np.bool_)
    if not _find_illegal(masks, chosen, illegal):
        game.step(positions, chosen)
    elif interface.illegal == "forfeit":
        playing = positions[~illegal]
        game.step(playing, chosen[~illegal])
        positions[~illegal] = playing
        positions[illegal, RESULT_BYTE] = SEAT_0_WON + 1 - positions[illegal, SEAT_BYTE]
    else:
        index = illegal.argmax()
        reason = game.why_illegal(positions[index], int(given[index]))
        raise ValueError(f"action {given[index]} is illegal in game {index}: {reason}")
    return illegal


class VectorEnv:
    """A batch of games in which the caller plays both seats. Finished games restart at once."""

    def __init__(self, game: Game, num_envs: int, interface: Interface) -> None:
        self.num_envs = check_batch_size(num_envs)
        self.game = game
        self.single_observation_space = interface.plane_space(game)
        self.single_action_space: spaces.Discrete[Any] = spaces.Discrete(game.num_actions)
        self._interface = interface
        self._start = game.start()[0]
        self._positions = game.start(self.num_envs)
        self._masks = game.observe(self._start[None])[1].repeat(self.num_envs, axis=0)
        self._seats = self._positions[:, SEAT_BYTE].copy()

    @property
    def positions(self) -> Array:
        """A copy of the positions' raw bytes, as `self.game` takes them."""
        return self._positions.copy()

    def reset(
        self, seed: int | None = None, *, moves: Sequence[Iterable[str | int]] | None = None
    ) -> VectorStep:
        """Restart every game, from the start or after its own list of `moves`.

        The games have no chance, so the seed changes nothing.
        """
        if moves is None:
            return self._begin([self._start] * self.num_envs)
        return self._begin([self.game.replay(history) for history in moves])

    def get_positions(self) -> list[Position]:
        return [Position(self.game, position.tobytes()) for position in self._positions]

    def set_positions(self, positions: Sequence[Position]) -> VectorStep:
        """As `reset`, from one position for each game."""
        return self._begin([bytes_of(position, self.game) for position in positions])

    def step(self, actions: Any) -> VectorStep:
        """Play one action in each game. An error leaves the whole batch as it was."""
        play_checked(self.game, self._positions, self._masks, actions, self._interface)
        return self._report()

    def close(self) -> None:
        """There is nothing to release."""

    def _begin(self, positions: Sequence[Array]) -> VectorStep:
        if len(positions) != self.num_envs:
            raise ValueError(
                f"expected one start for each of {self.num_envs} games, not {len(positions)}"
            )
        for index, position in enumerate(positions):
            if position[RESULT_BYTE] != ONGOING:
                raise ValueError(f"game {index} would start when it is already over")
        self._positions[:] = positions
        return self._report()

    def _report(self) -> VectorStep:
        positions = self._positions
        results = positions[:, RESULT_BYTE].copy()
        ended = results.nonzero()[0]
        endings = _Endings(self.game, self._interface, positions[ended], self._seats[ended])
        positions[ended] = self._start
        self._seats = positions[:, SEAT_BYTE].copy()
        planes, masks = self.game.observe(positions, self._seats)
        np.copyto(self._masks, masks)  # the caller may write into its own
        observation, seats = self._interface.present(planes), self._seats.astype(np.int64)
        rewards = REWARDS.take(results, axis=0)
        return VectorStep(observation, masks, seats, rewards, results != ONGOING, endings)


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
