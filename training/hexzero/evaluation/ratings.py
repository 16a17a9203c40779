"""A round robin, and Bradley-Terry ratings on the Elo scale."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from pydantic import BaseModel

from hexenvs import Game
from hexenvs.kernels import Array
from hexzero.agents.agent import Agent
from hexzero.evaluation.intervals import Z_95
from hexzero.evaluation.match import Match, run_match

_ELO = 400 / np.log(10)
_NEWTON_STEPS = 100


class Rating(BaseModel):
    player: str
    score: float
    """Its share of the points in all its games."""
    elo: float
    """Above `random`."""
    interval: tuple[float, float]
    elo_over_uct: float
    """Above the `uct` anchor, which says more once everyone beats `random` every time."""
    interval_over_uct: tuple[float, float]
    samples: int | None = None
    """For a run's agent, how many it had been trained on."""


class Ladder(BaseModel):
    version: int = 1
    game: str
    games: int
    """For each pair."""
    anchor: str
    ratings: list[Rating]


def elo_difference(score: float, games: int) -> float:
    """What a match's score implies. Half a point more for each side keeps it finite."""
    return float(_ELO * np.log((games * score + 0.5) / (games * (1 - score) + 0.5)))


def bradley_terry(points: Array) -> tuple[Array, Array]:
    """Strengths above player 0's, in logits, and their covariance. `points[i, j]` is i's against j.

    One made-up draw for each pair keeps a player that never lost at a finite strength.
    """
    points = points + 0.5 * (points + points.T > 0)
    games, strengths = points + points.T, np.zeros(len(points))
    covariance = np.zeros(points.shape)
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(strengths - strengths[:, None]))
        curvature = games * chances * (1 - chances)
        covariance[1:, 1:] = np.linalg.inv((np.diag(curvature.sum(axis=1)) - curvature)[1:, 1:])
        strengths += (covariance @ (points - games * chances).sum(axis=1)).clip(-1, 1)
    return strengths, covariance


def round_robin(
    game: Game,
    agents: Sequence[Agent],
    games: int,
    seed: int,
    on_match: Callable[[Match], None],
) -> Ladder:
    """The first two agents are the anchors: `random`, and a `uct`."""
    points = np.zeros((len(agents), len(agents)))
    for number, (first, second) in enumerate(combinations(range(len(agents)), 2)):
        match = run_match(game, agents[first], agents[second], games, seed + number)
        points[first, second], points[second, first] = (
            games * match.score,
            games * (1 - match.score),
        )
        on_match(match)
    strengths, covariance = bradley_terry(points)

    def above(player: int, anchor: int) -> tuple[float, tuple[float, float]]:
        weights = np.eye(len(agents))[player] - np.eye(len(agents))[anchor]
        elo, half = (
            _ELO * weights @ strengths,
            _ELO * Z_95 * (weights @ covariance @ weights) ** 0.5,
        )
        return elo, (elo - half, elo + half)

    ratings = []
    for index, agent in enumerate(agents):
        (elo, interval), (over_uct, interval_over_uct) = above(index, 0), above(index, 1)
        ratings.append(
            Rating(
                player=agent.name,
                score=points[index].sum() / games / (len(agents) - 1),
                elo=elo,
                interval=interval,
                elo_over_uct=over_uct,
                interval_over_uct=interval_over_uct,
                samples=agent.samples,
            )
        )
    ratings.sort(key=lambda rating: -rating.elo)
    return Ladder(game=str(game), games=games, anchor=agents[1].name, ratings=ratings)
