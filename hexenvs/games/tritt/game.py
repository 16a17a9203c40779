"""TRITT Reloaded's options, notation and text board."""

from hexenvs.board import AXES, DIRECTIONS, NOWHERE
from hexenvs.compiled import Record
from hexenvs.game import Game, Kernels
from hexenvs.games.tritt import planes, rules
from hexenvs.games.tritt.rules import FIRST_SLIDE_PLANE, FREE, MAX_PIECES
from hexenvs.options import Number
from hexenvs.planes import Planes


class Tritt(Game):
    name = "tritt"
    title = "TRITT Reloaded"
    credit = "Néstor Romeral Andrés, 2016"
    known_options = {"size": Number(3, 9, default=6), "pieces": Number(1, MAX_PIECES, default=10)}
    kernels = Kernels(rules.step, rules.legal, planes.observe, rules.playout, rules.tally)
    rules_dtype = rules.RULES
    position_dtype = rules.POSITION
    planes = planes.PLANES
    action_planes = Planes(("enter", AXES), ("slide", DIRECTIONS))
    special_actions = ("pass",)

    def set_up(self, tables: Record, start: Record) -> None:
        self._dots = rules.dots_of(self.board.coordinates)
        rules.set_up(self.board.coordinates, tables, start)

    def trittons(self, position: Record, owner: int) -> dict[int, int]:
        """The axis of each of a seat's trittons, by the cell of its middle."""
        count = position["entered"][owner]
        cells = [self._dots.tolist().index(dot) for dot in position["middle"][owner, :count]]
        return dict(zip(cells, position["axis"][owner, :count].tolist(), strict=True))

    def _ends(self, axis: int, middle: int) -> list[int]:
        return sorted(self.board.neighbours[middle, [axis, axis + 3]].tolist())

    def _slider(self, position: Record, direction: int, target: int) -> int | None:
        """The middle of the nearest tritton that could be slid this way to `target`."""
        trittons = self.trittons(position, 1 - position["seat"])
        behind = self.board.ray(target, (direction + 3) % 6)
        return next((cell for cell in behind if trittons.get(cell) == direction % 3), None)

    def write_move(self, position: Record, plane: int, cell: int) -> str:
        names = self.board.names
        if plane < FIRST_SLIDE_PLANE:
            if NOWHERE not in (ends := self._ends(plane, cell)):
                return "-".join(names[end] for end in ends)
        elif (start := self._slider(position, plane - FIRST_SLIDE_PLANE, cell)) is not None:
            return f"{names[start]}>{names[cell]}"
        raise ValueError(f"the action names no move: {self.broken_rule(position, plane, cell)}")

    def read_move(self, position: Record, text: str) -> tuple[int, int]:
        names = text.split(">" if ">" in text else "-")
        if len(names) != 2:
            raise ValueError("moves look like a1-a3 (enter), c4>c6 (slide) or pass")
        start, end = map(self.board.cell, names)
        direction, distance = self.board.line(start, end)
        if ">" not in text:
            if distance != 2:
                raise ValueError("a tritton's ends are two dots apart")
            return direction % 3, int(self.board.neighbours[start, direction])
        if position["sliding"]:
            axis = self.trittons(position, 1 - position["seat"]).get(start)
            if axis is None:
                raise ValueError(f"{names[0]} is not the middle of an opponent's tritton")
            if axis != direction % 3:
                raise ValueError("a tritton slides along its own axis only")
            if self._slider(position, direction, end) != start:
                raise ValueError("a slide passes over free dots only")
        return FIRST_SLIDE_PLANE + direction, end

    def broken_rule(self, position: Record, plane: int, cell: int) -> str:
        if (plane >= FIRST_SLIDE_PLANE) != position["sliding"]:
            return "slide or pass now" if position["sliding"] else "enter a tritton first"
        covered = [cell, *self._ends(plane % 3, cell)]
        if NOWHERE in covered:
            return "the tritton would stick out of the board"
        if position["sliding"]:
            if self._slider(position, plane - FIRST_SLIDE_PLANE, cell) is None:
                return "no tritton of the opponent's lies on that line"
            return "a slide passes over free dots only"
        if (position["dots"][self._dots[covered]] != FREE).any():
            return "a tritton enters on three free dots"
        return "entering may not create a line of either colour"

    def broken_special_rule(self, special: str) -> str:
        return "entering a tritton is compulsory; only the slide may be passed"

    def glyphs(self, position: Record) -> list[str]:
        glyphs = ["." if dot == FREE else "ob"[dot - 1] for dot in position["dots"][self._dots]]
        for owner in range(2):
            for middle, axis in self.trittons(position, owner).items():
                glyphs[middle] = "OB"[owner] + "-/\\"[axis]
        return glyphs

    def status(self, position: Record) -> list[str]:
        lines = [
            "O is seat 0, B is seat 1; a capital is a tritton's middle, with its axis",
            "trittons left: {} - {}".format(*(self.options["pieces"] - position["entered"])),
        ]
        if position["sliding"]:
            lines.append("the turn goes on: slide an opponent's tritton, or pass")
        return lines
