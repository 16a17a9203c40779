"""Many games at once, from their openings to their ends."""

from collections.abc import Callable, Sequence

import numpy as np

from hexenvs import Game
from hexenvs.kernels import ONGOING, RESULT_BYTE, SEAT_BYTE, Array

Chooser = Callable[[Array], Array]
"""From positions to their actions."""


def play_out(
    game: Game,
    choosers: Sequence[Chooser],
    openings: Sequence[Sequence[int]],
    seating: Array | None = None,
) -> tuple[list[list[int]], Array]:
    """Each game's actions, and its last position.

    `seating[number, seat]` says which chooser has that seat; by default the first has them all.
    """
    histories = [list(opening) for opening in openings]
    positions = np.stack([game.replay(history) for history in histories])
    if seating is None:
        seating = np.zeros((len(positions), 2), int)
    while (positions[:, RESULT_BYTE] == ONGOING).any():
        for index, choose in enumerate(choosers):
            going = np.flatnonzero(positions[:, RESULT_BYTE] == ONGOING)
            if len(turn := going[seating[going, positions[going, SEAT_BYTE]] == index]):
                moving = positions[turn]
                actions = choose(moving)
                game.step(moving, actions)
                positions[turn] = moving
                for number, action in zip(turn, actions.tolist(), strict=True):
                    histories[number].append(action)
    return histories, positions
