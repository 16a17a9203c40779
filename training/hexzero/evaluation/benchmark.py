"""One figure for any player, under a protocol that never changes.

To change an opening, an opponent, how one plays, or the score is to make another protocol, which
needs another name.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hexenvs import __version__
from hexenvs.kernels import Array, Threads, whole_number
from hexzero.errors import HexzeroError
from hexzero.evaluation.intervals import Interval, bounded_interval, stratified_interval
from hexzero.evaluation.ladder import table
from hexzero.evaluation.match import Match, play_games, play_pairs
from hexzero.evaluation.openings import Opening
from hexzero.games.lookup import GameLike, make_game
from hexzero.games.protocol import Game
from hexzero.players.agent import Agent
from hexzero.players.lookup import Player, game_of, load_agent, seated
from hexzero.system.arguments import check_seed
from hexzero.system.machine import available_cores

PROTOCOL = "hexbench-1"
_COPYCAT = "copycat"
OPPONENTS = (
    *("random", "uct@16", "uct@128", "pretrained-v1@0", _COPYCAT),
    *("pretrained-v2@0", "pretrained-v2@16", "pretrained-v3@128"),
)
OPENINGS = Path(__file__).with_name(f"{PROTOCOL}.json")


@dataclass(frozen=True, repr=False)
class Benchmark:
    """A player's result under the protocol. `print` shows it as a table."""

    matches: dict[str, Match]
    """By opponent, from the player's side."""
    seed: int
    protocol: str = PROTOCOL
    release: str = __version__

    @property
    def score(self) -> float:
        """The share of all the points, from 0 to 1. Each opponent counts alike."""
        return float(np.mean([match.score for match in self.matches.values()]))

    @property
    def interval(self) -> Interval:
        """At 95%."""
        return stratified_interval([_trials(*each) for each in self.matches.items()])

    def rows(self) -> list[dict[str, Any]]:
        """For each opponent: its name, the player's counts, its score and that score's interval."""
        rows = []
        for opponent, match in self.matches.items():
            counts = {key: getattr(match, key) for key in ("games", "wins", "draws", "losses")}
            interval = bounded_interval(trials := _trials(opponent, match), np.ones(len(trials)))
            result = {"forfeits": match.forfeits[0], "score": match.score, "interval": interval}
            rows.append({"opponent": opponent, **counts, **result})
        return rows

    def to_json(self) -> str:
        """What `hexzero benchmark --json` prints."""
        match = next(iter(self.matches.values()))
        facts = {"protocol": self.protocol, "release": self.release, "seed": self.seed}
        facts |= {"game": match.game.id, "player": match.players[0]}
        result = {"score": self.score, "interval": self.interval, "opponents": self.rows()}
        return json.dumps(facts | result)

    def __repr__(self) -> str:
        match, keys = next(iter(self.matches.values())), ["wins", "draws", "losses", "forfeits"]
        cells = [
            [
                row["opponent"],
                *(str(row[key]) for key in keys),
                _shown(row["score"], row["interval"]),
            ]
            for row in self.rows()
        ]
        title = f"{match.players[0]} in {match.game.id}, {self.protocol}, hexenvs {self.release}"
        result = _shown(self.score, self.interval)
        return f"{table([['opponent', *keys, 'score'], *cells])}\n\n{title}: {result}"


def benchmark(
    player: Player,
    game: GameLike | None = None,
    *,
    seed: int = 0,
    workers: int = 1,
    on_match: Callable[[Match], None] | None = None,
) -> Benchmark:
    """Score a player under the protocol, as `hexzero benchmark` does.

    Args:
        player: as `play_match` takes one. An illegal move loses that game.
        game: one of our four at its default options; by default what the player learned.
        seed: fixes the random choices of the built-in players. The openings never change.
        workers: threads that share the searches. The result does not depend on them.
        on_match: called after each opponent.
    """
    rules, seed = game_of([player], game, None), check_seed(seed)
    if whole_number("workers", workers) < 1:
        raise HexzeroError(f"workers must be 1 or more, not {workers}")
    books, matches = books_of(rules), {}
    with seated([player], rules) as (agent,), Threads(min(workers, available_cores())):
        agent.prepare(rules)
        for number, name in enumerate(OPPONENTS):
            matches[name] = _play(rules, agent, name, books, np.random.default_rng([seed, number]))
            if on_match:
                on_match(matches[name])
    return Benchmark(matches, seed)


def books_of(game: Game) -> dict[str, list[Opening]]:
    """The protocol's openings. A game that it does not cover is refused."""
    by_game = json.loads(OPENINGS.read_bytes())
    if not (game.id in by_game and game.is_fixed and game == make_game(game.id, None)):
        raise HexzeroError(
            f"{PROTOCOL} is for {', '.join(by_game)} at their default options, not {game}; "
            "choose one of those as the game, or rate the player with a ladder"
        )
    books = by_game[game.id].items()
    return {name: [tuple(game.walk(line.split())[1]) for line in lines] for name, lines in books}


def _play(
    game: Game, agent: Agent, name: str, books: dict[str, list[Opening]], rng: np.random.Generator
) -> Match:
    movers = agent.mover(rng, "forfeit"), load_agent(name, game=game).mover(rng)
    if name == _COPYCAT:  # which can only copy from seat 1, and from a symmetric board
        lines = books["mirrored"]
        played = play_games(game, movers, lines, np.zeros(len(lines), np.int64))
    else:
        played = play_pairs(game, movers, [line for line in books["paired"] for _ in range(2)])
    return Match(game.public, (agent.name, name), played)


def _trials(opponent: str, match: Match) -> Array:
    """The two games of an opening are not independent, and count as one."""
    points = np.array([(1 + each.reward) / 2 for each in match.played])
    return points if opponent == _COPYCAT else np.asarray(points.reshape(-1, 2).mean(axis=1))


def _shown(score: float, interval: Interval) -> str:
    return f"{score:.1%} ({interval[0]:.1%} to {interval[1]:.1%})"
