"""TRITT Reloaded's options, notation and pictures."""

from hexenvs.board import AXES, DIRECTIONS, NOWHERE
from hexenvs.compiled import SEAT_0_WON, Array, Record
from hexenvs.drawing.canvas import (
    BLACK,
    BLUE,
    HIGHLIGHT,
    ORANGE,
    WHITE,
    Canvas,
    Disc,
    LastMove,
    Line,
)
from hexenvs.game import Game, Gesture, Kernels
from hexenvs.games.tritt import planes, rules
from hexenvs.games.tritt.invariant import invariant
from hexenvs.games.tritt.rules import FIRST_SLIDE_PLANE, FREE, MAX_PIECES
from hexenvs.options import Number
from hexenvs.planes import Planes


class Tritt(Game):
    name = "tritt"
    title = "TRITT Reloaded"
    credit = "Néstor Romeral Andrés, 2016"
    known_options = {"size": Number(3, 9, default=6), "pieces": Number(1, MAX_PIECES, default=10)}
    kernels = Kernels(rules.step, rules.legal, planes.observe, rules.playout, rules.tally)
    invariant = invariant
    rules_dtype = rules.RULES
    position_dtype = rules.POSITION
    planes = planes.PLANES
    action_planes = Planes(("enter", AXES), ("slide", DIRECTIONS))
    special_actions = ("pass",)
    draw_by_agreement = True
    has_draws = False
    how_to_play = """
        A tritton covers three dots in a row: its owner's colour in the middle, and the other
        colour at both ends. A line is three or more dots of one colour in a row.

        On your turn, first enter one of your trittons on free dots without making any line. Then
        you may slide one of your opponent's trittons along its length, over free dots.

        If your slide makes a line of your opponent's colour, you lose. Otherwise, a line of your
        colour wins. You also lose if you cannot enter a tritton. You may agree a draw.

        To enter, click the middle dot and then an end. To slide, click the tritton's middle and
        then where that middle should stop.
    """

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
        lines = ["trittons left: {} - {}".format(*(self.options["pieces"] - position["entered"]))]
        if position["sliding"]:
            lines.append("slide an opponent's tritton, or pass")
        return lines

    def ending(self, position: Array) -> str:
        fields = self.fields(position)
        if (fields["dots"] & fields["hot"]).any():
            slider_lost = fields["result"] == SEAT_0_WON + fields["seat"]
            return "slid into a losing line" if slider_lost else "slid into a winning line"
        out_of_pieces = fields["entered"][fields["seat"]] == self.options["pieces"]
        return "no tritton left" if out_of_pieces else "no room to enter"

    def seats(self, position: Record) -> tuple[tuple[str, str], tuple[str, str]]:
        return ("Orange", ORANGE), ("Blue", BLUE)

    def gesture(self, position: Record, plane: int, cell: int) -> Gesture:
        if plane < FIRST_SLIDE_PLANE:  # the middle, then either end
            return Gesture("", (cell, frozenset(self._ends(plane, cell))))
        start = self._slider(position, plane - FIRST_SLIDE_PLANE, cell)
        assert start is not None
        return Gesture("", (start, cell))

    def paint(self, canvas: Canvas, position: Array, last: LastMove | None) -> None:
        centres, colours = canvas.centres, (ORANGE, BLUE)
        if last:
            ends = self._ends(last.plane % 3, last.cell)
            canvas.add(Line(centres[ends[0]], centres[ends[1]], 0.98, HIGHLIGHT))
            if last.plane >= FIRST_SLIDE_PLANE:
                start = self._slider(last.before, last.plane - FIRST_SLIDE_PLANE, last.cell)
                assert start is not None
                canvas.add(Line(centres[start], centres[last.cell], 0.36, HIGHLIGHT))
        for owner in range(2):
            for middle, axis in self.trittons(self.fields(position), owner).items():
                first, second = (centres[end] for end in self._ends(axis, middle))
                canvas.add(Line(first, second, 0.78, BLACK), Line(first, second, 0.71, WHITE))
                canvas.add(Disc(centres[middle], 0.31, colours[owner]))
                canvas.add(*(Disc(end, 0.27, colours[1 - owner]) for end in (first, second)))
