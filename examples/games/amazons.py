"""hexzero --import examples/games/amazons.py train amazons"""

from hexenvs.authoring import (
    NOBODY,
    NOWHERE,
    Board,
    Cell,
    Choice,
    Flag,
    Number,
    PlainGame,
    register,
)

LIFT, LAND, SHOOT = range(3)


@register
class Amazons(PlainGame):
    """Move one of your amazons as a chess queen does, and then shoot an arrow from her, in the same
    way. Nothing crosses an amazon or a cell that an arrow has burnt. If you cannot move, you lose.
    """

    credit = "Walter Zamkauskas"
    known_options = {"size": Number(4, 10, default=6)}
    when_stuck = "lose"

    def make_board(self):
        return Board.square(self.options["size"], diagonals=True)

    def state(self):
        return {
            "burnt": Flag(per="cell"),
            "step": Choice("lift", "land", "shoot"),
            "active": Cell(),
        }

    def prepare(self, position):
        last = self.options["size"] - 1
        inset = last // 3
        for row, column in ((0, inset), (0, last - inset), (inset, 0), (inset, last)):
            position.owner[self.board.at(last - row, column)] = 0
            position.owner[self.board.at(row, column)] = 1

    def is_free(self, position, cell):
        return position.owner[cell] == NOBODY and not position.burnt[cell]

    def mark_legal(self, position, mask):
        if position.step == LIFT:
            for cell in range(self.board.cells):
                if position.owner[cell] == position.player:
                    for other in self.board.around(cell):
                        mask[0, cell] |= self.is_free(position, other)
        else:
            for direction in range(8):
                for cell in self.board.ray(position.active, direction):
                    if not self.is_free(position, cell):
                        break
                    mask[0, cell] = True

    def play(self, position, cell):
        if position.step == SHOOT:
            position.burnt[cell] = True
            position.step, position.active = LIFT, NOWHERE
            return
        if position.step == LAND:
            position.owner[position.active] = NOBODY
            position.owner[cell] = position.player
        position.step += 1
        position.active = cell
        position.go_again()
