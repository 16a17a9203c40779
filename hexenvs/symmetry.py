"""Symmetries of a game, as permutations of cells, actions and observations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hexenvs.board import AXES, DIRECTIONS, STEPS, Board
from hexenvs.compiled import Array

SIDES = ("left", "right")


class Motion(NamedTuple):
    """Where each cell goes, and what each plane label is called afterwards."""

    cells: Array
    labels: dict[str, str]


@dataclass(frozen=True)
class Symmetry:
    """Entry `i` of each array is the index that `i` moves to."""

    cells: Array
    slots: Array
    """Places of the flattened grid. Those off the board stay where they are."""
    planes: Array
    actions: Array

    def observation(self, observation: Array) -> Array:
        """Transform channels-last observations, (..., H, W, C)."""
        flat = observation.reshape(*observation.shape[:-3], len(self.slots), len(self.planes))
        moved = flat[..., np.argsort(self.slots), :][..., np.argsort(self.planes)]
        return moved.reshape(observation.shape)

    def policy(self, values: Array) -> Array:
        """Transform anything indexed by action, such as masks, (..., A)."""
        return values[..., np.argsort(self.actions)]


def hexagon_motions(board: Board) -> Iterator[Motion]:
    """The six rotations, each plain and mirrored, with the identity first."""
    centre = board.height // 2
    rows, columns = (board.coordinates - centre).T
    for turn in range(6):
        for sense in (1, -1):
            image = [(turn + sense * direction) % 6 for direction in range(6)]
            # A cell is so many steps east and so many south-east of the centre.
            east, south_east = STEPS[image[0]], STEPS[image[5]]
            places = np.outer(columns, east) + np.outer(rows, south_east) + centre
            labels = {AXES[axis]: AXES[image[axis] % 3] for axis in range(3)}
            for name, direction in zip(DIRECTIONS, image, strict=True):
                labels[name] = DIRECTIONS[direction]
                for side, new_side in zip(SIDES, SIDES[::sense], strict=True):
                    labels[f"{name}_{side}"] = f"{DIRECTIONS[direction]}_{new_side}"
            yield Motion(np.array([board.at(*place) for place in places.tolist()]), labels)
