"""Who can be played: levels in words, and the players named on the command line.

Names come from users' files too, so none is ever opened as a path or imported.
"""

import logging
import os
import re
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import hexenvs
from hexenvs import Game
from hexenvs.records import GameRecord
from hexzero.errors import HexzeroError
from hexzero.games.lookup import as_game
from hexzero.games.protocol import Game as AnyGame
from hexzero.play.wording import caveat_about, differences
from hexzero.players.agent import Agent
from hexzero.players.lookup import has_pretrained, is_engine, load_agent, model_of, source_of

PERSON = "person"
MAX_SIMULATIONS, MAX_SECONDS = 10_000, 60
_BUILT_IN = re.compile(r"(random|uct|pretrained(?:-v[123])?)(@[0-9.]{1,9}s?)?")
_STANDARD = (*(f"pretrained@{count}" for count in (64, 0, 16, 1000)), "uct@1000", "random")
_WITHOUT_NETWORK = {"Beginner": "random", "Easy": "uct@50", "Medium": "uct@1000"}
_LEVELS = {
    False: _WITHOUT_NETWORK | {"Strongest": "uct@10000"},
    True: _WITHOUT_NETWORK
    | {"Hard": "pretrained@0", "Expert": "pretrained@64", "Strongest": "pretrained@1000"},
}
_log = logging.getLogger(__name__)


class OwnPlayer(NamedTuple):
    typed: str
    agent: Agent
    game: AnyGame | None
    """What it was made for, or None for a built-in player."""

    @property
    def game_id(self) -> str | None:
        return self.game.id if self.game else None


class Seating(NamedTuple):
    opponent: Agent | None
    seat: int | None
    """The person's, if there is an opponent."""
    notes: list[str]


def levels(game_id: str) -> dict[str, str]:
    """The player of each strength, weakest first."""
    return _LEVELS[has_pretrained(game_id)]


def strength_of(player: str, game_id: str) -> str | None:
    return next((word for word, name in levels(game_id).items() if name == player), None)


def built_in_plays(player: str, game_id: str) -> bool:
    return has_pretrained(game_id) or not player.startswith("pretrained")


def _within_limits(agent: Agent) -> Agent:
    if agent.simulations > MAX_SIMULATIONS or (agent.seconds or 0) > MAX_SECONDS:
        raise HexzeroError(
            f"the page allows at most {MAX_SIMULATIONS} simulations or {MAX_SECONDS}s a move, "
            f"not {agent.name}; --terminal has no limit"
        )
    return agent


def _trial_move(agent: Agent, game: AnyGame) -> Exception | None:
    try:
        quick = agent if agent.samples is None else agent.with_simulations(0)
        quick.decide(game.public, game.start())
    except Exception as error:  # a user's own code may raise anything
        return error
    return None


@lru_cache(maxsize=256)
def _fits(agent: Agent, made_for: AnyGame, game: AnyGame) -> bool:
    """Only a trial tells. If it fails in its own game too, the board is not to blame."""
    error = game != made_for and not agent.needs_moves and _trial_move(agent, game)
    if not error or _trial_move(agent, made_for):
        return True
    _log.warning("%s cannot play %s: %s", agent.name, game, error)
    return False


class Opponents:
    def __init__(self, game: Game, players: Sequence[str], command: Callable[..., str]) -> None:
        """`command` writes out a hexzero command for the user to run."""
        self._command = command
        self._loading = threading.Lock()
        self._built_in = lru_cache(maxsize=32)(
            lambda player, game_id: _within_limits(load_agent(player, game=game_id))
        )
        self._files: dict[tuple[Path, str], Agent] = {}
        self.own = [self._load_own(player, game) for player in players if player != PERSON]

    def _load_own(self, player: str, game: Game) -> OwnPlayer:
        if source := source_of(player):
            agent = _within_limits(load_agent(player))
            # However its path is spelled, one player is one agent.
            agent = self._files.setdefault((source.resolve(), _split(agent.name)[1]), agent)
            return OwnPlayer(player, agent, model_of(source).game)
        if _BUILT_IN.fullmatch(player):
            games = (game.id, *hexenvs.available_games())
            first = next(game_id for game_id in games if built_in_plays(player, game_id))
            return OwnPlayer(player, self._built_in(player, first), None)
        return OwnPlayer(player, _within_limits(load_agent(player, game=game)), as_game(game))

    def own_for(self, game_id: str) -> list[OwnPlayer]:
        return [
            own
            for own in self.own
            if own.game_id == game_id or (not own.game_id and built_in_plays(own.typed, game_id))
        ]

    def listed(self, game_id: str) -> list[str]:
        """Those that a query may name outside its record."""
        own = [own.typed for own in self.own_for(game_id)]
        standard = [player for player in _STANDARD if built_in_plays(player, game_id)]
        return list(dict.fromkeys([*own, *standard]))

    def offered(self, game_id: str) -> list[str]:
        """The levels and then the user's own players, each once."""
        own = (self.find(own.typed, game_id) for own in self.own_for(game_id))
        names = [*levels(game_id).values(), *(agent.name for agent in own if agent)]
        return list(dict.fromkeys(names))

    def find(self, name: str, game_id: str) -> Agent | None:
        if not _BUILT_IN.fullmatch(name):
            (path, effort), is_typed = _split(name), any(own.typed == name for own in self.own)
            for own in self.own:
                same_path = path in (_split(own.typed)[0], _split(own.agent.name)[0])
                same = same_path and effort in ("", _split(own.agent.name)[1])
                if own.game_id == game_id and (name == own.typed or (same and not is_typed)):
                    return own.agent
        elif built_in_plays(name, game_id):
            try:
                with self._loading:
                    return self._built_in(name, game_id)
            except HexzeroError:
                return None
        return None

    def misfit(self, agent: Agent, game: Game) -> str | None:
        """A sentence if one that `find` gave cannot play the game with these options."""
        made_for = next((own.game for own in self.own if own.agent is agent), None)
        if not made_for or _fits(agent, made_for, as_game(game)):
            return None
        wanted, own = differences(game.chosen_options, made_for.chosen_options)
        return f"{agent.name} cannot play with {wanted}: it was made for {own}."

    def misfits(self, game: Game) -> dict[str, str]:
        reasons = {own.agent.name: self.misfit(own.agent, game) for own in self.own_for(game.id)}
        return {name: reason for name, reason in reasons.items() if reason}

    def seating(self, record: GameRecord) -> Seating:
        """A record's players say who moves. Unless just one is a person, people make every move."""
        if record.players.count(PERSON) != 1:
            return Seating(None, None, [])
        game, seat = record.game, record.players.index(PERSON)
        opponent = self.find(name := record.players[1 - seat], game.id)
        misfit = opponent and self.misfit(opponent, game)
        if opponent and not misfit:
            caveat = caveat_about(opponent, game, strength_of(opponent.name, game.id))
            return Seating(opponent, seat, [caveat] if caveat else [])
        if record.result or not name:
            return Seating(None, None, [])
        note = (
            f"{misfit or f'{name} is not on offer here.'} You move for both sides, "
            "until you choose another opponent under New game."
        )
        if not (misfit or is_engine(name)):  # a file must not talk anyone into running a program
            command = self._command("play", game.id, f"--opponent={name}")
            note += f" If that is a run of yours, offer it with: {command}"
        return Seating(None, None, [note])

    def analyst(self, game_id: str, opponent: Agent | None, network: int, uct: int) -> Agent:
        """The user's own network if that is the opponent, and otherwise the strongest at hand.

        It gets as many simulations as are given for its kind.
        """
        if opponent and opponent.samples is not None:
            return opponent.with_simulations(network)
        if not has_pretrained(game_id):
            return load_agent("uct", uct, seed=0)  # afresh, so that a review always says the same
        with self._loading:
            return self._built_in(f"pretrained@{network}", game_id)


def _split(player: str) -> tuple[str, str]:
    """A player's full path and what follows its @, from the text alone."""
    path, at, effort = player.rpartition("@")
    return os.path.abspath(path if at else player), effort * bool(at)  # noqa: PTH100
