"""From a PLAYER, such as `uct@1000` or `runs/a@64`, to an agent."""

import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

import hexenvs
from hexzero.errors import HexzeroError
from hexzero.games.lookup import GameLike, make_game
from hexzero.games.protocol import Game
from hexzero.games.sources import game_in
from hexzero.players.agent import Agent
from hexzero.players.copycat import Copycat
from hexzero.players.file import AGENT_FILE, Model
from hexzero.players.functions import RandomAgent, lowest_agent
from hexzero.players.gtp.client import GTP, GtpAgent
from hexzero.players.searching import UctAgent
from hexzero.players.trained import TrainedAgent, factory_of
from hexzero.search.public import Search
from hexzero.system.arguments import already_imported
from hexzero.system.files import PathLike, user_path

Player = Agent | PathLike | Callable[..., Any]
"""An agent, a name that `load_agent` takes, a policy or a `Search`."""
MAX_SECONDS = 600
_PRETRAINED = Path(__file__).parent.with_name("pretrained")
_SHIPPED = {
    f"pretrained-{folder.name}": {file.stem: file for file in sorted(folder.glob("*.safetensors"))}
    for folder in sorted(_PRETRAINED.glob("v?"))
}
"""By name, each game's file. Plain "pretrained" is each game's newest."""
_SHIPPED["pretrained"] = {game: file for files in _SHIPPED.values() for game, file in files.items()}
_WITHOUT_EFFORT = ("random", "lowest", "copycat")
_BUILT_IN = (*_WITHOUT_EFFORT, "uct", *_SHIPPED)
_POLICY = re.compile(r"([\w.-]{2,}|[a-z]):([^\W\d][\w.]*)")
_UCT_SIMULATIONS = 1000
_NETWORK_SIMULATIONS = 64


class PlayerSpec(NamedTuple):
    """A PLAYER, taken apart."""

    name: str
    path: Path | None
    """If the name is that of a file or a folder."""
    simulations: int | None
    seconds: float | None


def load_agent(
    player: PathLike,
    simulations: int | None = None,
    *,
    game: GameLike | None = None,
    options: Mapping[str, object] | None = None,
    device: str = "cpu",
    seed: int | None = None,
    network: Any = None,
) -> Agent:
    """Make a player.

    Args:
        player: "random", "lowest" or "copycat"; "uct", "pretrained", a run folder or an agent
            file, each of which may end in "@simulations" or a time for each move such as "@2s"; or
            "module:function", a policy or an agent in a module that is already imported. A network
            does not search at "@0". "gtp:COMMAND" starts an engine, whose time limit for an answer
            may follow, as "@30s".
        simulations: replaces what follows "@". The default is 64, or 1,000 for "uct".
        game: with `options`, what the player is meant for. A mismatch is an error now, instead
            of at the first move. "pretrained" needs it, as does a run on your own environment.
        device: where a network runs: "cpu", "cuda", "mps" or "auto".
        seed: for the choices of "random" and "uct".
        network: the module, class or function that the run was trained with, if it was your own.
    """
    spec = parse_player(player)
    rules = None if game is None else game_of([], game, options)
    if is_engine(player):
        return GtpAgent(spec.name, spec.seconds)
    if not spec.path and (spec.name in _WITHOUT_EFFORT or _POLICY.fullmatch(spec.name)):
        if spec.simulations is not None or spec.seconds:
            raise HexzeroError(f"{spec.name} takes no simulations; write just {spec.name!r}")
        return _without_effort(spec.name, rules, seed)
    if not spec.path and spec.name == "uct":
        return _with_effort(UctAgent(_UCT_SIMULATIONS, seed), spec, simulations)
    model = _model_of(spec, rules)
    if (place := str(device)) != "cpu":
        from hexzero.nn.backends.probe import choose_device  # which waits seconds for torch

        place = str(choose_device(place))
    trained = TrainedAgent(spec.name, model, place, factory_of(model, network), seed)
    agent = _with_effort(trained.with_simulations(_NETWORK_SIMULATIONS), spec, simulations)
    if rules or options:
        agent.prepare(rules or make_game(model.game, options))
    return agent


def as_agent(player: Player, game: Game) -> Agent:
    if isinstance(player, Agent):
        return player
    if isinstance(player, Search):
        return Agent.from_search(player)
    if callable(player):
        return Agent.from_policy(player, getattr(player, "__name__", type(player).__name__))
    return load_agent(player, game=game)


@contextmanager
def seated(players: Sequence[Player], game: Game) -> Iterator[list[Agent]]:
    """Their agents. Any process that those made here have started ends with the block."""
    agents = [as_agent(player, game) for player in players]
    try:
        yield agents
    finally:
        for agent, player in zip(agents, players, strict=True):
            if agent is not player:
                agent.close()


def game_of(
    players: Iterable[Player],
    game: GameLike | None,
    options: Mapping[str, object] | None,
    fallback: str | None = None,
) -> Game:
    """The game given, or else the one that the first trained player learned."""
    if game is not None:
        holds_positions = isinstance(game, gymnasium.Env | gymnasium.vector.VectorEnv)
        return make_game(game_in(game)[0] if holds_positions else game, options)
    for player in players:
        if isinstance(player, Agent):
            if own := player._own_game():
                return make_game(own, options)
        elif not (callable(player) or _has_no_file(spec := parse_player(player))):
            return make_game(_model_of(spec, None).game, options)
    if fallback:
        return make_game(fallback, options)
    raise HexzeroError(
        'no player is a run or an agent file; say which game to play, with --game or as game="hex"'
    )


def is_engine(player: object) -> bool:
    """Such a name is a command, so it must come from the caller and never from a file."""
    return isinstance(player, str) and player.startswith(GTP)


def _has_no_file(spec: PlayerSpec) -> bool:
    is_named = spec.name in _BUILT_IN or is_engine(spec.name) or _POLICY.fullmatch(spec.name)
    return bool(is_named and not spec.path)


def parse_player(player: PathLike) -> PlayerSpec:
    """A `Path` that exists is never a built-in name. Text with two meanings gets a warning."""
    if not isinstance(player, str | os.PathLike):
        raise TypeError(f"a player is a name or a path, not {player!r}")
    text = os.fspath(player)
    if is_engine(player):
        limit = re.search(r"@(\d*\.?\d+)s\s*$", text)
        return PlayerSpec(text[: limit and limit.start()], None, None, limit and float(limit[1]))
    name, at, effort = text.rpartition("@")
    count, seconds = re.fullmatch(r"\d{1,19}", effort), re.fullmatch(r"(\d*\.?\d+)s", effort)
    if not at or _existing(text):
        if at and (count or seconds) and (name in _BUILT_IN or _holds_agent(name)):
            _warn_of_two_meanings(text, "the path", f"{name} at {effort}", f"{name}@0{effort}")
        name, count, seconds = text, None, None
    elif not (count or seconds):
        raise HexzeroError(
            f"{text!r} is no file, and {effort!r} is no number of simulations, nor a time like 2s"
        )
    if seconds and not 0 < float(seconds[1]) <= MAX_SECONDS:
        raise HexzeroError(f"a move takes more than 0 and at most {MAX_SECONDS}s, not {effort}")
    path = _existing(name)
    if isinstance(player, str) and name in _BUILT_IN:
        if _holds_agent(name):
            _warn_of_two_meanings(name, "the built-in player", "the path", f".{os.sep}{name}")
        path = None
    return PlayerSpec(name, path, int(count[0]) if count else None, seconds and float(seconds[1]))


def player_name(path: PathLike) -> str:
    """How to write a path as a PLAYER, so that it is neither a built-in name nor a flag."""
    text = os.fspath(path)
    return f".{os.sep}{text}" if text in _BUILT_IN or text.startswith(("-", GTP)) else text


def source_of(player: Player) -> Path | None:
    """The user's file behind a player, which no output may replace."""
    path = parse_player(player).path if isinstance(player, str | os.PathLike) else None
    return path / AGENT_FILE if path and path.is_dir() else path


def has_pretrained(game_id: str) -> bool:
    return game_id in _SHIPPED["pretrained"]


def strongest_at_hand(game: Game | hexenvs.Game) -> str:
    return "pretrained" if has_pretrained(game.id) else "uct"


def model_of(player: PathLike, game: Game | None = None) -> Model:
    return _model_of(parse_player(player), game)


def _model_of(spec: PlayerSpec, game: Game | None) -> Model:
    if path := spec.path:
        if path.is_dir() and not (path / AGENT_FILE).is_file():
            raise HexzeroError(f"{path} is not a run folder: it has no {AGENT_FILE}")
        return Model.load(path / AGENT_FILE if path.is_dir() else path)
    if files := _SHIPPED.get(spec.name):
        if game is None or game.id not in files:
            raise HexzeroError(f"{spec.name} needs its game, which is one of {', '.join(files)}")
        return Model.load(files[game.id])
    if _has_no_file(spec):
        raise HexzeroError(f"{spec.name} has no weights; name pretrained, a run or an agent file")
    raise HexzeroError(
        f"unknown player {spec.name[:200]!r}; the choices are random, lowest, copycat, uct@N, "
        "pretrained@N, a run folder, an agent file, module:function or gtp:COMMAND"
    )


def _without_effort(name: str, game: Game | None, seed: int | None) -> Agent:
    if name == "random":
        return RandomAgent(seed)
    if name == "lowest":
        return lowest_agent()
    if name != "copycat":
        return _policy_named(name)
    if game is None:
        raise HexzeroError("copycat needs its game")
    is_ours = has_pretrained(game.id)
    fallback = load_agent("pretrained-v1@0", game=game.id) if is_ours else UctAgent(100, seed)
    (copycat := Copycat(fallback, seed=seed)).prepare(game)
    return copycat


def _with_effort(agent: Agent, spec: PlayerSpec, simulations: int | None) -> Agent:
    if (count := spec.simulations if simulations is None else simulations) is not None:
        return agent.with_simulations(count)
    agent.seconds = spec.seconds
    return agent


def _policy_named(name: str) -> Agent:
    module, _, path = name.partition(":")
    if module not in sys.modules:
        raise HexzeroError(
            f"the player {name} needs its module imported first (hexzero --import {module} ...)"
        )
    found = already_imported(name)
    if not (isinstance(found, Agent) or callable(found)):
        raise HexzeroError(f"the module {module} has no policy or agent called {path}")
    return found if isinstance(found, Agent) else Agent.from_policy(found, name)


def _existing(text: str) -> Path | None:
    try:
        return path if text and (path := user_path(text)).exists() else None
    except (HexzeroError, OSError):
        return None


def _holds_agent(text: str) -> bool:
    path = _existing(text)
    return path is not None and (path.is_file() or (path / AGENT_FILE).is_file())


def _warn_of_two_meanings(name: str, taken: str, other: str, spelling: str) -> None:
    message = f"{name!r} is taken as {taken}; for {other} of that name, write {spelling}"
    warnings.warn(message, stacklevel=4)
