"""What a seat sees of a Mosaic position."""

from hexenvs.compiled import (
    FULL,
    NOBODY,
    ONGOING,
    Array,
    Record,
    amount,
    cell_scratch,
    copy_record,
    inlined,
    kernel,
    lit,
    signed,
)
from hexenvs.games.mosaic.rules import (
    ARCS,
    FLIP_PLANE,
    PASS_PLANE,
    can_flip,
    can_place,
    groups_touched,
    in_reach,
)
from hexenvs.planes import Planes

PLANES = Planes(
    "board",
    "to_act",
    "flipping",
    "ahead",
    "behind",
    "own",
    "opponent",
    "flipped",
    "group_size",
    "arcs",
    "own_groups_touched",
    "opponent_groups_touched",
    "own_place",
    "opponent_place",
    "own_flip",
    "opponent_flip",
)
_PER_TILE = 8
_PER_POINT = 4
_PER_GROUP = 42


@inlined
def _write_shared(position: Record, observer: int, cell: Record) -> None:
    lead = signed(position.tiles[observer]) - signed(position.tiles[1 - observer])
    cell.board = FULL
    cell.to_act = lit(position.seat == observer and position.result == ONGOING)
    cell.flipping = lit(position.flipping)
    cell.ahead = amount(lead, _PER_POINT)
    cell.behind = amount(-lead, _PER_POINT)


@inlined
def _write_empty(board: Record, position: Record, observer: int, index: int, cell: Record) -> bool:
    """Also says whether the seat to act may place here."""
    own, opponent = observer, 1 - observer
    own_place = can_place(board, position, own, index)
    opponent_place = can_place(board, position, opponent, index)
    cell.own_groups_touched = groups_touched(board, position, own, index) * _PER_GROUP
    cell.opponent_groups_touched = groups_touched(board, position, opponent, index) * _PER_GROUP
    cell.own_place = lit(own_place)
    cell.opponent_place = lit(opponent_place)
    return (own_place if position.seat == own else opponent_place) & (not position.flipping)


@inlined
def _write_tile(board: Record, position: Record, observer: int, index: int, cell: Record) -> bool:
    """Also says whether the seat to act may flip this tile."""
    owner = signed(position.owner[index])
    is_own = owner == observer
    touched = groups_touched(board, position, 1 - owner, index) * _PER_GROUP
    flippable = can_flip(board, position, 1 - owner, index)
    cell.own = lit(is_own)
    cell.opponent = lit(not is_own)
    cell.flipped = lit(position.flipped[index])
    cell.arcs = ARCS[position.around[owner, index]] * _PER_GROUP
    cell.own_groups_touched = 0 if is_own else touched
    cell.opponent_groups_touched = touched if is_own else 0
    cell.own_flip = lit(flippable & (not is_own))
    cell.opponent_flip = lit(flippable & is_own)
    return bool(flippable & (owner != position.seat) & in_reach(board, position, index))


@kernel
def observe(rules: Array, positions: Array, observers: Array, grids: Array, masks: Array) -> None:
    board = rules[0].board
    sizes = cell_scratch()
    for game, position in enumerate(positions):
        observer, grid, mask = signed(observers[game]), grids[game], masks[game]
        _write_shared(position, observer, grid[board.slot[0]])
        for index in range(1, board.cells):
            copy_record(grid[board.slot[index]], grid[board.slot[0]])
        sizes[:] = 0
        for index in range(board.cells):
            sizes[position.group[index]] += 1
        can_move = False
        for index in range(board.cells):
            cell = grid[board.slot[index]]
            if position.owner[index] == NOBODY:
                mask[index] = allowed = _write_empty(board, position, observer, index, cell)
            else:
                cell.group_size = amount(sizes[position.group[index]], _PER_TILE)
                allowed = _write_tile(board, position, observer, index, cell)
                mask[FLIP_PLANE * board.cells + index] = allowed
            can_move |= allowed
        mask[PASS_PLANE * board.cells] = not can_move and position.result == ONGOING
