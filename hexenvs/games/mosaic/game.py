"""Mosaic's options, notation and text board."""

from hexenvs.board import NOWHERE
from hexenvs.compiled import NOBODY, Record
from hexenvs.game import Game, Kernels
from hexenvs.games.mosaic import planes, rules
from hexenvs.games.mosaic.rules import FLIP_PLANE, PLACE_PLANE
from hexenvs.options import Number
from hexenvs.planes import Planes


class Mosaic(Game):
    name = "mosaic"
    title = "Mosaic"
    credit = "Mark Steere, 2009"
    known_options = {"size": Number(3, 9, default=5)}
    kernels = Kernels(rules.step, rules.legal, planes.observe, rules.playout, rules.tally)
    rules_dtype = rules.RULES
    position_dtype = rules.POSITION
    planes = planes.PLANES
    action_planes = Planes("place", "flip")
    special_actions = ("pass",)
    scored = True

    def set_up(self, tables: Record, start: Record) -> None:
        start["owner"] = NOBODY
        start["group"] = NOWHERE

    def write_move(self, position: Record, plane: int, cell: int) -> str:
        return ("x" if plane == FLIP_PLANE else "") + self.board.names[cell]

    def read_move(self, position: Record, text: str) -> tuple[int, int]:
        plane = FLIP_PLANE if text.startswith("x") else PLACE_PLANE
        return plane, self.board.cell(text.removeprefix("x"))

    def broken_rule(self, position: Record, plane: int, cell: int) -> str:
        name, enemy = self.board.names[cell], 1 - position["seat"]
        beside_flip = position["flipped"][self.board.neighbours[cell]].any()
        if position["flipping"] and not (plane == FLIP_PLANE and beside_flip):
            return "you must flip a tile next to one that you flipped this turn"
        if plane == FLIP_PLANE:
            if position["owner"][cell] != enemy:
                return f"{name} has no enemy tile"
            return "a flip must lower both your number of groups and the total number"
        if position["owner"][cell] != NOBODY:
            return f"{name} is occupied"
        if not position["around"][enemy, cell]:
            return "a new tile must touch an enemy tile, or no tile"
        return "a new tile may not lower your number of groups"

    def glyphs(self, position: Record) -> list[str]:
        return [
            "RB."[position["owner"][cell]] + ("*" if position["flipped"][cell] else "")
            for cell in range(self.board.cells)
        ]

    def status(self, position: Record) -> list[str]:
        lines = ["R is seat 0, B is seat 1"]
        if position["flipping"]:
            lines.append("the turn goes on: flip a tile next to a *")
        return lines
