"""How a game looks to a person, and how a person moves in it."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

from hexenvs.compiled import DRAWN, NOBODY, RESULT_BYTE, Array, Record
from hexenvs.drawing.canvas import BLACK, WHITE, Canvas, LastMove
from hexenvs.game.rules import Rules


class Gesture(NamedTuple):
    tool: str
    """What to pick up first, or "" if the cells alone tell the move."""
    cells: tuple[int | frozenset[int], ...]
    """What to click, in order. A set stands for any one of its cells."""


class Presentation(Rules):
    title: ClassVar[str]
    credit: ClassVar[str]
    how_to_play: ClassVar[str] = ""
    """The rules in brief, for the play page; paragraphs are set apart by blank lines."""

    @classmethod
    def rules_paragraphs(cls) -> list[str]:
        return [" ".join(text.split()) for text in cls.how_to_play.split("\n\n") if text.strip()]

    @abstractmethod
    def glyphs(self, position: Record) -> list[str]:
        """One or two characters for each cell."""

    def status(self, position: Record) -> list[str]:
        """Up to three short lines that say what the board does not show."""
        return []

    def ending(self, position: Array) -> str:
        """How a finished game ended, in a few words."""
        if position[RESULT_BYTE] == DRAWN:
            return "draw"
        return "higher score" if self.scored else "win"

    def seats(self, position: Record) -> tuple[tuple[str, str], tuple[str, str]]:
        """The name and colour of each seat."""
        return ("Black", BLACK), ("White", WHITE)

    def paint(self, canvas: Canvas, position: Array, last: LastMove | None) -> None:
        """Draw the pieces on the empty board; by default, a stone on each owned cell."""
        seats = self.seats(self.fields(position))
        if last:
            canvas.mark(last.cell)
        for cell, owner in enumerate(self.tally(position[None])[1][0]):
            if owner != NOBODY:
                canvas.stone(cell, seats[owner][1])

    def gesture(self, position: Record, plane: int, cell: int) -> Gesture:
        """How a person makes a legal move by clicking."""
        return Gesture(
            self.action_planes.names[plane] if len(self.action_planes) > 1 else "", (cell,)
        )
