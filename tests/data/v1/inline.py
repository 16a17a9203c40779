"""Inline, a game defined outside the package: the first to get `length` stones in a row wins.

python examples/inline.py checks the game, and trains an agent for it.
"""

import numpy as np

import hexenvs
from hexenvs import authoring as a

RULES = np.dtype([("board", a.GEOMETRY), ("length", "i8")], align=True)
POSITION = np.dtype([*a.HEADER, ("stones", "u1"), ("owner", "u1", a.CELL_SLOTS)])


@a.inlined
def play(rules, position, cell):
    seat = position.seat
    position.owner[cell] = seat
    position.stones += 1
    position.seat = 1 - seat
    if position.stones == rules.board.cells:
        position.result = a.DRAWN
    for axis in range(3):
        in_a_row = 1
        for direction in (axis, axis + 3):
            other = rules.board.neighbours[cell, direction]
            while position.owner[other] == seat:  # off the board is NOWHERE, which nobody owns
                in_a_row += 1
                other = rules.board.neighbours[other, direction]
        if in_a_row >= rules.length:
            position.result = a.won_by(seat)


@a.kernel
def step(rules, positions, actions):
    for index, position in enumerate(positions):
        play(rules[0], position, actions[index])


@a.kernel
def legal(rules, positions, masks):
    for index, position in enumerate(positions):
        for cell in range(rules[0].board.cells):
            masks[index, cell] = position.owner[cell] == a.NOBODY and position.result == a.ONGOING


@a.kernel
def observe(rules, positions, observers, grids, masks):
    board = rules[0].board
    a.clear(grids)
    legal(rules, positions, masks)  # this writes every entry, so the masks need no clearing
    for index, position in enumerate(positions):
        for cell in range(board.cells):
            planes = grids[index, board.slot[cell]]
            planes.board = a.FULL
            planes.own = a.lit(position.owner[cell] == observers[index])
            planes.opponent = a.lit(position.owner[cell] == observers[index] ^ 1)


@a.kernel
def playout(rules, positions, generator):
    for position in positions:
        while position.result == a.ONGOING:
            cell = a.random_below(rules[0].board.cells, generator)
            if position.owner[cell] == a.NOBODY:
                play(rules[0], position, cell)


@a.kernel
def tally(rules, positions, scores, owners):
    for index, position in enumerate(positions):
        for cell in range(rules[0].board.cells):
            owners[index, cell] = position.owner[cell]


@hexenvs.register
class Inline(a.Game):
    name = "inline"
    title = "Inline"
    credit = "traditional"
    known_options = {"size": a.Number(3, 9, default=4), "length": a.Number(3, 6, default=4)}
    kernels = a.Kernels(step, legal, observe, playout, tally)
    rules_dtype = RULES
    position_dtype = POSITION
    planes = a.Planes("board", "own", "opponent")
    action_planes = a.Planes("place")
    special_actions = ()

    def set_up(self, tables, start):
        start["owner"] = a.NOBODY

    def broken_rule(self, position, plane, cell):
        return f"{self.board.names[cell]} is occupied"

    def glyphs(self, position):
        return ["BW."[owner] for owner in position["owner"][: self.board.cells]]


if __name__ == "__main__":
    import hexzero

    hexenvs.check_game("inline")
    agent = hexzero.train("inline", minutes=0.3)
    env = hexenvs.env("inline", render_mode="ansi")
    while not env.get_position().over:
        env.step(agent.act(env))
    print(env.render())
