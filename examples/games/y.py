"""hexzero --import examples/games/y.py train y"""

from hexenvs.authoring import NOBODY, Board, Number, PlainGame, Switch, Touches, register


@register
class Y(PlainGame):
    """Take turns to put a stone on an empty cell. Join all three sides with one group to win.

    A corner belongs to both of its sides.
    """

    credit = "John Milnor, and Craige Schensted and Charles Titus"
    known_options = {"size": Number(2, 20, default=8), "pie": Switch(default=False)}
    has_draws = False

    def make_board(self):
        return Board.triangle(self.options["size"])

    def state(self):
        return {"sides": Touches(self.board.sides)}

    def is_legal(self, position, cell):
        return position.owner[cell] == NOBODY

    def play(self, position, cell):
        position.owner[cell] = position.player
        if self.board.join(position.owner, position.sides, cell) == 3:
            position.win(position.player)
