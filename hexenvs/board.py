"""Board geometry: cells, their names and their neighbours on an axial grid.

Grid row 0 is the top of the board. A hexagon of size 3 lies in its 5 x 5 grid like this:

    .  .  e1 e2 e3        NW NE
    .  d1 d2 d3 d4      W   *   E
    c1 c2 c3 c4 c5        SW SE
    b1 b2 b3 b4 .
    a1 a2 a3 .  .
"""

from collections.abc import Sequence
from itertools import groupby
from string import ascii_lowercase

import numpy as np

from hexenvs.compiled import Array

DIRECTIONS = ("e", "ne", "nw", "w", "sw", "se")
AXES = ("e_w", "ne_sw", "nw_se")
STEPS = ((0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1), (1, 0))
"""The (row, column) step of each direction."""

MAX_CELLS = 217
NOWHERE = MAX_CELLS
"""The neighbour of an edge cell. Per-cell arrays have room for it, so kernels need no test."""
CELL_SLOTS = 224

GEOMETRY = np.dtype(
    [("cells", "i8"), ("slot", "u2", CELL_SLOTS), ("neighbours", "u1", (CELL_SLOTS, 6))],
    align=True,
)
"""A board as kernels see it. A cell's slot is its index in the flattened grid."""


class Board:
    """The cells of a board, in action order."""

    def __init__(self, names: Sequence[str], coordinates: Sequence[tuple[int, int]]) -> None:
        if len(names) > MAX_CELLS:
            raise ValueError(f"a board has at most {MAX_CELLS} cells, not {len(names)}")
        self.names = tuple(names)
        self.cells = len(names)
        self.coordinates: Array = np.array(coordinates)
        """(cells, 2): the grid row and column of each cell."""
        self.height, self.width = (int(last) + 1 for last in self.coordinates.max(axis=0))
        self.slots: Array = self.coordinates @ (self.width, 1)
        self._by_name = {name: cell for cell, name in enumerate(names)}
        self._by_coordinates = {place: cell for cell, place in enumerate(coordinates)}
        self.neighbours: Array = np.array(
            [
                [self.at(row + down, column + right) for down, right in STEPS]
                for row, column in coordinates
            ]
        )
        """(cells, 6): the next cell in each direction, or NOWHERE."""

    @classmethod
    def hexagon(cls, size: int) -> "Board":
        """Rows are lettered from the bottom, and cells numbered from the left of their row."""
        names, coordinates = [], []
        last = 2 * size - 2
        for rank in range(last + 1):
            first_column = max(0, rank - size + 1)
            for index in range(size + min(rank, last - rank)):
                names.append(f"{ascii_lowercase[rank]}{index + 1}")
                coordinates.append((last - rank, first_column + index))
        return cls(names, coordinates)

    @classmethod
    def rhombus(cls, size: int) -> "Board":
        """Columns are lettered from the left, and rows numbered from the top."""
        coordinates = [(row, column) for row in range(size) for column in range(size)]
        names = [f"{ascii_lowercase[column]}{row + 1}" for row, column in coordinates]
        return cls(names, coordinates)

    def at(self, row: int, column: int) -> int:
        """The cell at a place of the grid, or NOWHERE."""
        return self._by_coordinates.get((row, column), NOWHERE)

    def cell(self, name: str) -> int:
        if name not in self._by_name:
            span = f"{self.names[0]} to {self.names[-1]}"
            raise ValueError(f"there is no cell {name[:20]!r} on this board ({span})")
        return self._by_name[name]

    def ray(self, cell: int, direction: int) -> list[int]:
        """The cells from the one after `cell` to the edge."""
        cells = []
        while (cell := int(self.neighbours[cell, direction])) != NOWHERE:
            cells.append(cell)
        return cells

    def line(self, start: int, end: int) -> tuple[int, int]:
        """The direction and distance from one cell to another on the same line."""
        for direction in range(6):
            if end in (ray := self.ray(start, direction)):
                return direction, ray.index(end) + 1
        raise ValueError(f"no straight line leads from {self.names[start]} to {self.names[end]}")

    def rows(self) -> list[list[int]]:
        """The cells of each row from left to right, the top row first."""
        order = self.slots.argsort().tolist()
        return [list(row) for _, row in groupby(order, lambda cell: self.coordinates[cell, 0])]

    def rings(self) -> Array:
        """Each cell's distance from the centre of a hexagon."""
        rows, columns = (self.coordinates - self.height // 2).T
        return np.asarray(np.abs([rows, columns, rows + columns]).max(axis=0))

    def geometry(self) -> Array:
        geometry = np.zeros((), GEOMETRY)
        geometry["cells"] = self.cells
        geometry["slot"][: self.cells] = self.slots
        geometry["neighbours"] = NOWHERE
        geometry["neighbours"][: self.cells] = self.neighbours
        return geometry
