"""A batch of games in which one seat is the learner's and an opponent plays the other."""

from typing import Any

import numpy as np

from hexenvs.compiled import ONGOING, RESULT_BYTE, REWARDS, SEAT_BYTE, Array
from hexenvs.drawing.picture import Step
from hexenvs.game import Game
from hexenvs.interface import Interface
from hexenvs.options import check_choice
from hexenvs.single.opponents import Opponent, make_opponent
from hexenvs.vector import play_checked

_RESTARTS = 100


class Duels:
    def __init__(
        self, game: Game, count: int, interface: Interface, opponent: Any, seat: int | str
    ) -> None:
        check_choice("seat", seat, (0, 1, "random"))
        self.game, self.interface, self._seat_rule = game, interface, seat
        self.set_opponent(opponent)
        self.positions = game.start(count)
        self.seats = np.zeros(count, np.uint8)
        self.last: Step | None = None
        """The first game's latest step, for its picture."""
        self._opponents = [self._next_opponent] * count

    def set_opponent(self, opponent: Any) -> None:
        self._next_opponent = make_opponent(opponent, self.game, self.interface)

    @property
    def over(self) -> Array:
        return np.asarray(self.positions[:, RESULT_BYTE] != ONGOING)

    def rewards(self) -> Array:
        return np.asarray(REWARDS[self.positions[:, RESULT_BYTE], self.seats])

    def observe(self, games: Array | slice = slice(None)) -> tuple[Array, Array]:
        planes, masks = self.game.observe(self.positions[games], self.seats[games])
        return self.interface.present(planes), masks

    def restart(self, games: Array, rng: np.random.Generator, start: Array | None = None) -> None:
        """Start some games again, and play on until the learner is to act."""
        for _ in range(_RESTARTS):
            self.positions[games] = self.game.start() if start is None else start
            is_drawn = self._seat_rule == "random"
            self.seats[games] = rng.integers(2, size=len(games)) if is_drawn else self._seat_rule
            for index in games:
                self._opponents[index] = self._next_opponent
            if 0 in games:
                self.last = None
            self._answer(self.positions, rng)
            if not len(games := games[self.over[games]]):
                return
        raise ValueError("the game keeps ending before the learner gets to act")

    def step(self, actions: Any, rng: np.random.Generator) -> Array:
        """Returns which games were forfeited. An error, the opponent's too, changes nothing."""
        positions, last = self.positions.copy(), self.last
        masks = self.game.legal(positions)
        forfeited = play_checked(self.game, positions, masks, actions, self.interface)
        if not forfeited[0]:
            self.last = self.positions[0].copy(), int(actions[0])
        try:
            self._answer(positions, rng)
        except BaseException:
            self.last = last
            raise
        self.positions = positions
        return forfeited

    def _answer(self, positions: Array, rng: np.random.Generator) -> None:
        while True:
            waiting = (positions[:, SEAT_BYTE] != self.seats) & (
                positions[:, RESULT_BYTE] == ONGOING
            )
            turns: dict[Opponent, list[int]] = {}
            for index in np.flatnonzero(waiting).tolist():
                turns.setdefault(self._opponents[index], []).append(index)
            if not turns:
                return
            for opponent, games in turns.items():
                moving = positions[games]
                actions = opponent(self.game, moving, rng)
                if games[0] == 0:
                    self.last = moving[0].copy(), int(actions[0])
                self.game.step(moving, actions)
                positions[games] = moving
