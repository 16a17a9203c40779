"""Matches between two players, with alternating seats and a different opening in each game."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hexenvs import Game
from hexenvs.kernels import ONGOING, RESULT_BYTE, REWARDS, SEAT_BYTE, random_actions
from hexenvs.records import GameRecord
from hexzero.agents.agent import Agent
from hexzero.config import MAX_MATCH_GAMES
from hexzero.errors import HexzeroError, StopRequested

Z_95 = 1.959964
_SHORTEST_OPENING, _LONGEST_OPENING = 2, 12
_BATCH = 1000


@dataclass(frozen=True)
class PlayedGame:
    actions: tuple[int, ...]
    seat: int
    """The first player's."""
    reward: int
    """The first player's."""


@dataclass(frozen=True)
class Match:
    """The counts are the first player's."""

    game: Game
    players: tuple[str, str]
    games: tuple[PlayedGame, ...]

    def records(self) -> Iterator[GameRecord]:
        for played in self.games:
            yield GameRecord.of(self.game, played.actions, self.players[:: 1 - 2 * played.seat])

    def count(self, reward: int) -> int:
        return sum(game.reward == reward for game in self.games)

    @property
    def score(self) -> float:
        """The share of the points, with half a point for a draw."""
        return (self.count(1) + self.count(0) / 2) / len(self.games)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.score, len(self.games))

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.count(1)} wins, {self.count(0)} draws, {self.count(-1)} losses: "
            f"{self.score:.0%} (95% interval {low:.0%} to {high:.0%})"
        )


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """The 95% score interval. Draws only make it cautious."""
    prior = Z_95**2 / trials
    centre = (share + prior / 2) / (1 + prior)
    half = math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def distinct_openings(game: Game, count: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Random openings of unfinished games, of the shortest length that has enough of them."""
    for length in range(_SHORTEST_OPENING, _LONGEST_OPENING + 1):
        found: dict[tuple[int, ...], None] = {}
        for _ in range(10 + 2 * count // _BATCH):
            positions = game.start(min(2 * count, _BATCH))
            actions = np.empty((len(positions), 0), np.int64)
            for _ in range(length):
                chosen = random_actions(game.legal(positions), rng)
                game.step(positions, chosen)
                going = positions[:, RESULT_BYTE] == ONGOING
                positions, actions = positions[going], np.column_stack([actions, chosen])[going]
            found |= dict.fromkeys(map(tuple, actions.tolist()))
            if len(found) >= count:
                return list(found)[:count]
    raise HexzeroError(f"{game} is too small for {count} distinct games; ask for fewer")


def play_match(
    game: Game,
    first: Agent,
    second: Agent,
    games: int,
    seed: int = 0,
    should_stop: Callable[[], bool] = bool,
) -> Match:
    """The first player has seat 0 in even games and seat 1 in odd ones."""
    if not 1 <= games <= MAX_MATCH_GAMES:
        raise HexzeroError(f"a match has 1 to {MAX_MATCH_GAMES} games, not {games}")
    openings = distinct_openings(game, games, np.random.default_rng(seed))
    played: list[PlayedGame] = []
    for start in range(0, games, _BATCH):
        histories = [list(opening) for opening in openings[start : start + _BATCH]]
        positions = np.stack([game.replay(history) for history in histories])
        seats = np.arange(len(positions)) % 2
        while (positions[:, RESULT_BYTE] == ONGOING).any():
            for agent, its_seats in ((first, seats), (second, 1 - seats)):
                if should_stop():
                    raise StopRequested
                to_act = positions[:, SEAT_BYTE] == its_seats
                if len(turn := np.flatnonzero(to_act & (positions[:, RESULT_BYTE] == ONGOING))):
                    moving = positions[turn]
                    actions = agent.decide(game, moving).actions
                    game.step(moving, actions)
                    positions[turn] = moving
                    for index, action in zip(turn, actions.tolist(), strict=True):
                        histories[index].append(action)
        rewards = REWARDS[positions[:, RESULT_BYTE], seats].astype(int).tolist()
        played += map(PlayedGame, map(tuple, histories), seats.tolist(), rewards)
    return Match(game, (first.name, second.name), tuple(played))
