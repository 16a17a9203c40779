"""A batch of games in which one seat is the learner's and an opponent plays the other."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from hexenvs.compiled import ONGOING, RESULT_BYTE, REWARDS, SEAT_BYTE, Array
from hexenvs.drawing.picture import Step
from hexenvs.game import Game
from hexenvs.game.checks import integers
from hexenvs.game.unchecked import unchecked
from hexenvs.interface import Interface
from hexenvs.lock import Lock
from hexenvs.options import check_choice
from hexenvs.single.opponents import Opponent, make_opponent
from hexenvs.vector import play_checked

_RESTARTS = 100
NO_ACTION = -1

GeneratorOf = Callable[[int], np.random.Generator]
"""The generator of a game, by its index."""


class State(NamedTuple):
    """Each array has a row for each game."""

    positions: Array
    seats: Array
    """The learner's."""
    started: Array
    opponents: Array
    previous: Array
    last_actions: Array
    """With `previous`, the latest step, for pictures."""


class SeatedGames:
    """Methods take `games`, an array of indices. Restart and step within `all_or_nothing`."""

    def __init__(
        self, game: Game, count: int, interface: Interface, opponent: Any, seat: int | str
    ) -> None:
        if not isinstance(seat, str | int | np.integer) or isinstance(seat, bool):
            raise TypeError(f"seat must be one of 0, 1, 'random', not {seat!r}")
        check_choice("seat", seat, (0, 1, "random"))
        self.game, self.interface, self._seat_rule, self.lock = game, interface, seat, Lock()
        self._next_opponents = np.full(count, make_opponent(opponent, game, interface), object)
        self.state = State(
            positions=game.start(count),
            seats=np.zeros(count, np.uint8),
            started=np.zeros(count, np.bool_),
            opponents=self._next_opponents.copy(),
            previous=game.start(count),
            last_actions=np.full(count, NO_ACTION),
        )

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored)
        self.state = self.state._replace(positions=self.game.check_positions(self.state.positions))
        if len({len(part) for part in self.state}) != 1 or (self.state.seats > 1).any():
            raise ValueError("the stored games are damaged")

    def repeated(self, count: int) -> "SeatedGames":
        """A batch of copies of one game that has not started, all against the same opponent."""
        batch = copy.copy(self)
        batch.state = State(*[part.repeat(count, axis=0) for part in self.state])
        batch._next_opponents = self._next_opponents.repeat(count)
        return batch

    def set_opponent(self, games: Array, opponent: Any) -> None:
        self._next_opponents[games] = make_opponent(opponent, self.game, self.interface)

    def over(self, games: Array) -> Array:
        return np.asarray(self.state.positions[games, RESULT_BYTE] != ONGOING)

    def rewards(self, games: Array) -> Array:
        state = self.state
        return np.asarray(REWARDS[state.positions[games, RESULT_BYTE], state.seats[games]])

    def positions(self, games: Array) -> Array:
        with self.lock:
            return self.state.positions.take(games, axis=0)

    def masks(self, games: Array) -> Array:
        return unchecked(self.game).legal(self.positions(games))

    def observe(self, games: Array) -> tuple[Array, Array]:
        planes, masks = unchecked(self.game).observe(self.positions(games), self.state.seats[games])
        return self.interface.present(planes), masks

    def scene(self, index: int) -> tuple[Array, Step | None]:
        with self.lock:
            state, action = self.state, int(self.state.last_actions[index])
            last = None if action == NO_ACTION else (state.previous[index].copy(), action)
            return state.positions[index].copy(), last

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        with self.lock:
            saved = State(*[part.copy() for part in self.state])
            try:
                yield
            except BaseException:
                self.state = saved
                raise

    def restart(self, games: Array, generator_of: GeneratorOf, moves: Any = None) -> None:
        """Start again, after `moves` if any, and play on until the learner is to act."""
        state, start = (
            self.state,
            self.game.start()[0] if moves is None else self.game.replay(moves),
        )
        if start[RESULT_BYTE] != ONGOING:
            raise ValueError("the game would start when it is already over")
        state.started[games], state.opponents[games] = True, self._next_opponents[games]
        for _ in range(_RESTARTS):
            state.positions[games], state.last_actions[games] = start, NO_ACTION
            if self._seat_rule == "random":
                state.seats[games] = [generator_of(index).integers(2) for index in games.tolist()]
            else:
                state.seats[games] = self._seat_rule
            self._answer(games, generator_of)
            if not len(games := games[self.over(games)]):
                return
        raise ValueError("the game keeps ending before the learner gets to act")

    def step(self, games: Array, actions: Any, generator_of: GeneratorOf) -> Array:
        """Returns which of the games were forfeited."""
        state, before = self.state, self.positions(games)
        if before[:, RESULT_BYTE].any() or not state.started[games].all():
            raise ResetNeeded("no game is in progress; call reset()")
        after, masks = before.copy(), unchecked(self.game).legal(before)
        forfeited = play_checked(self.game, after, masks, actions, self.interface, games)
        state.positions[games] = after
        played = ~forfeited
        state.previous[games[played]] = before[played]
        state.last_actions[games[played]] = integers("actions", actions, len(games))[played]
        self._answer(games, generator_of)
        return forfeited

    def _answer(self, games: Array, generator_of: GeneratorOf) -> None:
        positions, seats, _, opponents, previous, last_actions = self.state
        while True:
            waiting = (positions[:, SEAT_BYTE] != seats) & (positions[:, RESULT_BYTE] == ONGOING)
            if not len(games := games[waiting[games]]):
                return
            turns: dict[Opponent, list[int]] = {}
            for index, opponent in zip(games.tolist(), opponents[games].tolist(), strict=True):
                turns.setdefault(opponent, []).append(index)
            for opponent, indices in turns.items():
                own = games if len(turns) == 1 else np.array(indices)
                previous[own] = moving = positions.take(own, axis=0)
                actions = opponent(self.game, moving, [generator_of(index) for index in indices])
                unchecked(self.game).step(moving, actions)
                positions[own], last_actions[own] = moving, actions
