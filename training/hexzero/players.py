"""From a PLAYER, such as `uct@1000` or `runs/a@64`, to an agent."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from hexenvs import Game
from hexenvs.options import whole_number
from hexzero.agent import Agent, RandomAgent, UctAgent
from hexzero.agent_file import AGENT_FILE, Model
from hexzero.config import MAX_SIMULATIONS, Settings, make_game
from hexzero.errors import HexzeroError

_UCT_SIMULATIONS = 1000
_NETWORK_SIMULATIONS = 64


def load_agent(
    player: str | os.PathLike[str],
    simulations: int | None = None,
    *,
    game: str | Game | None = None,
    options: Mapping[str, object] | None = None,
    device: str = "cpu",
    seed: int | None = None,
) -> Agent:
    """Make a player.

    Args:
        player: "random", "uct", a run folder or an agent file. All but the first may end in
            "@simulations", and a network plays without search at 0.
        simulations: replaces the number after "@". The default is 64, or 1,000 for "uct".
        game: with `options`, what the player is meant for. A mismatch is an error now, instead
            of at the first move.
        device: where a network runs: "cpu", "cuda", "mps" or "auto".
        seed: for the choices of "random" and "uct".
    """
    name, written = _split(os.fspath(player))
    count = written if simulations is None else whole_number("simulations", simulations)
    rules = make_game(game, options or {}) if isinstance(game, str) else game
    if name == "random":
        if written is not None:
            raise HexzeroError("random takes no simulations; write just 'random'")
        return RandomAgent(seed)
    if name == "uct":
        return UctAgent(_in_range(name, count, low=1, default=_UCT_SIMULATIONS), seed)
    count = _in_range(name, count, low=0, default=_NETWORK_SIMULATIONS)
    model = Model.load(_agent_path(name))

    # Importing torch takes seconds, which the other players and every error above are spared.
    from hexzero.nn.device import choose_device
    from hexzero.trained import TrainedAgent

    agent = TrainedAgent(name, model, count, choose_device(device))
    if rules:
        agent.prepare(rules)
    return agent


def shared_game(players: Iterable[str], game: str | None, options: Settings) -> Game:
    """The game named, at its defaults, or else the one that the first trained player learned."""
    if game:
        return make_game(game, options)
    for name, _ in map(_split, players):
        if name not in ("random", "uct"):
            learned = Model.load(_agent_path(name)).game
            return make_game(learned.id, {**learned.options, **options})
    raise HexzeroError("say which game to play with --game")


def _split(player: str) -> tuple[str, int | None]:
    name, at, count = player.rpartition("@")
    if not at or Path(player).expanduser().exists():
        return player, None
    if not (count.isdecimal() and len(count) < 20):
        raise HexzeroError(f"{player!r} is no file, and {count!r} is no number of simulations")
    return name, int(count)


def _in_range(name: str, count: int | None, low: int, default: int) -> int:
    if count is not None and not low <= count <= MAX_SIMULATIONS:
        raise HexzeroError(f"{name} takes {low} to {MAX_SIMULATIONS} simulations, not {count}")
    return default if count is None else count


def _agent_path(name: str) -> Path:
    path = Path(name).expanduser()
    if not (name and path.exists()):
        raise HexzeroError(
            f"unknown player {name!r}; the choices are random, uct@N, a run folder or an agent file"
        )
    if path.is_dir() and not (path / AGENT_FILE).is_file():
        raise HexzeroError(f"{path} is not a run folder: it has no {AGENT_FILE}")
    return path / AGENT_FILE if path.is_dir() else path
