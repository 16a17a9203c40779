"""What a seat sees of a Hex position."""

import numpy as np

from hexenvs.compiled import FULL, ONGOING, Array, kernel, signed
from hexenvs.games.hex.rules import FAR, NEAR, STONES, can_swap, mark_legal
from hexenvs.planes import Planes

EDGES = ("near", "far")
PLANES = Planes("own", "opponent", ("linked", EDGES), "board", "to_act", "vertical", "can_swap")


def _looks() -> Array:
    """A cell's eight planes as one word, by observer, turn, right to swap and contents."""
    observer, to_act, swappable, contents = np.indices((2, 2, 2, 16))
    stones = np.array(STONES)
    planes = [
        contents & stones[observer],
        contents & stones[1 - observer],
        contents & NEAR,
        contents & FAR,
        np.ones_like(contents),
        to_act,
        observer == 0,
        swappable,
    ]
    return (FULL * (np.stack(planes, axis=-1) != 0)).astype(np.int8).view(np.uint64)[..., 0].copy()


_LOOKS = _looks()


@kernel
def observe(rules: Array, positions: Array, observers: Array, grids: Array, masks: Array) -> None:
    words = grids.view(np.uint64)
    for game, position in enumerate(positions):
        mark_legal(rules[0], position, masks[game])
        to_act = position.seat == observers[game] and position.result == ONGOING
        looks = _LOOKS[observers[game], signed(to_act), signed(can_swap(rules[0], position))]
        for cell in range(rules[0].board.cells):
            words[game, cell] = looks[position.cell[cell]]
