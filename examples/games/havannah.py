"""hexzero --import examples/games/havannah.py train havannah"""

from string import ascii_lowercase

from hexenvs.authoring import NOBODY, NOWHERE, Board, Number, PlainGame, Touches, register


@register
class Havannah(PlainGame):
    """Take turns to put a stone on an empty cell. You win with a group that joins two corners (a
    bridge), joins three sides (a fork), or surrounds a cell, whatever is on it (a ring).

    Corners belong to no side. A full board is a draw.
    """

    credit = "Christian Freeling"
    known_options = {"size": Number(2, 9, default=4)}
    when_stuck = "draw"

    def make_board(self):
        """Rows are numbered from the top, and letters run down to the left."""
        size = self.options["size"]
        places = sorted(Board.hexagon(size).coordinates.tolist())
        names = [f"{ascii_lowercase[row + column + 1 - size]}{row + 1}" for row, column in places]
        return Board(names, places)

    def state(self):
        corners = self.board.corners
        sides = [side.difference(corners) for side in self.board.sides]
        return {"corners": Touches(corners), "sides": Touches(sides)}

    def is_legal(self, position, cell):
        return position.owner[cell] == NOBODY

    def play(self, position, cell):
        closes_loop = self.closes_loop(position, cell)
        position.owner[cell] = position.player
        bridge = self.board.join(position.owner, position.corners, cell) >= 2
        fork = self.board.join(position.owner, position.sides, cell) >= 3
        if bridge or fork or closes_loop or self.surrounds_own_stone(position, cell):
            position.win(position.player)

    def closes_loop(self, position, cell):
        """Whether own stones that lie apart around an empty cell are one group already."""
        ring = self.board.neighbours[cell]
        own = [other != NOWHERE and position.owner[other] == position.player for other in ring]
        arcs = [ring[side] for side in range(6) if own[side] and not own[side - 1]]
        for index in range(1, len(arcs)):
            group = self.board.group(position.owner, arcs[index])
            if any([other in group for other in arcs[:index]]):  # noqa: C419
                return True
        return False

    def surrounds_own_stone(self, position, cell):
        """The one kind of ring that encloses no empty cell and no enemy stone."""
        for inner in self.board.around(cell):
            friends = 0
            for other in self.board.around(inner):
                friends += position.owner[other] == position.player
            if friends == 6:
                return True
        return False
