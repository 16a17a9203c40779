"""Opens the single-seat environments that the first release pickled, which name this module."""

from types import MethodType
from typing import Any

import numpy as np

from hexenvs.single.games import SeatedGames
from hexenvs.single.opponents import Player


class Duels:
    """Receives what `SeatedGames` held under that name."""

    def upgrade(self, started: bool) -> SeatedGames:
        old: dict[str, Any] = vars(self)
        positions = old["game"].check_positions(old["positions"])
        count = len(positions)
        games = SeatedGames(old["game"], count, old["interface"], "random", "random")
        games._seat_rule = old["_seat_rule"]
        stored = [old["_next_opponent"], *old["_opponents"]]
        players = {each: Player(each) for each in stored if isinstance(each, MethodType)}
        following, *current = (players.get(each, each) for each in stored)
        state = games.state
        games._next_opponents[:], state.opponents[:] = following, np.array(current, object)
        state.positions[:], state.seats[:], state.started[:] = positions, old["seats"] & 1, started
        if old["last"]:
            state.previous[0], state.last_actions[0] = old["last"]
        return games
