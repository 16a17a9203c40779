"""The rules of Trianglos.

In a triangle move, A goes straight away from C to B, and C goes to D:

        D
       . .
      . . .        travel: C to D       base: C to B       across: B to D
     C A . B

Every line of the board is kept as a bit set for each seat and direction, so what a cell sees
along a line is one shift.
"""

import numpy as np

from hexenvs.board import CELL_SLOTS, GEOMETRY, Board
from hexenvs.compiled import (
    HEADER,
    NOBODY,
    ONGOING,
    Array,
    Record,
    cell_scratch,
    inlined,
    kernel,
    leading_zeros,
    random_below,
    signed,
    trailing_zeros,
    won_by,
)

PLACE_PLANE, FIRST_TRIANGLE_PLANE, SPECIALS_PLANE = 0, 1, 13
PASS, SWAP = 0, 1
_LONGEST_LINE = 17
_TURNED = np.array([[(d + turn) % 6 for turn in range(6)] for d in range(6)], np.int8)
_LEFT, _BACK, _RIGHT = 1, 3, 5

RULES = np.dtype(
    [
        ("board", GEOMETRY),
        ("pie", "?"),
        ("friends_block", "?"),
        ("stall_limit", "i8"),
        ("max_steps", "i8"),
        ("ring", "u1", CELL_SLOTS),
        # By cell and direction: the line it lies on, its bit there, and the cells to the edge.
        ("line", "u1", (CELL_SLOTS, 6)),
        ("bit", "u1", (CELL_SLOTS, 6)),
        ("room", "u1", (CELL_SLOTS, 6)),
        ("walk", "u1", (CELL_SLOTS, 6, _LONGEST_LINE)),  # the cell at each distance
    ],
    align=True,
)
POSITION = np.dtype(
    [
        *HEADER,
        ("swapped", "?"),
        ("passes", "i1"),
        ("last_placer", "i1"),
        ("quiet_steps", "i1"),
        ("steps", "i2"),
        ("stones", "i2", 2),
        ("stone", "u1", CELL_SLOTS),
        ("lines", "i4", (2, 6 * _LONGEST_LINE)),
    ],
    align=True,
)


@inlined
def _along(rules: Record, position: Record, seat: int, cell: int, direction: int) -> int:
    """Bit i is set if the seat has a stone i steps from the cell."""
    line = position.lines[np.uint8(seat), rules.line[np.uint8(cell), np.uint8(direction)]]
    return signed(line) >> signed(rules.bit[np.uint8(cell), np.uint8(direction)])


@inlined
def _ahead(rules: Record, position: Record, seat: int, cell: int, direction: int) -> int:
    """Bit i is set if the seat has a stone with i cells between it and the cell."""
    return _along(rules, position, seat, cell, direction) >> 1


@inlined
def _toggle(rules: Record, position: Record, seat: int, cell: int) -> None:
    """Put a stone on an empty cell, or take one off."""
    arriving = position.stone[cell] == NOBODY
    position.stone[cell] = seat if arriving else NOBODY
    position.stones[seat] += 1 if arriving else -1
    for direction in range(6):
        position.lines[seat, rules.line[cell, direction]] ^= 1 << rules.bit[cell, direction]


@inlined
def _in_sight(rules: Record, friends: int) -> int:
    """The friends ahead to which there is a line of sight."""
    return friends & -friends if rules.friends_block else friends


@inlined
def can_place(rules: Record, position: Record, seat: int, cell: int) -> bool:
    """For an empty cell."""
    seen_freely = 0
    for direction in range(6):
        friends = _in_sight(rules, _ahead(rules, position, seat, cell, direction))
        enemies = _ahead(rules, position, 1 - seat, cell, direction)
        seen_freely |= friends & ((enemies & -enemies) - 1)
    return seen_freely <= 1


@inlined
def _sees_farther(
    rules: Record, position: Record, seat: int, corner: int, travel: int, across: int, side: int
) -> bool:
    """Whether the stone on `corner` would have a longer line of sight after its move."""
    target = rules.walk[corner, travel, side]
    side_bit = 1 << (side - 1)
    before = after = 0
    for direction in range(6):
        before |= _in_sight(rules, _ahead(rules, position, seat, corner, direction))
        friends = _ahead(rules, position, seat, target, direction)
        friends ^= side_bit * (direction == _TURNED[travel, _BACK])  # C has left
        friends ^= side_bit * (direction == _TURNED[across, _BACK])  # A has arrived
        after |= _in_sight(rules, friends)
    return bool(leading_zeros(after) < leading_zeros(before))


@inlined
def _list_from(
    rules: Record, position: Record, seat: int, corner: int, base: int, right: int,
    actions: Array, count: int,
) -> int:  # fmt: skip
    """Append the moves of one corner stone with one base, growing the triangle row by row."""
    turn = _LEFT if right else _RIGHT
    travel = _TURNED[base, turn]
    across = _TURNED[travel, turn]
    on_base = _ahead(rules, position, seat, corner, base)
    longest = min(
        signed(rules.room[corner, base]),
        signed(rules.room[corner, travel]),
        trailing_zeros(on_base & (on_base - 1)),
    )
    for side in range(1, longest + 1):
        first = rules.walk[corner, base, side]
        if _ahead(rules, position, seat, first, across) & ((1 << side) - 1):
            break
        second = rules.walk[corner, travel, side]
        is_open = (position.stone[first] == NOBODY) & (position.stone[second] == NOBODY)
        if is_open & (side > trailing_zeros(on_base)) and _sees_farther(
            rules, position, seat, corner, travel, across, side
        ):
            actions[count] = (
                FIRST_TRIANGLE_PLANE + 2 * travel + right
            ) * rules.board.cells + second
            count += 1
    return count


@inlined
def list_triangles(rules: Record, position: Record, seat: int, actions: Array) -> int:
    """Write the seat's triangle moves into `actions` and return their number."""
    corners = cell_scratch()
    stones = count = 0
    for cell in range(rules.board.cells):
        corners[stones] = cell
        stones += position.stone[cell] == seat
    for corner in corners[:stones]:
        # Most bases fail at once: B must lie beyond A and before the next friend or the edge,
        # and the travel must be clear for as long.
        bases = 0
        for base in range(6):
            friends = _ahead(rules, position, seat, corner, base)
            shortest = trailing_zeros(friends) + 2
            fits = shortest <= _clear(rules, friends & (friends - 1), corner, base)
            for right, turn in enumerate((_RIGHT, _LEFT)):
                travel = (base + turn) % 6
                clear = _clear(rules, _ahead(rules, position, seat, corner, travel), corner, travel)
                bases |= (fits & (shortest <= clear)) << (2 * base + right)
        while bases:
            base, right = trailing_zeros(bases) >> 1, trailing_zeros(bases) & 1
            count = _list_from(rules, position, seat, signed(corner), base, right, actions, count)
            bases &= bases - 1
    return count


@inlined
def _clear(rules: Record, friends: int, cell: int, direction: int) -> int:
    """How many cells lie ahead before one of `friends` or the edge."""
    return min(signed(trailing_zeros(friends)), signed(rules.room[cell, direction]))


@inlined
def triangle_of(
    rules: Record, position: Record, seat: int, action: int
) -> tuple[int, int, int, int]:
    """The corner C, the base and across directions, and the side length of a legal move."""
    plane, target = divmod(action, rules.board.cells)
    travel, right = (plane - FIRST_TRIANGLE_PLANE) >> 1, (plane - FIRST_TRIANGLE_PLANE) & 1
    back = _TURNED[travel, _BACK]
    side = trailing_zeros(_ahead(rules, position, seat, target, back)) + 1
    base = _TURNED[travel, _RIGHT if right else _LEFT]
    across = _TURNED[travel, _LEFT if right else _RIGHT]
    return signed(rules.walk[target, back, side]), signed(base), signed(across), side


@inlined
def list_captures(rules: Record, position: Record, seat: int, action: int, cells: Array) -> int:
    """Write the cells that a triangle move captures into `cells` and return their number."""
    corner, base, across, side = triangle_of(rules, position, seat, action)
    strength = rules.ring[action % rules.board.cells]
    count = 0
    for row in range(1, side + 1):
        first = rules.walk[corner, base, row]
        enemies = _along(rules, position, 1 - seat, first, across) & ((2 << row) - 1)
        while enemies:
            cells[count] = rules.walk[first, across, trailing_zeros(enemies)]
            count += rules.ring[cells[count]] >= strength
            enemies &= enemies - 1
    return count


@inlined
def can_swap(rules: Record, position: Record) -> bool:
    return bool(rules.pie and position.steps == 1)


@inlined
def new_action_list(rules: Record) -> Array:
    return np.empty(SPECIALS_PLANE * rules.board.cells + 2, np.int64)


@inlined
def _list_legal(rules: Record, position: Record, actions: Array) -> int:
    seat, cells = signed(position.seat), rules.board.cells
    count = list_triangles(rules, position, seat, actions)
    empty = cell_scratch()
    empties = 0
    for cell in range(cells):
        empty[empties] = cell
        empties += position.stone[cell] == NOBODY
    for cell in empty[:empties]:
        actions[count] = cell
        count += can_place(rules, position, seat, cell)
    if count == 0 or can_swap(rules, position):
        actions[count] = SPECIALS_PLANE * cells + (SWAP if count else PASS)
        count += 1
    return count


@inlined
def _move_triangle(rules: Record, position: Record, seat: int, action: int) -> int:
    """Make the move and return the number of captures."""
    corner, base, _, side = triangle_of(rules, position, seat, action)
    captured = cell_scratch()
    captures = list_captures(rules, position, seat, action, captured)
    for cell in captured[:captures]:
        _toggle(rules, position, 1 - seat, signed(cell))
    gap = trailing_zeros(_ahead(rules, position, seat, corner, base))
    partner, landing = (
        signed(rules.walk[corner, base, gap + 1]),
        signed(rules.walk[corner, base, side]),
    )
    for cell in (partner, landing, corner, action % rules.board.cells):
        _toggle(rules, position, seat, cell)
    return captures


@inlined
def _swap(rules: Record, position: Record) -> None:
    for cell in range(rules.board.cells):
        if position.stone[cell] == 0:
            _toggle(rules, position, 0, cell)
            _toggle(rules, position, 1, cell)
    position.last_placer = 1
    position.swapped = True


@inlined
def score(position: Record, seat: int) -> float:
    return float(position.stones[seat] + 0.5 * (position.last_placer == seat))


@inlined
def _play(rules: Record, position: Record, action: int) -> None:
    seat = signed(position.seat)
    special = action - SPECIALS_PLANE * rules.board.cells
    quiet = True
    if action < rules.board.cells:
        _toggle(rules, position, seat, action)
        position.last_placer = seat
        quiet = False
    elif special < 0:
        quiet = _move_triangle(rules, position, seat, action) == 0
    elif special == SWAP:
        _swap(rules, position)
    position.passes = position.passes + 1 if special == PASS else 0
    position.quiet_steps = position.quiet_steps + 1 if quiet else 0
    position.steps += 1
    position.seat = 1 - seat
    out_of_time = position.quiet_steps == rules.stall_limit or position.steps == rules.max_steps
    if position.passes == 2 or out_of_time:
        position.result = won_by(signed(score(position, 1) > score(position, 0)))


@kernel
def step(rules: Array, positions: Array, actions: Array) -> None:
    for index in range(len(positions)):
        _play(rules[0], positions[index], actions[index])


@kernel
def legal(rules: Array, positions: Array, masks: Array) -> None:
    actions = new_action_list(rules[0])
    for index, position in enumerate(positions):
        if position.result == ONGOING:
            for listed in range(_list_legal(rules[0], position, actions)):
                masks[index, actions[listed]] = True


@kernel
def playout(rules: Array, positions: Array, generator: Array) -> None:
    actions = new_action_list(rules[0])
    for position in positions:
        while position.result == ONGOING:
            count = _list_legal(rules[0], position, actions)
            _play(rules[0], position, actions[random_below(count, generator)])


@kernel
def tally(rules: Array, positions: Array, scores: Array, owners: Array) -> None:
    for index, position in enumerate(positions):
        scores[index, 0], scores[index, 1] = score(position, 0), score(position, 1)
        for cell in range(rules[0].board.cells):
            owners[index, cell] = position.stone[cell]


def set_up(board: Board, rules: Record, start: Record) -> None:
    rules["ring"][: board.cells] = board.rings()
    for direction in range(6):
        firsts = [cell for cell in range(board.cells) if not board.ray(cell, (direction + 3) % 6)]
        for number, first in enumerate(firsts):
            line = [first, *board.ray(first, direction)]
            for bit, cell in enumerate(line):
                rules["line"][cell, direction] = direction * _LONGEST_LINE + number
                rules["bit"][cell, direction] = bit
                rules["room"][cell, direction] = len(line) - 1 - bit
                rules["walk"][cell, direction, : len(line) - bit] = line[bit:]
    start["stone"] = start["last_placer"] = NOBODY
