"""The replay window, and the augmented batches drawn from it."""

from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

from hexenvs import Game
from hexenvs.kernels import NOBODY, SEAT_BYTE, Array, kernel, unchecked
from hexzero.data.episodes import (
    ACTION,
    POLICY_ENTRIES,
    POLICY_SCALE,
    STEP,
    Episode,
    Episodes,
    join,
)

_ADD_AT_ONCE = 256  # games; bounds the memory that restoring a large window takes
_RAW_STEP = np.dtype((np.void, STEP.itemsize))  # NumPy copies records field by field


class Batch(NamedTuple):
    planes: Array
    masks: Array
    policy: Array
    value: Array
    margin: Array
    ownership: Array


def sample_bytes(game: Game) -> int:
    return int(STEP.itemsize + game.position_dtype.itemsize + game.board.cells)


@kernel
def _turn_planes(grids: Array, choices: Array, slots: Array, planes: Array, turned: Array) -> None:
    for sample, choice in enumerate(choices):
        for slot in range(grids.shape[1]):
            target = slots[choice, slot]
            for plane in range(grids.shape[2]):
                turned[sample, target, planes[choice, plane]] = grids[sample, slot, plane]


@kernel
def _turn_policy(
    masks: Array, steps: Array, choices: Array, actions: Array, turned_masks: Array, policy: Array
) -> None:
    for sample, choice in enumerate(choices):
        turned = actions[choice]
        stored = 0
        for entry in range(POLICY_ENTRIES):
            share = steps[sample].policy[entry]
            policy[sample, turned[steps[sample].policy_actions[entry]]] += share / POLICY_SCALE
            stored += share
        legal = np.flatnonzero(masks[sample])
        for action in legal:
            turned_masks[sample, turned[action]] = True
            policy[sample, turned[action]] += (1 - stored / POLICY_SCALE) / len(legal)


class ReplayWindow:
    """The newest whole games that fit, in a ring. Drawing takes the same time at any size."""

    def __init__(self, game: Game, capacity: int) -> None:
        self._game = game
        self._steps = np.empty(capacity, _RAW_STEP)
        self._positions = np.empty((capacity, game.position_dtype.itemsize), np.uint8)
        self._ownership = np.empty((capacity, game.board.cells), np.int8)
        self._games: deque[tuple[Array, int]] = deque()  # inherited actions, and samples
        self._size = self._end = 0
        self._cells, self._slots, self._planes, self._actions = (
            np.array([getattr(symmetry, part) for symmetry in game.symmetries], np.uint16)
            for part in ("cells", "slots", "planes", "actions")
        )

    @classmethod
    def example(cls, game: Game) -> Batch:
        """A batch of the opening position with blank targets, to compile the kernels on."""
        steps = np.zeros(1, STEP)
        steps["action"] = game.legal(game.start()).argmax()
        window = cls(game, capacity=1)
        window.add(Episodes.of([Episode(np.empty(0, ACTION), steps)]))
        return window.in_order()

    def __len__(self) -> int:
        return self._size

    def add(self, episodes: Episodes) -> None:
        capacity = len(self._steps)
        games = [game for game in episodes.games() if len(game.steps) <= capacity]
        for first in range(0, len(games), _ADD_AT_ONCE):
            part = Episodes.of(games[first : first + _ADD_AT_ONCE])
            before, last = part.replay(self._game)
            owners = unchecked(self._game).tally(last)[1].repeat(part.lengths, axis=0)
            ownership = np.where(owners == before[:, SEAT_BYTE, None], 1, -1) * (owners != NOBODY)
            places = ((self._end + np.arange(len(before))) % capacity)[-capacity:]
            self._steps[places] = part.steps.view(_RAW_STEP)[-capacity:]
            self._positions[places] = before[-capacity:]
            self._ownership[places] = ownership[-capacity:]
            self._end = (self._end + len(before)) % capacity
            self._size += len(before)
            self._games.extend((game.inherited.copy(), len(game.steps)) for game in part.games())
            while self._size > capacity:
                self._size -= self._games.popleft()[1]

    def episodes(self, games: int | None = None) -> Episodes:
        """The newest games, or all of them, oldest first."""
        newest = list(islice(reversed(self._games), games))[::-1]
        lengths = np.array([length for _, length in newest], np.int64)
        places = np.arange(self._end - lengths.sum(), self._end)
        inherited = join([actions for actions, _ in newest], ACTION)
        return Episodes(*inherited, lengths, self._steps[places].view(STEP))

    def draw(self, count: int, recent: int, rng: np.random.Generator) -> Batch:
        """Samples from the `recent` newest, each under a random symmetry."""
        places = self._end - 1 - rng.integers(min(recent, self._size), size=count)
        choices = rng.integers(len(self._cells), size=count)
        return self._batch(places, choices)

    def in_order(self) -> Batch:
        """Every sample as it was played, oldest first."""
        places = np.arange(self._end - self._size, self._end)
        return self._batch(places, np.zeros_like(places))

    def _batch(self, places: Array, choices: Array) -> Batch:
        count, steps = len(places), self._steps[places].view(STEP)
        planes, masks = unchecked(self._game).observe(self._positions[places])
        batch = Batch(
            np.empty_like(planes),
            np.zeros(masks.shape, np.bool_),
            np.zeros(masks.shape, np.float32),
            steps["value"].copy(),
            steps["margin"].copy(),
            np.empty((count, self._game.board.cells), np.float32),
        )
        grids, turned = (
            array.reshape(count, -1, planes.shape[3]) for array in (planes, batch.planes)
        )
        _turn_planes(grids, choices, self._slots, self._planes, turned)
        _turn_policy(masks, steps, choices, self._actions, batch.masks, batch.policy)
        np.put_along_axis(batch.ownership, self._cells[choices], self._ownership[places], axis=1)
        return batch
