"""One self-play game while it is played, and the targets and the fork that come of its end."""

from dataclasses import dataclass, field

import numpy as np

from hexenvs import Game
from hexenvs.kernels import RESULT_BYTE, REWARDS, SEAT_BYTE, Array, kernel
from hexzero.data.episodes import ACTION, STEP, Episode
from hexzero.search.tree import margin_unit

_FULL_SURPRISE = 0.5  # a smaller error in the result makes a fork less likely


@kernel
def _blend_backward(values: Array, sides: Array, horizons: Array, final: float) -> None:
    """Turn one game's search values into TD(lambda) targets. `final` is from seat 0's side."""
    later = final
    for step in range(len(values) - 1, -1, -1):
        later = horizons[step] * later + (1 - horizons[step]) * sides[step] * values[step]
        values[step] = sides[step] * later


@dataclass
class OngoingGame:
    inherited: Array = field(default_factory=lambda: np.empty(0, ACTION))
    """The actions up to the point where it was forked from another game."""
    steps: bytearray = field(default_factory=bytearray)
    """Its own STEP records, with the search's values where the targets will be."""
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

    def with_targets(self, game: Game, last: Array, horizon: float) -> Episode:
        """`last` is the position that ended it."""
        episode = self.so_far()
        result = REWARDS[last[RESULT_BYTE], 0]
        first, second = game.tally(last[None])[0][0]
        margin = (first - second) / margin_unit(game)
        sides = 1.0 - 2.0 * np.array([position[SEAT_BYTE] for position in self.positions])
        # What follows a random move says nothing about the position before it.
        horizons = np.where(episode.steps["random"], 0.0, horizon)
        for name, final in (("value", result), ("margin", margin)):
            values = episode.steps[name].copy()
            _blend_backward(values, sides, horizons, float(final))
            episode.steps[name] = values
        return episode

    def fork(
        self, finished: Episode, share: float, rng: np.random.Generator
    ) -> tuple["OngoingGame", Array] | None:
        """Perhaps a new game and its position, from a step that the search misjudged.

        A fork can be forked in turn, so hard lines are played again until they are understood.
        """
        errors = (finished.steps["value"] - self.so_far().steps["value"]).astype(float) ** 2
        if rng.random() >= min(share, errors.max() / _FULL_SURPRISE**2):
            return None
        step = rng.choice(len(errors), p=errors / errors.sum())
        return OngoingGame(finished.actions[: len(self.inherited) + step]), self.positions[step]
