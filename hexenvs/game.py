"""The description of a game that the environments and the search all run on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hexenvs.board import NOWHERE, Board
from hexenvs.compiled import DRAWN, NOBODY, ONGOING, RESULT_BYTE, SEAT_BYTE, Array, Record
from hexenvs.drawing.canvas import BLACK, WHITE, Canvas, LastMove
from hexenvs.options import Number, Switch, resolve, whole_number
from hexenvs.planes import Planes
from hexenvs.symmetry import Motion, Symmetry, hexagon_motions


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


class Gesture(NamedTuple):
    tool: str
    """What to pick up first, or "" if the cells alone tell the move."""
    cells: tuple[int | frozenset[int], ...]
    """What to click, in order. A set stands for any one of its cells."""


def random_actions(masks: Array, rng: np.random.Generator) -> Array:
    """One uniformly random legal action for each mask."""
    ranks = rng.integers(masks.sum(axis=1))
    return np.asarray((masks.cumsum(axis=1) > ranks[:, None]).argmax(axis=1))


class Game(ABC):
    """One game under one set of options. It holds no game in progress and never changes.

    A position is a row of bytes and a batch is a C-contiguous (N, bytes) uint8 array. The
    methods that take batches trust them, and their actions, as the kernels do.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0
    title: ClassVar[str]
    credit: ClassVar[str]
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
    how_to_play: ClassVar[str] = ""
    """The rules in brief, for the play page; paragraphs are set apart by blank lines."""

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

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and (self.id, self.options) == (other.id, other.options)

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

    @classmethod
    def rules_paragraphs(cls) -> list[str]:
        return [" ".join(text.split()) for text in cls.how_to_play.split("\n\n") if text.strip()]

    # What a game defines.

    def make_board(self) -> Board:
        return Board.hexagon(self.options["size"])

    def motions(self) -> Iterable[Motion]:
        """The game's symmetries, with the identity first."""
        return hexagon_motions(self.board)

    @abstractmethod
    def set_up(self, tables: Record, start: Record) -> None:
        """Fill in the rest of the rules record, and the starting position."""

    def write_move(self, position: Record, plane: int, cell: int) -> str:
        """The notation of an action on the board. Several action planes need their own."""
        return self.board.names[cell]

    def read_move(self, position: Record, text: str) -> tuple[int, int]:
        """The plane and cell that lower-case notation names, or a ValueError."""
        return 0, self.board.cell(text)

    @abstractmethod
    def broken_rule(self, position: Record, plane: int, cell: int) -> str:
        """Why an action on the board, known to be illegal, is so."""

    @abstractmethod
    def glyphs(self, position: Record) -> list[str]:
        """One or two characters for each cell."""

    def status(self, position: Record) -> list[str]:
        """Up to three short lines that say what the board does not show."""
        return []

    def ending(self, position: Array) -> str:
        """How a finished game ended, in a few words."""
        if position[RESULT_BYTE] == DRAWN:
            return "draw"
        return "higher score" if self.scored else "win"

    def seats(self, position: Record) -> tuple[tuple[str, str], tuple[str, str]]:
        """The name and colour of each seat."""
        return ("Black", BLACK), ("White", WHITE)

    def paint(self, canvas: Canvas, position: Array, last: LastMove | None) -> None:
        """Draw the pieces on the empty board; by default, a stone on each owned cell."""
        seats = self.seats(self.fields(position))
        if last:
            canvas.mark(last.cell)
        for cell, owner in enumerate(self.tally(position[None])[1][0]):
            if owner != NOBODY:
                canvas.stone(cell, seats[owner][1])

    def gesture(self, position: Record, plane: int, cell: int) -> Gesture:
        """How a person makes a legal move by clicking."""
        return Gesture(
            self.action_planes.names[plane] if len(self.action_planes) > 1 else "", (cell,)
        )

    def broken_special_rule(self, special: str) -> str:
        if special == "swap":
            return "only seat 1 may swap, as its first step, and only with the pie option"
        return f"{special} is allowed only when nothing else is possible"

    # Batches of positions.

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

    # One position.

    def fields(self, position: Array) -> Record:
        """A view of one position by field name."""
        return np.frombuffer(position, self.position_dtype)[0]

    def scores(self, position: Array) -> tuple[float, float] | None:
        if not self.scored:
            return None
        first, second = self.tally(position[None])[0][0].tolist()
        return (int(first), int(second)) if first % 1 == second % 1 == 0 else (first, second)

    def format_move(self, position: Array, action: int) -> str:
        if not 0 <= action < self.num_actions:
            raise ValueError(f"action {action} is not from 0 to {self.num_actions - 1}")
        if action >= self.first_special:
            return self.special_actions[action - self.first_special]
        return self.write_move(self.fields(position), *divmod(action, self.board.cells))

    def parse_move(self, position: Array, text: str) -> int:
        """The legal action that `text` names, in any letter case and spacing."""
        if not isinstance(text, str):
            raise TypeError(f"a move is a string, not {text!r}")
        move = "".join(text.lower().split())
        try:
            if position[RESULT_BYTE] != ONGOING:
                raise ValueError("the game is over")
            if move in self.special_actions:
                action = self.first_special + self.special_actions.index(move)
            else:
                plane, cell = self.read_move(self.fields(position), move)
                action = plane * self.board.cells + cell
            if not self.legal(position[None])[0, action]:
                raise ValueError(self.why_illegal(position, action))
        except ValueError as error:
            raise ValueError(f"{text[:40]!r} is not a legal move: {error}") from None
        return action

    def check_move(self, position: Array, move: str | int) -> int:
        """The action of a legal move, given in notation or as an action."""
        if isinstance(move, str):
            return self.parse_move(position, move)
        action = whole_number("an action", move)
        if not (0 <= action < self.num_actions and self.legal(position[None])[0, action]):
            raise ValueError(f"action {action} is illegal: {self.why_illegal(position, action)}")
        return action

    def walk(
        self, moves: Iterable[str | int], origin: Array | None = None
    ) -> tuple[Array, list[int]]:
        """Check and play moves from `origin` or the start. Returns each position and action."""
        if isinstance(moves, str):
            raise TypeError("moves are a list, not one string")
        positions, actions = [self.start() if origin is None else origin], []
        for number, move in enumerate(moves, start=1):
            try:
                actions.append(self.check_move(positions[-1][0], move))
            except ValueError as error:
                raise ValueError(f"move {number}: {error}") from None
            positions.append(positions[-1].copy())
            self.step(positions[-1], np.array(actions[-1:], np.int64))
        return np.concatenate(positions), actions

    def replay(self, moves: Iterable[str | int]) -> Array:
        """The position after some moves."""
        return np.array(self.walk(moves)[0][-1])

    def why_illegal(self, position: Array, action: int) -> str:
        """The rule that an action outside the mask breaks."""
        if position[RESULT_BYTE] != ONGOING:
            return "the game is over"
        if not 0 <= action < self.num_actions:
            return f"actions go from 0 to {self.num_actions - 1}"
        if action >= self.first_special:
            return self.broken_special_rule(self.special_actions[action - self.first_special])
        return self.broken_rule(self.fields(position), *divmod(action, self.board.cells))

    # Geometry.

    @property
    def plane_names(self) -> tuple[str, ...]:
        return self.planes.names

    def action_to_grid(self, action: int) -> tuple[int, int, int]:
        """The action plane, and the row and column in observations, of an action on the board."""
        if not 0 <= whole_number("an action", action) < self.first_special:
            raise ValueError(
                f"actions on the board go from 0 to {self.first_special - 1}, not {action}"
            )
        plane, cell = divmod(int(action), self.board.cells)
        row, column = self.board.coordinates[cell].tolist()
        return plane, row, column

    def grid_to_action(self, plane: int, row: int, column: int) -> int:
        cell = self.board.at(row, column)
        if cell == NOWHERE or plane not in range(len(self.action_planes)):
            raise ValueError(f"there is no action at plane {plane}, row {row}, column {column}")
        return int(plane) * self.board.cells + cell

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return tuple(self._symmetry(motion) for motion in self.motions())

    def distinct_moves(self, position: Array) -> list[list[int]]:
        """The legal actions, in classes that the position's own symmetries make the same."""
        (planes,), (mask,) = self.observe(position[None])
        kept = [s.actions for s in self.symmetries if (s.observation(planes) == planes).all()]
        classes = {frozenset(images.tolist()) for images in np.array(kept).T[mask != 0]}
        return sorted(map(sorted, classes))

    def _symmetry(self, motion: Motion) -> Symmetry:
        board = self.board
        slots = np.arange(board.height * board.width)
        slots[board.slots] = board.slots[motion.cells]
        actions = np.arange(self.num_actions)
        plane_starts = self.action_planes.permutation(motion.labels) * board.cells
        actions[: self.first_special] = np.add.outer(plane_starts, motion.cells).ravel()
        return Symmetry(motion.cells, slots, self.planes.permutation(motion.labels), actions)
