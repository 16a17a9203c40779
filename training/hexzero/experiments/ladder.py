"""The players of a ladder: the anchors, those named, and a run's saved agents."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hexenvs import Game
from hexzero.agents.agent import Agent
from hexzero.agents.players import load_agent, split_player
from hexzero.errors import HexzeroError
from hexzero.run.folder import RunFolder

MAX_PLAYERS = 40


def saved_agents(player: str, count: int) -> list[str]:
    """A run's agents from early to newest, evenly spaced. Any other player is just itself."""
    name, simulations = split_player(player)
    folder = RunFolder(Path(name).expanduser())
    if not (older := list(folder.agents().values())):
        return [player]
    spaced = np.linspace(0, len(older), min(count, len(older) + 1)).round().astype(int)
    paths = [*(older[index] for index in spaced[:-1]), folder.agent]
    return [f"{path}{'' if simulations is None else f'@{simulations}'}" for path in paths]


def load_entrants(players: Sequence[str], anchor: str, game: Game, seed: int) -> list[Agent]:
    if split_player(anchor)[0] != "uct":
        raise HexzeroError(f"the anchor is uct@N, not {anchor!r}")
    if len(players) > MAX_PLAYERS:
        raise HexzeroError(f"a ladder has at most {MAX_PLAYERS} players, not {len(players)}")
    agents = (
        load_agent(player, game=game, seed=seed + number)
        for number, player in enumerate(["random", anchor, *players], start=1)
    )
    return list({agent.name: agent for agent in agents}.values())
