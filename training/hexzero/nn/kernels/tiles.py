"""A tile: rows of 32-bit lanes that stay in vector registers while a product accumulates.

Numba cannot be relied on to keep so many sums in registers, so these few operations emit
LLVM's vector instructions. They work on raw addresses and check nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

from hexenvs.kernels import Array, inlined, primitive, signed
from hexzero.nn.kernels.target import TARGET, add_pair_products

ROWS = 8
ALL_ROWS = ROWS - 1
FLOAT_BYTES = 4
LANE_GROUP = 8
ROUNDER = 1.5 * 2**23  # added to a float32, it leaves the nearest integer in the lowest bits
_BYTE, _WORD = ir.IntType(8), ir.IntType(32)

Rows = tuple[int, ...]
"""An address for each row of a tile."""
Width = tuple[int, ...]
"""A tile's width, held in a tuple's length so that Numba compiles one kernel for each."""


def width_of(lanes: int) -> Width:
    return (0,) * (lanes // LANE_GROUP)


def width_for(channels: int) -> Width:
    """The widest tile of eight rows that divides `channels` and fits the registers."""
    choices = (32, 16, 8) if TARGET.lanes == 16 else (8,)
    return width_of(next(lanes for lanes in choices if channels % lanes == 0))


@inlined
def lanes_of(width: Width) -> int:
    return len(width) * LANE_GROUP


class _Tile(types.Type):  # type: ignore[misc]
    def __init__(self, rows: int, lanes: int) -> None:
        self.rows, self.lanes = rows, lanes
        super().__init__(name=f"Tile{rows}x{lanes}")


def _row_type(tile: _Tile, element: Any = None) -> Any:
    return ir.VectorType(element or ir.FloatType(), tile.lanes)


def _addresses(tile: _Tile) -> Any:
    return types.UniTuple(types.int64, tile.rows)


@register_model(_Tile)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: _Tile) -> None:
        super().__init__(manager, tile, ir.LiteralStructType([_row_type(tile)] * tile.rows))


def _load(builder: Any, kind: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=FLOAT_BYTES)


def _store(builder: Any, row: Any, address: Any) -> None:
    builder.store(row, builder.inttoptr(address, row.type.as_pointer()), align=FLOAT_BYTES)


def _rows(builder: Any, *aggregates: Any) -> Any:
    return zip(*(cgutils.unpack_tuple(builder, each) for each in aggregates), strict=True)


def _spread(builder: Any, kind: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.Constant(kind, ir.Undefined), scalar, _WORD(0))
    return _shuffle(builder, single, single, [0] * kind.count)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    order = ir.Constant(ir.VectorType(_WORD, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, order)


def _multiply_add(builder: Any, *rows: Any) -> Any:
    kind = rows[0].type
    signature, name = ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{kind.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), rows)


def _larger(builder: Any, first: Any, second: Any) -> Any:
    """A NaN in `first` stays one."""
    return builder.select(builder.fcmp_ordered("<", first, second), second, first)


def _shift_left(builder: Any, sums: Any, bits: Any) -> Any:
    kind = ir.VectorType(_WORD, sums.type.count)
    shifted = builder.shl(builder.bitcast(sums, kind), builder.bitcast(bits, kind))
    return builder.bitcast(shifted, sums.type)


def _by_row(operation: Callable[..., Any]) -> Any:
    """A primitive on two tiles. A second tile of one row stands for all rows."""

    def typed(_typing: Any, tile: Any, other: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            rows, others = (cgutils.unpack_tuple(builder, each) for each in arguments)
            pairs = zip(rows, others * (tile.rows // other.rows), strict=True)
            return cgutils.pack_struct(builder, [operation(builder, *pair) for pair in pairs])

        return tile(tile, other), emit

    return primitive(typed)


add = _by_row(lambda builder, first, second: builder.fadd(first, second))
multiply = _by_row(lambda builder, first, second: builder.fmul(first, second))
maximum = _by_row(_larger)
shift_left = _by_row(_shift_left)
"""On int32 lanes."""


@primitive
def load(_typing: Any, width: Any, addresses: Any) -> Any:
    """load(width, addresses): a tile with one row from each address."""
    tile = _Tile(len(addresses), len(width) * LANE_GROUP)

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        rows = [_load(builder, _row_type(tile), at) for (at,) in _rows(builder, arguments[1])]
        return cgutils.pack_struct(builder, rows)

    return tile(width, _addresses(tile)), emit


@primitive
def filled(_typing: Any, width: Any, rows: Any, _value: Any) -> Any:
    """filled(width, rows, value): a tile of one value, with a row for each item of `rows`."""
    tile = _Tile(len(rows), len(width) * LANE_GROUP)

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        row = _spread(builder, _row_type(tile), arguments[2])
        return cgutils.pack_struct(builder, [row] * tile.rows)

    return tile(width, rows, types.float32), emit


@primitive
def store(_typing: Any, tile: Any, _targets: Any) -> Any:
    """store(tile, addresses): write one row to each address."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        for row, at in _rows(builder, *arguments):
            _store(builder, row, at)

    return types.void(tile, _addresses(tile)), emit


@primitive
def store_bytes(_typing: Any, tile: Any, _targets: Any) -> Any:
    """As `store`, but only the lowest byte of each lane."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        for row, at in _rows(builder, *arguments):
            bits = builder.bitcast(row, _row_type(tile, _WORD))
            _store(builder, builder.trunc(bits, _row_type(tile, _BYTE)), at)

    return types.void(tile, _addresses(tile)), emit


@primitive
def multiply_add(_typing: Any, tile: Any, _factors: Any, _terms: Any) -> Any:
    """multiply_add(tile, factors, terms), where the last two are tiles of one row."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (operands,) = _rows(builder, *arguments[1:])
        rows = [_multiply_add(builder, row, *operands) for (row,) in _rows(builder, arguments[0])]
        return cgutils.pack_struct(builder, rows)

    return tile(tile, _Tile(1, tile.lanes), _Tile(1, tile.lanes)), emit


@primitive
def add_outer(_typing: Any, tile: Any, _scalars: Any, _offset: Any, _vector: Any) -> Any:
    """add_outer(tile, scalars, offset, vector): row r gains *(scalars[r] + offset) x *vector."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, scalars, offset, vector_address = arguments
        kind = _row_type(tile)
        vector = _load(builder, kind, vector_address)
        rows = []
        for row, at in _rows(builder, sums, scalars):
            spread = _spread(builder, kind, _load(builder, kind.element, builder.add(at, offset)))
            rows.append(_multiply_add(builder, spread, vector, row))
        return cgutils.pack_struct(builder, rows)

    return tile(tile, _addresses(tile), types.int64, types.int64), emit


@primitive
def add_paired_outer(_typing: Any, tile: Any, _scalars: Any, _offset: Any, _vector: Any) -> Any:
    """As `add_outer`, on int32 sums: each word is two int16, whose products are added up."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, scalars, offset, vector_address = arguments
        vector, rows = _load(builder, _row_type(tile, _WORD), vector_address), []
        for row, at in _rows(builder, sums, scalars):
            spread = _spread(builder, vector.type, _load(builder, _WORD, builder.add(at, offset)))
            rows.append(_by_register(builder, add_pair_products, row, spread, vector))
        return cgutils.pack_struct(builder, rows)

    return tile(tile, _addresses(tile), types.int64, types.int64), emit


def _by_register(builder: Any, accumulate: Callable[..., Any], row: Any, *operands: Any) -> Any:
    """A row of int32 sums after `accumulate`, which takes one register of each at a time."""
    whole, lanes = (builder.bitcast(row, operands[0].type), *operands), row.type.count
    pieces = [range(at, min(lanes, at + TARGET.lanes)) for at in range(0, lanes, TARGET.lanes)]
    parts = [
        accumulate(builder, *(_shuffle(builder, v, v, piece) for v in whole)) for piece in pieces
    ]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffle(builder, low, high, range(2 * low.type.count)) for low, high in pairs]
    return builder.bitcast(parts[0], row.type)


@primitive
def add_byte_products(
    _typing: Any, tile: Any, _scalars: Any, _offset: Any, _vector: Any, _stride: Any
) -> Any:
    """As `add_outer`, on int32 sums: each word is four bytes, whose products are added up.

    It takes `TARGET.words` scalars in a row, with vectors that are `stride` apart.
    """
    kind = _row_type(tile, _WORD)

    def accumulate(builder: Any, sums: Any, *operands: Any) -> Any:
        pairs = list(zip(operands[: TARGET.words], operands[TARGET.words :], strict=True))
        return TARGET.add_products and TARGET.add_products(builder, sums, pairs)

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, scalars, offset, vector_address, stride = arguments
        if TARGET.add_products is None:  # no program has such a step then
            return sums

        def words(kind: Any, first: Any, stride: Any) -> list[Any]:
            steps = [builder.mul(stride, stride.type(word)) for word in range(TARGET.words)]
            return [_load(builder, kind, builder.add(first, step)) for step in steps]

        vectors, rows = words(kind, vector_address, stride), []
        for row, at in _rows(builder, sums, scalars):
            inputs = words(_WORD, builder.add(at, offset), stride.type(FLOAT_BYTES))
            spread = [_spread(builder, kind, word) for word in inputs]
            rows.append(_by_register(builder, accumulate, row, *spread, *vectors))
        return cgutils.pack_struct(builder, rows)

    return tile(tile, _addresses(tile), types.int64, types.int64, types.int64), emit


@primitive
def from_integers(_typing: Any, tile: Any) -> Any:
    """from_integers(tile): int32 sums as floats."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums = [
            builder.bitcast(row, _row_type(tile, _WORD)) for (row,) in _rows(builder, *arguments)
        ]
        return cgutils.pack_struct(builder, [builder.sitofp(row, _row_type(tile)) for row in sums])

    return tile(tile), emit


def _pointer_to(element: Any) -> Any:
    def typed(_typing: Any, _address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.int64), emit

    return primitive(typed)


floats_at = _pointer_to(types.float32)
words_at = _pointer_to(types.int32)
shorts_at = _pointer_to(types.int16)
longs_at = _pointer_to(types.int64)
bytes_at = _pointer_to(types.int8)


@primitive
def copy_bytes(_typing: Any, _target: Any, _source: Any, _count: Any) -> Any:
    """copy_bytes(target, source, count), between addresses."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        target, source = (builder.inttoptr(at, cgutils.voidptr_t) for at in arguments[:2])
        cgutils.raw_memcpy(builder, target, source, arguments[2], 1)

    return types.void(types.int64, types.int64, types.int64), emit


@inlined
def address(array: Array) -> int:
    return signed(array.ctypes.data)


@inlined
def spaced(first: int, stride: int, last_row: int) -> Rows:
    """Evenly spaced addresses. Rows past `last_row` repeat it, which lets a tile overhang."""
    return (
        first,
        first + min(1, last_row) * stride,
        first + min(2, last_row) * stride,
        first + min(3, last_row) * stride,
        first + min(4, last_row) * stride,
        first + min(5, last_row) * stride,
        first + min(6, last_row) * stride,
        first + min(7, last_row) * stride,
    )
