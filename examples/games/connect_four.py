"""hexzero --import examples/games/connect_four.py train connect_four"""

from hexenvs.authoring import NOBODY, NOWHERE, Board, Gesture, PlainGame, register


@register
class ConnectFour(PlainGame):
    """Take turns to drop a disc into a column. Four of yours in a row win, diagonally too."""

    credit = "Howard Wexler and Ned Strongin"
    players = ("Red", "#e8403a"), ("Yellow", "#f0c81e")
    when_stuck = "draw"

    def make_board(self):
        return Board.square(rows=6, columns=7, diagonals=True)

    def prepare(self, position):
        self.below = self.board.neighbours[:, self.board.directions.index("s")]
        self.column = self.board.coordinates[:, 1]

    def is_legal(self, position, cell):
        below = self.below[cell]
        is_held_up = below == NOWHERE or position.owner[below] != NOBODY
        return is_held_up and position.owner[cell] == NOBODY

    def play(self, position, cell):
        position.owner[cell] = position.player
        if self.board.longest_line(position.owner, cell) >= 4:
            position.win(position.player)

    def write_move(self, position, plane, cell):
        return str(self.column[cell] + 1)

    def broken_rule(self, position, plane, cell):
        return "a disc falls to the lowest empty cell, in a column that is not full"

    def gesture(self, position, plane, cell):
        same_column = (self.column == self.column[cell]).nonzero()[0]
        return Gesture("", (frozenset(same_column.tolist()),))
