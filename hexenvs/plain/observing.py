"""The planes that follow from a position's fields.

Each byte of a position indexes a table of what it adds to a cell's planes, so a cell's planes are
the sum of a few rows, whatever the fields are.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from hexenvs.compiled import FULL, Array, primitive
from hexenvs.parts import Fixed, compiled_as
from hexenvs.plain.fields import Cell, Entry, Field, sided
from hexenvs.plain.state import Layout
from hexenvs.plain.views import address, data_of
from hexenvs.planes import Planes

_BYTES = np.arange(256)
_PLAYERS = (0, 1)


class Shown(NamedTuple):
    """A field of the layout, and the name and the kind by which observations show it."""

    place: str
    name: str
    field: Field


def entries(shown: list[Shown]) -> Iterator[Entry]:
    yield from ("board", "to_act", "second")
    for _, name, field in shown:
        for each in sided(name) if field.per == "player" else [name]:
            yield from field.entries(each)


@primitive
def _add_rows(_typing: Any, painter: Any, grid: Any, row: Any, player: Any, to_act: Any) -> Any:
    count, planes, width = (painter.member(name).value for name in ("count", "planes", "width"))
    wide, narrow = ir.VectorType(ir.IntType(8), width), ir.VectorType(ir.IntType(8), planes)
    kept = ir.Constant(ir.VectorType(ir.IntType(32), planes), list(range(planes)))
    word = cgutils.intp_t

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        def table(name: str) -> Any:
            get = context.get_getattr(painter, name)
            array = get(context, builder, painter, arguments[0], name)
            return context.make_array(painter.type_of(name))(context, builder, array)

        def item(array: Any, index: Any) -> Any:
            return builder.zext(builder.load(builder.gep(array.data, [index])), word)

        def look(array: Any, number: Any, choices: int, choice: Any) -> Any:
            """array[number, player, choice], as a vector."""
            seen = builder.add(builder.mul(number, word(2)), arguments[3])
            first = address(builder, array.data, builder.mul(seen, word(choices * width)), wide)
            return builder.load(builder.gep(first, [choice]), align=1)

        def byte(offset: Any) -> Any:
            return builder.zext(builder.load(builder.gep(source, [offset])), word)

        target = data_of(context, builder, grid, arguments[1])
        source = data_of(context, builder, row, arguments[2])
        numbers, starts, slots = table("numbers"), table("starts"), table("slots")
        shared = cgutils.alloca_once_value(builder, look(table("base"), word(0), 2, arguments[4]))
        with cgutils.for_range(builder, numbers.nitems) as loop:
            added = look(table("number_looks"), loop.index, 256, byte(item(numbers, loop.index)))
            builder.store(builder.add(builder.load(shared), added), shared)
        firsts, looks = [item(starts, word(field)) for field in range(count)], table("cell_looks")
        with cgutils.for_range(builder, slots.nitems) as loop:
            total = builder.load(shared)
            for field, first in enumerate(firsts):
                value = byte(builder.add(first, loop.index))
                total = builder.add(total, look(looks, word(field), 256, value))
            cell = address(builder, target, item(slots, loop.index), narrow)
            builder.store(builder.shuffle_vector(total, total, kept), cell, align=1)

    return types.void(painter, grid, row, types.intp, types.intp), emit


@compiled_as(_add_rows)
def add_rows(painter: "Painter", grid: Array, row: Array, player: int, to_act: int) -> None:
    total = painter.base[player, to_act].copy()
    for looks, offset in zip(painter.number_looks, painter.numbers, strict=True):
        total += looks[player, row[offset]]
    cells = np.tile(total, (len(painter.slots), 1))
    for looks, start in zip(painter.cell_looks, painter.starts, strict=True):
        cells += looks[player, row[start : start + len(cells)]]
    grid[painter.slots[:, None] + np.arange(painter.planes)] = cells[:, : painter.planes]


class Painter:
    """Fills those of `planes` that have the names of derived ones."""

    def __init__(self, layout: Layout, shown: list[Shown], planes: Planes) -> None:
        self._names, cells = planes.names, layout.board.cells
        self.planes, self.width = Fixed(len(planes)), Fixed(1 << (len(planes) - 1).bit_length())
        self.slots = (layout.board.slots * len(planes)).astype(np.uint32)
        self.base = np.array(
            [
                self._rows({"board": FULL, "to_act": np.array([0, FULL]), "second": FULL * player})
                for player in _PLAYERS
            ]
        )[:, :2]
        numbers: dict[int, Array] = {}
        starts: dict[int, Array] = {}
        marks = []
        for place, name, field in shown:
            offset = layout.places[place].offset
            if field.per == "cell":
                starts[offset] = self._looks(field, (name, name), _BYTES.astype(np.int8))
                continue
            for names in (sided(name), sided(name)[::-1]) if field.per else [(name, name)]:
                if isinstance(field, Cell):
                    marks.append([offset, *map(self._index, names)])
                else:
                    numbers |= self._number_looks(field, names, offset)
                offset += 2
        self.count, self.cells = Fixed(len(starts)), cells
        self.numbers, self.number_looks = self._stacked(numbers)
        self.starts, self.cell_looks = self._stacked(starts)
        self.marks = np.array([mark for mark in marks if min(mark) >= 0], np.int64).reshape(-1, 3)
        """For each Cell: its offset, and its plane as each player sees it."""

    def paint(self, grid: Array, row: Array, player: int, to_act: int) -> None:
        """`grid` is the zeroed bytes of one observation, and `row` those of its position."""
        add_rows(self, grid, row, player, to_act)
        for mark in range(len(self.marks)):
            cell = row[self.marks[mark, 0]]
            if cell < self.cells:
                grid[self.slots[cell] + self.marks[mark, 1 + player]] = FULL

    def _index(self, name: str) -> int:
        return self._names.index(name) if name in self._names else -1

    def _rows(self, looks: dict[str, Any]) -> Array:
        rows = np.zeros((256, self.width), np.int64)
        for name in looks.keys() & self._names:
            rows[:, self._index(name)] = np.resize(looks[name], 256)
        return rows.astype(np.uint8)

    def _looks(self, field: Field, names: tuple[str, str], values: Array) -> Array:
        """`names` are what each player calls the field."""
        values = values.astype(np.int64)
        return np.array([self._rows(field.looks(names[p], values, p)) for p in _PLAYERS])

    def _number_looks(self, field: Field, names: tuple[str, str], offset: int) -> dict[int, Array]:
        if not getattr(field, "wide", False):  # the low byte tells the value
            return {offset: self._looks(field, names, field.low + (_BYTES - field.low) % 256)}
        high = self._looks(field, names, _BYTES.astype(np.int8).astype(np.int64) << 8)
        return {offset: self._looks(field, names, _BYTES), offset + 1: high - high[:, :1]}

    def _stacked(self, looks: dict[int, Array]) -> tuple[Array, Array]:
        tables = np.array(list(looks.values()), np.uint8).reshape(-1, 2, 256, self.width)
        return np.array(list(looks), np.uint32), tables
