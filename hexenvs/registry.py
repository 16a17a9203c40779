"""Finds games by name, among the registered ones and those that other packages declare."""

from functools import cache
from importlib.metadata import entry_points

import pettingzoo

from hexenvs.game import Game

_GAMES: dict[str, type[Game]] = {}


def register(game: type[Game]) -> type[Game]:
    """Make a game available by name, here and in PettingZoo. Works as a class decorator."""
    game_id = f"{game.name}-v{game.version}"
    known = _GAMES.get(game_id)
    if known and (known.__module__, known.__qualname__) != (game.__module__, game.__qualname__):
        raise ValueError(f"{game_id} is already registered, by {known.__module__}")
    _GAMES[game_id] = game
    if not known and hasattr(pettingzoo, "register"):  # from PettingZoo 1.27 on
        options = {"game": game_id}
        pettingzoo.register("aec", f"hexenvs/{game_id}", "hexenvs:env", kwargs=options)
    return game


@cache
def _load_plugins() -> None:
    for entry_point in entry_points(group="hexenvs.games"):
        register(entry_point.load())


def available_games() -> dict[str, type[Game]]:
    """Every game by id, such as "tritium-v0"."""
    _load_plugins()
    return dict(_GAMES)


def make_game(name: str, /, **options: object) -> Game:
    """The rules of a game. A name without a version means v0, for good."""
    if not isinstance(name, str):
        raise TypeError(f"a game's name is a string, not {name!r}")
    spellings = (name.lower(), f"{name.lower()}-v0")
    games = _GAMES if _GAMES.keys() & spellings else available_games()
    for game_id in games.keys() & spellings:
        return games[game_id](**options)
    choices = ", ".join(game_id.removesuffix("-v0") for game_id in games)
    raise ValueError(f"unknown game {name!r}; the games are {choices}")
