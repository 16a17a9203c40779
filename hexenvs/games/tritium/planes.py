"""What a seat sees of a Tritium position."""

import numpy as np

from hexenvs.board import CELL_SLOTS, NOWHERE
from hexenvs.compiled import (
    FULL,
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
from hexenvs.games.tritium.rules import (
    COLOURS,
    NO_TILE,
    flag_lead,
    is_free,
    mark_legal,
    score_lead,
)
from hexenvs.planes import Planes

PLANES = Planes(
    "board",
    "to_act",
    "passed",
    "own_ready_flags",
    "opponent_ready_flags",
    "own_first_flag",
    "opponent_first_flag",
    "ahead",
    "behind",
    ("supply", COLOURS),
    ("tile", COLOURS),
    "own_flag",
    "opponent_flag",
    "own_region",
    "opponent_region",
    "free_region",
    "region_size",
    "free_size",
    ("would_gain", COLOURS),
    ("would_lose", COLOURS),
    ("would_free", COLOURS),
    "open",
)
_PER_TILE = 8
_PER_POINT = 4
_PER_FLAG = 42

# What one region adds to a merged one, packed so that a merge is a sum of whole numbers.
_SIZE, _FLAGS, _LEAD, _POINTS = 0, 16, 32, 48
_BIAS = 0x1000_1000_1000_1000  # keeps a negative field from borrowing from the next


@inlined
def _field(packed: int, shift: int) -> int:
    """One signed 16-bit field of a packed sum."""
    return (((packed + _BIAS) >> shift) & 0xFFFF) - 0x1000


@inlined
def _write_shared(rules: Record, position: Record, observer: int, cell: Record) -> None:
    cell.board = FULL
    cell.to_act = lit(position.seat == observer and position.result == ONGOING)
    cell.passed = lit(position.passes > 0)
    cell.own_ready_flags = amount(position.ready_flags[observer], _PER_FLAG)
    cell.opponent_ready_flags = amount(position.ready_flags[1 - observer], _PER_FLAG)
    cell.own_first_flag = lit(position.first_flagger == observer)
    cell.opponent_first_flag = lit(position.first_flagger == 1 - observer)
    lead = score_lead(rules, position, observer)
    cell.ahead = amount(lead, _PER_POINT)
    cell.behind = amount(-lead, _PER_POINT)
    for colour in range(3):
        cell.supply[colour] = position.supply[colour] * FULL // (rules.board.cells // 3)


@inlined
def _write_tile(position: Record, observer: int, index: int, cell: Record) -> None:
    region = position.region[index]
    lead = flag_lead(position, region, observer)
    size = amount(position.region_size[region], _PER_TILE)
    cell.tile[position.tile[index]] = FULL
    cell.own_flag = lit(position.flag[index] == observer)
    cell.opponent_flag = lit(position.flag[index] == 1 - observer)
    cell.own_region = amount(lead, _PER_FLAG)
    cell.opponent_region = amount(-lead, _PER_FLAG)
    cell.free_region = lit(is_free(position, region))
    cell.region_size = size
    cell.free_size = size if is_free(position, region) else 0


@inlined
def _write_open(
    rules: Record, position: Record, index: int, summaries: Array, seen_from: Array, cell: Record
) -> None:
    """Show what a tile of each colour would do here, which takes more than a local view."""
    cell.open = FULL
    orange = purple = green = 0
    for direction in range(6):
        neighbour = rules.board.neighbours[index, direction]
        region, colour = position.region[neighbour], position.tile[neighbour]
        summary = summaries[region] * (seen_from[region] != index)
        seen_from[region] = index
        orange += summary * (colour == 0)
        purple += summary * (colour == 1)
        green += summary * (colour == 2)
    for colour, merged in enumerate((orange, purple, green)):
        size = _field(merged, _SIZE) + 1
        swing = np.sign(_field(merged, _LEAD)) * size - _field(merged, _POINTS)
        step = _PER_TILE * (position.supply[colour] > 0)
        cell.would_gain[colour] = amount(swing, step)
        cell.would_lose[colour] = amount(-swing, step)
        cell.would_free[colour] = amount(size * (_field(merged, _FLAGS) == 0), step)


@inlined
def _summary(position: Record, region: int, observer: int) -> int:
    size = signed(position.region_size[region])
    flags = position.region_flags[region, 0] + position.region_flags[region, 1]
    lead = flag_lead(position, region, observer)
    points = np.sign(lead) * size
    return signed((size << _SIZE) + (flags << _FLAGS) + (lead << _LEAD) + (points << _POINTS))


@kernel
def observe(rules: Array, positions: Array, observers: Array, grids: Array, masks: Array) -> None:
    board = rules[0].board
    summaries = np.zeros(CELL_SLOTS, np.int64)
    seen_from = cell_scratch()
    for game, position in enumerate(positions):
        observer, grid = signed(observers[game]), grids[game]
        mark_legal(rules[0], position, masks[game])
        _write_shared(rules[0], position, observer, grid[board.slot[0]])
        for index in range(1, board.cells):
            copy_record(grid[board.slot[index]], grid[board.slot[0]])
        for region in range(board.cells):
            summaries[region] = _summary(position, region, observer)
        seen_from[:] = NOWHERE
        for index in range(board.cells):
            cell = grid[board.slot[index]]
            if position.tile[index] != NO_TILE:
                _write_tile(position, observer, index, cell)
            elif index != rules[0].centre:
                _write_open(rules[0], position, index, summaries, seen_from, cell)
