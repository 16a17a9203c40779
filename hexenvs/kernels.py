"""For compiled code of your own over positions, such as a search. Nothing here checks bounds."""

from hexenvs.board import NOWHERE, STEPS, Board
from hexenvs.compiled import (
    DRAWN,
    FULL,
    NOBODY,
    ONGOING,
    RESULT_BYTE,
    REWARDS,
    SEAT_0_WON,
    SEAT_BYTE,
    Array,
    Record,
    inlined,
    kernel,
    primitive,
    random_below,
    signed,
    unsigned,
)
from hexenvs.game.masks import random_actions
from hexenvs.game.unchecked import Unchecked, unchecked
from hexenvs.interface import Interface
from hexenvs.kernel_cache import cache_folder
from hexenvs.live import LivePositions, positions_of
from hexenvs.options import whole_number

__all__ = [
    "DRAWN",
    "FULL",
    "NOBODY",
    "NOWHERE",
    "ONGOING",
    "RESULT_BYTE",
    "REWARDS",
    "SEAT_0_WON",
    "SEAT_BYTE",
    "STEPS",
    "Array",
    "Board",
    "Interface",
    "LivePositions",
    "Record",
    "Unchecked",
    "cache_folder",
    "inlined",
    "kernel",
    "positions_of",
    "primitive",
    "random_actions",
    "random_below",
    "signed",
    "unchecked",
    "unsigned",
    "whole_number",
]
