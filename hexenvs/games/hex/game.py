"""Hex's options, notation and text board."""

import numpy as np

from hexenvs.board import Board
from hexenvs.compiled import Record
from hexenvs.game import Game, Kernels
from hexenvs.games.hex import planes, rules
from hexenvs.options import Number, Switch
from hexenvs.planes import Planes
from hexenvs.symmetry import Motion


class Hex(Game):
    name = "hex"
    title = "Hex"
    credit = "Piet Hein and John Nash"
    known_options = {"size": Number(3, 13, default=7), "pie": Switch(default=False)}
    kernels = Kernels(rules.step, rules.legal, planes.observe, rules.playout, rules.tally)
    rules_dtype = rules.RULES
    position_dtype = rules.POSITION
    planes = planes.PLANES
    action_planes = Planes("place")
    special_actions = ("swap",)

    def make_board(self) -> Board:
        return Board.rhombus(self.options["size"])

    def set_up(self, tables: Record, start: Record) -> None:
        rules.set_up(self.board.coordinates, tables)

    def motions(self) -> list[Motion]:
        cells = np.arange(self.board.cells)
        return [Motion(cells, {}), Motion(cells[::-1], {"near": "far", "far": "near"})]

    def write_move(self, position: Record, plane: int, cell: int) -> str:
        return self.board.names[cell]

    def read_move(self, position: Record, text: str) -> tuple[int, int]:
        return 0, self.board.cell(text)

    def broken_rule(self, position: Record, plane: int, cell: int) -> str:
        return f"{self.board.names[cell]} is occupied"

    def glyphs(self, position: Record) -> list[str]:
        return [".XO"[int(cell) & ~rules.LINKS] for cell in position["cell"][: self.board.cells]]

    def status(self, position: Record) -> list[str]:
        return ["X is seat 0 and joins top to bottom; O is seat 1 and joins left to right"]
