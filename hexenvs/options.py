"""A game's options, and the checks on what users pass."""

import operator
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if (isinstance(value, np.ndarray) and value.ndim) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def whole_number(name: str, value: Any) -> int:
    """`value` as an int, if it is any kind of integer other than a truth value."""
    try:
        if not isinstance(value, bool):
            return operator.index(value)
    except TypeError:
        pass
    raise TypeError(f"{name} must be an integer, not {value!r}")


@dataclass(frozen=True)
class Number:
    """A whole number from `low` to `high`. With no default, the game works one out."""

    low: int
    high: int
    default: int | None
    help: str = ""
    """What it does, in one line for the play page."""

    @property
    def choices(self) -> str:
        return f"a whole number from {self.low} to {self.high}"

    def accept(self, value: object) -> int | None:
        with suppress(TypeError):
            if self.low <= (number := whole_number("an option", value)) <= self.high:
                return number
        return None


@dataclass(frozen=True)
class Switch:
    default: bool
    help: str = ""
    choices = "true or false"

    def accept(self, value: object) -> int | None:
        return bool(value) if isinstance(value, bool | np.bool_) else None


def resolve(
    game: str, known: Mapping[str, Number | Switch], given: Mapping[str, object]
) -> dict[str, int]:
    """Check the given options and add the defaults."""
    values = {name: option.default for name, option in known.items()}
    for name, value in given.items():
        if name not in known:
            others = f"its options are {', '.join(known)}" if known else "it has none"
            raise ValueError(f"{game} has no option {name!r}; {others}")
        values[name] = known[name].accept(value)
        if values[name] is None:
            raise ValueError(f"{game}'s {name} must be {known[name].choices}, not {value!r}")
    return {name: value for name, value in values.items() if value is not None}
