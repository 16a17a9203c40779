"""What a seat sees of a TRITT Reloaded position."""

from hexenvs.board import AXES, DIRECTIONS
from hexenvs.compiled import (
    FULL,
    ONGOING,
    Array,
    Record,
    amount,
    copy_record,
    inlined,
    kernel,
    lit,
    signed,
)
from hexenvs.games.tritt.rules import (
    FREE,
    STRIDES,
    lay,
    lift,
    mark_legal,
    room,
    slide_winner,
)
from hexenvs.planes import Planes

PLANES = Planes(
    "board",
    "to_act",
    "sliding",
    "own_pieces",
    "opponent_pieces",
    "own_colour",
    "opponent_colour",
    "own_hot",
    "opponent_hot",
    ("own_tritton", AXES),
    ("opponent_tritton", AXES),
    ("safe_slide", DIRECTIONS),
    "winning_slide",
    "own_winning_path",
    "opponent_winning_path",
)
_PER_PIECE = 4


@inlined
def _write_shared(rules: Record, position: Record, observer: int, cell: Record) -> None:
    cell.board = FULL
    cell.to_act = lit(position.seat == observer and position.result == ONGOING)
    cell.sliding = lit(position.sliding)
    cell.own_pieces = amount(rules.pieces - position.entered[observer], _PER_PIECE)
    cell.opponent_pieces = amount(rules.pieces - position.entered[1 - observer], _PER_PIECE)


@inlined
def _write_dot(position: Record, observer: int, dot: int, cell: Record) -> None:
    contents = position.dots[dot]
    hot = position.hot[dot] * (contents == FREE)
    cell.own_colour = FULL * (contents >> observer & 1)
    cell.opponent_colour = FULL * (contents >> (1 - observer) & 1)
    cell.own_hot = FULL * (hot >> observer & 1)
    cell.opponent_hot = FULL * (hot >> (1 - observer) & 1)


@inlined
def _at(rules: Record, grid: Array, dot: int) -> Record:
    return grid[rules.board.slot[rules.cell[dot]]]


@inlined
def _write_tritton(
    rules: Record, position: Record, observer: int, owner: int, piece: int, grid: Array
) -> None:
    """Show a tritton, and what its owner's opponent would gain by sliding it."""
    slider = 1 - owner
    middle, axis = signed(position.middle[owner, piece]), signed(position.axis[owner, piece])
    for offset in range(-1, 2):
        cell = _at(rules, grid, middle + offset * STRIDES[axis])
        (cell.own_tritton if owner == observer else cell.opponent_tritton)[axis] = FULL
    forward, backward = (
        room(position, middle, STRIDES[axis]),
        room(position, middle, -STRIDES[axis]),
    )
    lift(position, owner, piece)
    for direction, reach in ((axis, forward), (axis + 3, backward)):
        stride = STRIDES[direction]
        for distance in range(1, reach + 1):
            winner = slide_winner(position, slider, middle + distance * stride, stride)
            if slider == observer:
                cell = _at(rules, grid, middle + distance * stride)
                cell.safe_slide[direction] = lit(winner != owner)
                cell.winning_slide |= lit(winner == slider)
            if winner == slider:
                for passed in range(2, distance + 2):
                    cell = _at(rules, grid, middle + passed * stride)
                    cell.own_winning_path |= lit(slider == observer)
                    cell.opponent_winning_path |= lit(slider != observer)
    lay(position, owner, piece)


@kernel
def observe(rules: Array, positions: Array, observers: Array, grids: Array, masks: Array) -> None:
    board = rules[0].board
    for game, position in enumerate(positions):
        observer, grid = signed(observers[game]), grids[game]
        mark_legal(rules[0], position, masks[game])
        _write_shared(rules[0], position, observer, grid[board.slot[0]])
        for index in range(board.cells - 1, -1, -1):  # the first cell is the template, so last
            if index:
                copy_record(grid[board.slot[index]], grid[board.slot[0]])
            _write_dot(position, observer, rules[0].dot[index], grid[board.slot[index]])
        for owner in range(2):
            for piece in range(position.entered[owner]):
                _write_tritton(rules[0], position, observer, owner, piece, grid)
