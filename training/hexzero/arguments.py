"""Checks of what callers hand to the public functions."""

import sys
from typing import Any

import numpy as np

from hexenvs import Game
from hexenvs.kernels import RESULT_BYTE, Array, whole_number
from hexzero.errors import HexzeroError


def already_imported(name: str) -> Any:
    """What "module:attribute" names, or None. Names come from files too, so none is imported."""
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for attribute in path.split("."):
        found = None if found is None else getattr(found, attribute, None)
    return found


def as_array(name: str, value: Any) -> Array:
    """Numbers from an array, a list, or a tensor on any device."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value  # NumPy has no bfloat16
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise HexzeroError(f"{name} must be an array of numbers, not {type(value).__name__}")
    return array


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} is True or False, not {value!r}")
    return bool(value)


def random_generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    if not (
        seed is None or isinstance(seed, np.random.Generator) or whole_number("seed", seed) >= 0
    ):
        raise HexzeroError(f"seed must be 0 or more, not {seed}")
    return np.random.default_rng(seed)


def check_unfinished(game: Game, positions: Any) -> Array:
    """A copy of a batch that kernels can trust, with a move to choose in each position."""
    if not isinstance(game, Game):
        raise TypeError(f"expected a Game, not {type(game).__name__}")
    batch = game.check_positions(positions)
    if not len(batch):
        raise HexzeroError("there are no positions to choose a move in")
    if len(over := np.flatnonzero(batch[:, RESULT_BYTE])):
        which = "the game" if len(batch) == 1 else f"game {over[0]}"
        raise HexzeroError(f"{which} is over, so there is no move to choose")
    return batch
