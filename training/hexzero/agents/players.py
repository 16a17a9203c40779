"""From a PLAYER, such as `uct@1000` or `runs/a@64`, to an agent."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hexenvs import Game
from hexenvs.kernels import whole_number
from hexzero.agents.agent import Agent, RandomAgent, UctAgent
from hexzero.agents.file import AGENT_FILE, Model
from hexzero.config import MAX_SIMULATIONS, Settings, make_game
from hexzero.errors import HexzeroError

_PRETRAINED = Path(__file__).parent.with_name("pretrained")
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
    network: Any = None,
) -> Agent:
    """Make a player.

    Args:
        player: "random", "uct", "pretrained", a run folder or an agent file. All but the first
            may end in "@simulations", and a network plays without search at 0.
        simulations: replaces the number after "@". The default is 64, or 1,000 for "uct".
        game: with `options`, what the player is meant for. A mismatch is an error now, instead
            of at the first move. "pretrained" needs it.
        device: where a network runs: "cpu", "cuda", "mps" or "auto".
        seed: for the choices of "random" and "uct".
        network: the module, class or function that the run was trained with, if it was your own.
    """
    name, written = split_player(os.fspath(player))
    count = written if simulations is None else whole_number("simulations", simulations)
    rules = make_game(game, options or {}) if isinstance(game, str) else game
    if name == "random":
        if written is not None:
            raise HexzeroError("random takes no simulations; write just 'random'")
        return RandomAgent(seed)
    if name == "uct":
        return UctAgent(_in_range(name, count, low=1, default=_UCT_SIMULATIONS), seed)
    count = _in_range(name, count, low=0, default=_NETWORK_SIMULATIONS)
    model = model_of(name, rules)

    # Importing torch takes seconds, which the other players and every error above are spared.
    from hexzero.agents.trained import TrainedAgent
    from hexzero.nn.custom import factory_of, remember
    from hexzero.nn.device import choose_device

    if network is not None:
        remember(network, model.network.module)
    factory_of(model.network)
    agent = TrainedAgent(name, model, count, choose_device(device), seed=seed)
    if rules:
        agent.prepare(rules)
    return agent


def shared_game(
    players: Iterable[str], game: str | None, options: Settings, fallback: str | None = None
) -> Game:
    """The game named, at its defaults, or else the one that the first trained player learned."""
    if game:
        return make_game(game, options)
    for name, _ in map(split_player, players):
        if name not in ("random", "uct", "pretrained"):
            learned = model_of(name).game
            return make_game(learned.id, {**learned.chosen_options, **options})
    if fallback:
        return make_game(fallback, options)
    raise HexzeroError("say which game to play with --game")


def split_player(player: str) -> tuple[str, int | None]:
    name, at, count = player.rpartition("@")
    if not at or os.path.exists(player):  # noqa: PTH110
        return player, None
    if not (count.isdecimal() and len(count) < 20):
        raise HexzeroError(f"{player!r} is no file, and {count!r} is no number of simulations")
    return name, int(count)


def _in_range(name: str, count: int | None, low: int, default: int) -> int:
    if count is not None and not low <= count <= MAX_SIMULATIONS:
        raise HexzeroError(f"{name} takes {low} to {MAX_SIMULATIONS} simulations, not {count}")
    return default if count is None else count


def has_pretrained(game_id: str) -> bool:
    return (_PRETRAINED / f"{game_id}.safetensors").is_file()


def strongest_at_hand(game: Game) -> str:
    return "pretrained" if has_pretrained(game.id) else "uct"


def model_of(name: str, game: Game | None = None) -> Model:
    if name == "pretrained":
        if game is None or not has_pretrained(game.id):
            games = ", ".join(sorted(path.stem for path in _PRETRAINED.glob("*.safetensors")))
            raise HexzeroError(f"pretrained needs its game, which is one of {games}")
        return Model.load(_PRETRAINED / f"{game.id}.safetensors")
    path = Path(name).expanduser()
    if not (name and os.path.exists(path)):  # noqa: PTH110  (pathlib raises on too long a name)
        raise HexzeroError(
            f"unknown player {name!r}; the choices are random, uct@N, pretrained@N, a run folder "
            "or an agent file"
        )
    if path.is_dir() and not (path / AGENT_FILE).is_file():
        raise HexzeroError(f"{path} is not a run folder: it has no {AGENT_FILE}")
    return Model.load(path / AGENT_FILE if path.is_dir() else path)
