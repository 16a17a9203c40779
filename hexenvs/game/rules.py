"""A game's options, board and compiled rules, over batches of positions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from hexenvs.board import Board
from hexenvs.compiled import SEAT_BYTE, Array, Record
from hexenvs.options import Number, Switch, resolve
from hexenvs.planes import Planes


class Kernels(NamedTuple):
    """A game's compiled rules. These signatures are provisional.

    Each takes `rules`, a structured array of one element, and `positions`, one of N. Outputs
    arrive zeroed, except those of `observe`, which clears each as it gets to it: that is quicker.
    A finished game has no legal action.
    """

    step: Callable[[Array, Array, Array], None]
    """(rules, positions, actions): play one legal action in each position."""
    legal: Callable[[Array, Array, Array], None]
    """(rules, positions, masks): mark the legal actions, (N, A)."""
    observe: Callable[[Array, Array, Array, Array, Array], None]
    """(rules, positions, observers, grids, masks): fill (N, H * W) plane records and the masks."""
    playout: Callable[[Array, Array, Array], None]
    """(rules, positions, generator): play uniformly random actions to the end."""
    tally: Callable[[Array, Array, Array, Array], None]
    """(rules, positions, scores, owners): (N, 2) scores, and the seat that holds each cell."""


def random_actions(masks: Array, rng: np.random.Generator) -> Array:
    """One uniformly random legal action for each mask."""
    ranks = rng.integers(masks.sum(axis=1))
    return np.asarray((masks.cumsum(axis=1) > ranks[:, None]).argmax(axis=1))


class Rules(ABC):
    name: ClassVar[str]
    version: ClassVar[int] = 0
    known_options: ClassVar[Mapping[str, Number | Switch]]
    planes: ClassVar[Planes]
    action_planes: ClassVar[Planes]
    special_actions: ClassVar[tuple[str, ...]]
    rules_dtype: ClassVar[np.dtype[Any]]
    """Has a `board` field. Fields named after options are filled in too."""
    position_dtype: ClassVar[np.dtype[Any]]
    """Starts with `hexenvs.compiled.HEADER`."""
    kernels: ClassVar[Kernels]
    scored: ClassVar[bool] = False
    has_draws: ClassVar[bool] = True
    """False promises that play never ends in a draw, which halves the solver's work."""
    draw_by_agreement: ClassVar[bool] = False
    """Whether people may agree a draw. It is never an action."""

    def __init__(self, /, **options: object) -> None:
        self.options = resolve(self.name, self.known_options, options)
        self.board = self.make_board()
        self.first_special = len(self.action_planes) * self.board.cells
        self.num_actions = self.first_special + len(self.special_actions)
        self.observation_shape = (self.board.height, self.board.width, len(self.planes))
        self._grid_dtype = np.dtype((self.planes.dtype, (self.board.height * self.board.width,)))
        self._rules = np.zeros(1, self.rules_dtype)
        self._rules["board"] = self.board.geometry()
        for name in self.options.keys() & set(self.rules_dtype.names or ()):
            self._rules[name] = self.options[name]
        self._start = np.zeros((1, self.position_dtype.itemsize), np.uint8)
        self.set_up(self._rules[0], self.fields(self._start[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), **self.options), ()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and (self.id, self.options) == (other.id, other.options)

    def __hash__(self) -> int:
        return hash((self.id, frozenset(self.options.items())))

    def __str__(self) -> str:
        options = ", ".join(f"{name}={str(value).lower()}" for name, value in self.options.items())
        return f"{self.id} ({options})"

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def chosen_options(self) -> dict[str, int]:
        """The options, less any that follows from the others, as a step limit from a size."""
        fixed = {k: v for k, v in self.options.items() if self.known_options[k].default is not None}
        usual = type(self)(**fixed).options
        return fixed | dict(self.options.items() - usual.items())

    def make_board(self) -> Board:
        return Board.hexagon(self.options["size"])

    @abstractmethod
    def set_up(self, tables: Record, start: Record) -> None:
        """Fill in the rest of the rules record, and the starting position."""

    def start(self, count: int = 1) -> Array:
        return self._start.repeat(count, axis=0)

    def step(self, positions: Array, actions: Array) -> None:
        """Play one legal int64 action in each position, in place."""
        self.kernels.step(self._rules, np.frombuffer(positions, self.position_dtype), actions)

    def legal(self, positions: Array) -> Array:
        """(N, A) int8 masks of the seats to act."""
        masks = np.zeros((len(positions), self.num_actions), np.int8)
        self.kernels.legal(self._rules, np.frombuffer(positions, self.position_dtype), masks)
        return masks

    def observe(self, positions: Array, observers: Array | None = None) -> tuple[Array, Array]:
        """(N, H, W, C) int8 planes, by default for the seats to act, and those seats' masks."""
        if observers is None:
            observers = positions[:, SEAT_BYTE].copy()
        planes = np.empty((len(positions), *self.observation_shape), np.int8)
        masks = np.empty((len(positions), self.num_actions), np.int8)
        records = np.frombuffer(positions, self.position_dtype)
        grids = np.frombuffer(planes, self._grid_dtype)
        self.kernels.observe(self._rules, records, observers, grids, masks)
        return planes, masks

    def playout(self, positions: Array, generator: Array) -> None:
        """Finish each game at random, in place. `generator` is one uint64 of random state."""
        self.kernels.playout(self._rules, np.frombuffer(positions, self.position_dtype), generator)

    def tally(self, positions: Array) -> tuple[Array, Array]:
        """(N, 2) scores as they stand, and (N, cells) owners: a seat or NOBODY."""
        scores = np.zeros((len(positions), 2), np.float32)
        owners = np.zeros((len(positions), self.board.cells), np.uint8)
        records = np.frombuffer(positions, self.position_dtype)
        self.kernels.tally(self._rules, records, scores, owners)
        return scores, owners

    def fields(self, position: Array) -> Record:
        """A view of one position by field name."""
        return np.frombuffer(position, self.position_dtype)[0]

    def scores(self, position: Array) -> tuple[float, float] | None:
        if not self.scored:
            return None
        first, second = self.tally(position[None])[0][0].tolist()
        return (int(first), int(second)) if first % 1 == second % 1 == 0 else (first, second)


def unchecked(game: Rules) -> Rules:
    """The batch methods of a game, for a caller that passes only what they made or allowed."""
    return game
