"""Tritium's options, notation and text board."""

from collections.abc import Iterator
from itertools import permutations

from hexenvs.compiled import NOBODY, Record
from hexenvs.game import Game, Kernels
from hexenvs.games.tritium import planes, rules
from hexenvs.games.tritium.rules import COLOURS, FLAG_PLANE, NO_TILE
from hexenvs.options import Number, Switch
from hexenvs.planes import Planes
from hexenvs.symmetry import Motion

_PIECES = (*COLOURS, "flag")


class Tritium(Game):
    name = "tritium"
    title = "Tritium"
    credit = "Noé Falzon, 2024"
    known_options = {"size": Number(3, 9, default=5), "short_form": Switch(default=False)}
    kernels = Kernels(rules.step, rules.legal, planes.observe, rules.playout, rules.tally)
    rules_dtype = rules.RULES
    position_dtype = rules.POSITION
    planes = planes.PLANES
    action_planes = Planes(("tile", COLOURS), "flag")
    special_actions = ("pass",)
    scored = True

    def set_up(self, tables: Record, start: Record) -> None:
        rules.set_up(self.options["size"], tables, start)

    def motions(self) -> Iterator[Motion]:
        for cells, labels in super().motions():
            for colours in permutations(COLOURS):
                yield Motion(cells, labels | dict(zip(COLOURS, colours, strict=True)))

    def write_move(self, position: Record, plane: int, cell: int) -> str:
        return f"{_PIECES[plane]}-{self.board.names[cell]}"

    def read_move(self, position: Record, text: str) -> tuple[int, int]:
        piece, _, name = text.partition("-")
        if piece not in _PIECES:
            raise ValueError("moves look like orange-c3, purple-c3, green-c3, flag-c3 or pass")
        return _PIECES.index(piece), self.board.cell(name)

    def broken_rule(self, position: Record, plane: int, cell: int) -> str:
        name = self.board.names[cell]
        is_empty = position["tile"][cell] == NO_TILE
        if cell == self.board.cells // 2:
            return "the centre cell is out of play"
        if plane != FLAG_PLANE:
            return f"no {COLOURS[plane]} tile is left" if is_empty else f"{name} is occupied"
        if position["ready_flags"][position["seat"]] == 0:
            return "you have no flag ready"
        return f"{name} has no tile" if is_empty else f"the region of {name} already has a flag"

    def glyphs(self, position: Record) -> list[str]:
        cells = self.board.cells
        glyphs = [
            "OPG."[tile] + ("" if flag == NOBODY else str(flag))
            for tile, flag in zip(position["tile"][:cells], position["flag"], strict=False)
        ]
        glyphs[cells // 2] = "#"
        return glyphs

    def status(self, position: Record) -> list[str]:
        supply = zip(COLOURS, position["supply"], strict=True)
        lines = [
            "supply: " + ", ".join(f"{count} {colour}" for colour, count in supply),
            "ready flags: {} - {}".format(*position["ready_flags"]),
        ]
        if position["first_flagger"] != NOBODY:
            lines.append(f"first flag: seat {position['first_flagger']}")
        return lines
