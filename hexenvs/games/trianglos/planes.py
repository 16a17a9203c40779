"""What a seat sees of a Trianglos position."""

from hexenvs.board import DIRECTIONS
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
from hexenvs.games.trianglos.rules import (
    FIRST_TRIANGLE_PLANE,
    PASS,
    SPECIALS_PLANE,
    SWAP,
    can_place,
    can_swap,
    list_captures,
    list_triangles,
    new_action_list,
)
from hexenvs.planes import Planes
from hexenvs.symmetry import SIDES

TRIANGLES = tuple(f"{direction}_{side}" for direction in DIRECTIONS for side in SIDES)
PLANES = Planes(
    "board",
    "to_act",
    "can_swap",
    "passed",
    "own_last_placed",
    "opponent_last_placed",
    "quiet_steps",
    "steps_left",
    "steps_left_fine",
    "ahead",
    "behind",
    "own",
    "opponent",
    "ring",
    "own_place",
    "opponent_place",
    "own_can_capture",
    "opponent_can_capture",
    "opponent_triangle",
    "own_triangle",
    ("triangle", TRIANGLES),
)
_PER_POINT = 4
_PER_CAPTURE = 25
_STEP_BLOCK = 100


@inlined
def _write_shared(rules: Record, position: Record, observer: int, cell: Record) -> None:
    cell.board = FULL
    cell.to_act = lit(position.seat == observer and position.result == ONGOING)
    cell.can_swap = lit(can_swap(rules, position))
    cell.passed = lit(position.passes > 0)
    cell.own_last_placed = lit(position.last_placer == observer)
    cell.opponent_last_placed = lit(position.last_placer == 1 - observer)
    cell.quiet_steps = position.quiet_steps * FULL // rules.stall_limit
    cell.steps_left, cell.steps_left_fine = divmod(rules.max_steps - position.steps, _STEP_BLOCK)
    lead = position.stones[observer] - position.stones[1 - observer]
    cell.ahead = amount(lead, _PER_POINT)
    cell.behind = amount(-lead, _PER_POINT)


@inlined
def _write_triangles(
    rules: Record, position: Record, observer: int, seat: int, actions: Array, grid: Array
) -> None:
    """Show where a seat's triangle moves end, and what they capture."""
    slots = rules.board.slot
    captured = cell_scratch()
    for action in actions:
        plane, target = divmod(action, rules.board.cells)
        captures = list_captures(rules, position, seat, action, captured)
        worth = amount(captures + 1, _PER_CAPTURE)
        cell = grid[slots[target]]
        if seat == observer:
            cell.triangle[plane - FIRST_TRIANGLE_PLANE] = worth
            cell.own_triangle = max(cell.own_triangle, worth)
        else:
            cell.opponent_triangle = max(cell.opponent_triangle, worth)
        for index in range(captures):
            cell = grid[slots[captured[index]]]
            if seat == observer:
                cell.own_can_capture = max(cell.own_can_capture, worth)
            else:
                cell.opponent_can_capture = max(cell.opponent_can_capture, worth)


@kernel
def observe(rules: Array, positions: Array, observers: Array, grids: Array, masks: Array) -> None:
    board = rules[0].board
    actions = new_action_list(rules[0])
    per_ring = FULL // rules[0].ring[0]
    empty = cell_scratch()
    for game, position in enumerate(positions):
        observer, grid, mask = signed(observers[game]), grids[game], masks[game]
        _write_shared(rules[0], position, observer, grid[board.slot[0]])
        for index in range(1, board.cells):
            copy_record(grid[board.slot[index]], grid[board.slot[0]])
        empties = 0
        for index in range(board.cells):
            cell = grid[board.slot[index]]
            cell.own = lit(position.stone[index] == observer)
            cell.opponent = lit(position.stone[index] == 1 - observer)
            cell.ring = rules[0].ring[index] * per_ring
            empty[empties] = index
            empties += position.stone[index] == NOBODY
        moves = 0
        for index in empty[:empties]:
            cell = grid[board.slot[index]]
            own = can_place(rules[0], position, observer, index)
            opponent = can_place(rules[0], position, 1 - observer, index)
            cell.own_place, cell.opponent_place = lit(own), lit(opponent)
            mask[index] = own if position.seat == observer else opponent
            moves += mask[index]
        for seat in range(2):
            count = list_triangles(rules[0], position, seat, actions)
            _write_triangles(rules[0], position, observer, seat, actions[:count], grid)
            if seat == position.seat:
                moves += count
                for listed in range(count):
                    mask[actions[listed]] = True
        mask[SPECIALS_PLANE * board.cells + PASS] = moves == 0
        mask[SPECIALS_PLANE * board.cells + SWAP] = can_swap(rules[0], position)
        if position.result != ONGOING:
            mask[:] = False
