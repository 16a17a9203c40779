"""A tile: 8 rows of float32 lanes that stay in vector registers while a product accumulates.

Numba cannot be relied on to keep so many sums in registers, so these few operations emit
LLVM's portable vector instructions. They work on raw addresses and check nothing.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.extending import models, register_model

from hexenvs.kernels import Array, inlined, primitive, signed

ROWS = 8
ALL_ROWS = ROWS - 1
FLOAT_BYTES = 4
_LANE_GROUP = 8
_ADDRESSES = types.UniTuple(types.int64, ROWS)
_INDEX = ir.IntType(32)

Rows = tuple[int, int, int, int, int, int, int, int]
Width = tuple[int, ...]
"""A tile's width, held in a tuple's length so that Numba compiles one kernel for each."""


_FEATURES = llvmlite.binding.get_host_cpu_features()
_HAS_512_BITS = _FEATURES.get("avx512f", False)
HAS_BYTE_PRODUCTS = bool(
    _FEATURES.get("avx512vnni" if _HAS_512_BITS else "avxvnni", False) and not config.CPU_NAME
)
"""Whether `add_byte_products` can be compiled: it needs x86's VNNI instructions."""


@cache
def width_for(channels: int) -> Width:
    """The widest tile that divides `channels` and fits this processor's registers."""
    choices = (32, 16, 8) if _HAS_512_BITS else (8,)
    lanes = next(lanes for lanes in choices if channels % lanes == 0)
    return (0,) * (lanes // _LANE_GROUP)


@inlined
def lanes_of(width: Width) -> int:
    return len(width) * _LANE_GROUP


class _Tile(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(name=f"Tile{lanes}")


def _row_type(tile: _Tile) -> Any:
    return ir.VectorType(ir.FloatType(), tile.lanes)


@register_model(_Tile)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: _Tile) -> None:
        super().__init__(manager, tile, ir.LiteralStructType([_row_type(tile)] * ROWS))


def _load(builder: Any, kind: Any, address: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=FLOAT_BYTES)


def _rows(builder: Any, aggregate: Any) -> Any:
    return cgutils.unpack_tuple(builder, aggregate, ROWS)


def _spread(builder: Any, kind: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.Constant(kind, ir.Undefined), scalar, _INDEX(0))
    return _shuffle(builder, single, single, [0] * kind.count)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    order = ir.Constant(ir.VectorType(_INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, order)


@primitive
def load(_typing: Any, width: Any, _addresses: Any) -> Any:
    """load(width, addresses): a tile with one row from each address."""
    tile = _Tile(len(width) * _LANE_GROUP)

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        rows = [_load(builder, _row_type(tile), at) for at in _rows(builder, arguments[1])]
        return cgutils.pack_struct(builder, rows)

    return tile(width, _ADDRESSES), emit


@primitive
def store(_typing: Any, tile: Any, _addresses: Any) -> Any:
    """store(tile, addresses): write one row to each address."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        for row, at in zip(*(_rows(builder, argument) for argument in arguments), strict=True):
            builder.store(row, builder.inttoptr(at, row.type.as_pointer()), align=FLOAT_BYTES)

    return types.void(tile, _ADDRESSES), emit


@primitive
def add(_typing: Any, tile: Any, _other: Any) -> Any:
    """add(tile, other): the sum of two tiles."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pairs = zip(*(_rows(builder, argument) for argument in arguments), strict=True)
        return cgutils.pack_struct(builder, [builder.fadd(*pair) for pair in pairs])

    return tile(tile, tile), emit


@primitive
def relu(_typing: Any, tile: Any) -> Any:
    """relu(tile): negative lanes become zero, and a NaN stays one."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        zero = ir.Constant(_row_type(tile), None)
        rows = [
            builder.select(builder.fcmp_ordered("<", row, zero), zero, row)
            for row in _rows(builder, arguments[0])
        ]
        return cgutils.pack_struct(builder, rows)

    return tile(tile), emit


@primitive
def add_outer(_typing: Any, tile: Any, _scalars: Any, _offset: Any, _vector: Any) -> Any:
    """add_outer(tile, scalars, offset, vector): row r gains *(scalars[r] + offset) x *vector."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, scalars, offset, vector_address = arguments
        kind = _row_type(tile)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{tile.lanes}f32"
        )
        vector = _load(builder, kind, vector_address)
        rows = []
        for row, at in zip(_rows(builder, sums), _rows(builder, scalars), strict=True):
            spread = _spread(builder, kind, _load(builder, kind.element, builder.add(at, offset)))
            rows.append(builder.call(multiply_add, [spread, vector, row]))
        return cgutils.pack_struct(builder, rows)

    return tile(tile, _ADDRESSES, types.int64, types.int64), emit


@primitive
def add_byte_products(_typing: Any, tile: Any, _scalars: Any, _offset: Any, _vector: Any) -> Any:
    """As `add_outer`, on int32 sums: each word is four bytes, whose products are added up.

    The scalars' bytes are unsigned, and the vector's signed.
    """
    lanes = min(tile.lanes, 16)
    register = ir.VectorType(_INDEX, lanes)
    pieces = [range(first, first + lanes) for first in range(0, tile.lanes, lanes)]

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, scalars, offset, vector_address = arguments
        kind = ir.VectorType(_INDEX, tile.lanes)
        name = f"llvm.x86.avx512.vpdpbusd.{32 * lanes}"
        dot = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(register, [register] * 3), name
        )

        def split(whole: Any) -> list[Any]:
            return [_shuffle(builder, whole, whole, piece) for piece in pieces]

        vectors = split(_load(builder, kind, vector_address))
        rows = []
        for row, at in zip(_rows(builder, sums), _rows(builder, scalars), strict=True):
            spread = _spread(builder, register, _load(builder, _INDEX, builder.add(at, offset)))
            pairs = zip(split(builder.bitcast(row, kind)), vectors, strict=True)
            parts = [builder.call(dot, [part, spread, vector]) for part, vector in pairs]
            joined = _shuffle(builder, parts[0], parts[-1], range(tile.lanes))
            rows.append(builder.bitcast(joined, row.type))
        return cgutils.pack_struct(builder, rows)

    return tile(tile, _ADDRESSES, types.int64, types.int64), emit


@primitive
def from_integers(_typing: Any, tile: Any, _scales: Any, _factor: Any) -> Any:
    """from_integers(tile, scales, factor): int32 sums as floats, times *scales, times factor."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        sums, scales_address, factor = arguments
        kind, integers = _row_type(tile), ir.VectorType(_INDEX, tile.lanes)
        scales = builder.fmul(_load(builder, kind, scales_address), _spread(builder, kind, factor))
        rows = [builder.bitcast(row, integers) for row in _rows(builder, sums)]
        floats = [builder.fmul(builder.sitofp(row, kind), scales) for row in rows]
        return cgutils.pack_struct(builder, floats)

    return tile(tile, types.int64, types.float32), emit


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
