"""Symmetries of a game, as permutations of cells, actions and observations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np

from hexenvs.board import AXES, DIRECTIONS, STEPS, Board
from hexenvs.compiled import Array

SIDES = ("left", "right")


class Motion(NamedTuple):
    """Where each cell goes, and what each plane label is called afterwards."""

    cells: Array
    labels: dict[str, str]


class Layout(NamedTuple):
    """How a game's observations are laid out."""

    on_board: Array
    """(H, W) bool."""
    plane_names: tuple[str, ...]

    def is_channels_first(self, observation: Any, stated: bool | None) -> bool:
        grid, planes = self.on_board.shape, len(self.plane_names)
        shapes = {False: (*grid, planes), True: (planes, *grid)}
        allowed = {first: shape for first, shape in shapes.items() if stated in (None, first)}
        fitting = [first for first, shape in allowed.items() if observation.shape[-3:] == shape]
        if not fitting:
            wanted = " or ".join(map(str, allowed.values())) or "channels_first true or false"
            raise ValueError(f"observations must end in {wanted}, not {tuple(observation.shape)}")
        if len(fitting) == 1 or "board" not in self.plane_names:
            return fitting[0]
        # As many planes as rows: only the plane that shows the board tells the two apart.
        lit, plane = np.array((observation != 0).tolist()), self.plane_names.index("board")
        first, last = ((lit.take(plane, axis) == self.on_board).all() for axis in (-3, -1))
        return bool(first and not last)


@dataclass(frozen=True)
class Symmetry:
    """Entry `i` of each array is the index that `i` moves to."""

    cells: Array
    slots: Array
    """Places of the flattened grid. Those off the board stay where they are."""
    planes: Array
    actions: Array
    layout: Layout | None = field(default=None, repr=False)
    """Without one, as in the first release's pickles, observations are channels last."""

    def observation(self, observation: Array, *, channels_first: bool | None = None) -> Array:
        """Transform observations, (..., H, W, C) or (..., C, H, W), as arrays or tensors."""
        observation = _shaped(observation)
        batch, places, planes = observation.shape[:-3], len(self.slots), len(self.planes)
        if self.layout and self.layout.is_channels_first(observation, channels_first):
            flat = observation.reshape(*batch, planes, places)
            moved = flat[..., np.argsort(self.planes), :][..., np.argsort(self.slots)]
        elif observation.shape[-1:] == (planes,) and not channels_first:
            flat = observation.reshape(*batch, places, planes)
            moved = flat[..., np.argsort(self.slots), :][..., np.argsort(self.planes)]
        else:
            raise ValueError(f"observations must end in {planes} planes, not {observation.shape}")
        return moved.reshape(observation.shape)

    def policy(self, values: Array) -> Array:
        """Transform anything indexed by action, such as masks, (..., A)."""
        values = _shaped(values)
        if values.shape[-1:] != self.actions.shape:
            raise ValueError(
                f"a policy must end in {len(self.actions)} actions, not {tuple(values.shape)}"
            )
        return values[..., np.argsort(self.actions)]


def _shaped(values: Any) -> Array:
    """An array of any library stays as it is."""
    return cast(Array, values) if hasattr(values, "shape") else np.asarray(values)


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
