"""The opponents that a single-seat environment accepts."""

import os
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from hexenvs.compiled import Array
from hexenvs.game import Game, random_actions
from hexenvs.interface import Interface
from hexenvs.options import whole_number

Opponent = Callable[[Game, Array, np.random.Generator], Array]
"""Chooses an action in each of a batch of positions."""


def _random(game: Game, positions: Array, rng: np.random.Generator) -> Array:
    return random_actions(game.legal(positions), rng)


class _Policy:
    """A user's `(observation, action_mask) -> action`, which sees what the learner would."""

    def __init__(self, policy: Callable[[Array, Array], Any], interface: Interface) -> None:
        self._policy, self._interface = policy, interface

    def __call__(self, game: Game, positions: Array, rng: np.random.Generator) -> Array:
        planes, masks = game.observe(positions)
        actions = np.empty(len(positions), np.int64)
        for index, observation in enumerate(self._interface.present(planes)):
            action = whole_number("the opponent's action", self._policy(observation, masks[index]))
            try:
                actions[index] = game.check_move(positions[index], action)
            except ValueError as error:
                raise ValueError(f"the opponent's {error}") from None
        return actions


def make_opponent(opponent: Any, game: Game, interface: Interface) -> Opponent:
    """Other names than "random" go to the entry point `hexenvs.opponents`, which hexzero fills."""
    if isinstance(opponent, str) and opponent == "random":
        return _random
    if isinstance(opponent, str | os.PathLike):
        for entry_point in entry_points(group="hexenvs.opponents"):
            return make_opponent(entry_point.load()(opponent, game=game), game, interface)
        raise ValueError(f"the opponent {opponent!r} needs hexzero, which is not installed")
    if hasattr(opponent, "choose_actions"):
        chooser: Opponent = opponent.choose_actions
        return chooser
    if callable(opponent):
        return _Policy(opponent, interface)
    raise TypeError(f"an opponent is a player's name or a callable, not {opponent!r}")
