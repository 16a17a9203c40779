"""One self-play game while it is played, and the fork that may come of its end."""

from dataclasses import dataclass, field

import numpy as np

from hexenvs.kernels import RESULT_BYTE, REWARDS, SEAT_BYTE, Array
from hexzero.data.episodes import ACTION, STEP, Episode
from hexzero.data.targets import td_lambda

_FULL_SURPRISE = 0.5  # a smaller error in the result makes a fork less likely


@dataclass
class GameInPlay:
    inherited: Array = field(default_factory=lambda: np.empty(0, ACTION))
    """The actions up to the point where it was forked from another game."""
    steps: bytearray = field(default_factory=bytearray)
    """Its own STEP records."""
    positions: list[Array] = field(default_factory=list)
    """The position before each of those."""

    @property
    def length(self) -> int:
        return len(self.inherited) + len(self.positions)

    @property
    def in_opening(self) -> bool:
        """A random opening lasts until the first searched move. A fork has none."""
        last = self.steps[-STEP.itemsize :]
        return bool(np.frombuffer(last, STEP)["random"][0] if last else not self.length)

    def so_far(self) -> Episode:
        return Episode(self.inherited, np.frombuffer(self.steps[:], STEP))

    def surprises(self, last: Array, horizon: float) -> Array:
        """How far each step's value target lies from the search's value. `last` ended the game."""
        steps, result = self.so_far().steps, REWARDS[last[RESULT_BYTE], :1]
        seats = np.array([position[SEAT_BYTE] for position in self.positions])
        targets = td_lambda(steps, "value", seats, np.array([len(steps)]), result, horizon)
        return np.asarray(targets - steps["value"], float)

    def fork(
        self, surprises: Array, share: float, rng: np.random.Generator
    ) -> tuple["GameInPlay", Array] | None:
        """Perhaps a new game and its position, from a step that the search misjudged.

        A fork can be forked in turn, so hard lines are played again until they are understood.
        """
        errors = surprises**2
        if rng.random() >= min(share, errors.max() / _FULL_SURPRISE**2):
            return None
        step = rng.choice(len(errors), p=errors / errors.sum())
        inherited = self.so_far().actions[: len(self.inherited) + step]
        return GameInPlay(inherited), self.positions[step]
