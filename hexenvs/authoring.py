"""Everything that defining a game takes. docs/architecture.md walks through one."""

from hexenvs.board import AXES, CELL_SLOTS, DIRECTIONS, GEOMETRY, NOWHERE, Board
from hexenvs.compiled import (
    DRAWN,
    FULL,
    HEADER,
    NOBODY,
    ONGOING,
    amount,
    clear,
    inlined,
    kernel,
    lit,
    random_below,
    signed,
    won_by,
)
from hexenvs.drawing.canvas import Canvas
from hexenvs.game import Game, Gesture, Kernels
from hexenvs.game.presentation import Lesson
from hexenvs.options import Number, Switch
from hexenvs.planes import Planes
from hexenvs.symmetry import Motion

__all__ = [
    "AXES",
    "CELL_SLOTS",
    "DIRECTIONS",
    "DRAWN",
    "FULL",
    "GEOMETRY",
    "HEADER",
    "NOBODY",
    "NOWHERE",
    "ONGOING",
    "Board",
    "Canvas",
    "Game",
    "Gesture",
    "Kernels",
    "Lesson",
    "Motion",
    "Number",
    "Planes",
    "Switch",
    "amount",
    "clear",
    "inlined",
    "kernel",
    "lit",
    "random_below",
    "signed",
    "won_by",
]
