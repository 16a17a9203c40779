"""Self-play games as they are sent and stored: actions and targets, but no positions.

Replaying the actions rebuilds the positions, so a stored run does not depend on how a game lays
them out, and a sample is the same 204 bytes in every game.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hexenvs import Game
from hexenvs.compiled import Array

POLICY_ENTRIES = 48
STEP = np.dtype(
    [
        ("action", "u2"),
        ("random", "u2"),  # 1 for a step of the random opening
        ("value", "f4"),  # this and the next are targets, for the seat that was to act
        ("margin", "f4"),
        # The search's likeliest actions. What they leave is spread over all legal ones.
        ("policy_actions", "u2", POLICY_ENTRIES),
        ("policy", "u2", POLICY_ENTRIES),
    ]
)
POLICY_SCALE = 65535


@dataclass(frozen=True)
class Episodes:
    lengths: Array
    steps: Array
    """STEP records, one game after another."""

    @classmethod
    def of(cls, games: Sequence[Array]) -> "Episodes":
        lengths = np.array([len(game) for game in games], np.int64)
        return cls(lengths, np.frombuffer(bytearray().join(game.tobytes() for game in games), STEP))

    @property
    def starts(self) -> Array:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    def games(self) -> list[Array]:
        return np.split(self.steps, self.lengths.cumsum())[:-1]

    def replay(self, game: Game) -> tuple[Array, Array]:
        """The position before each step, and the last position of each game."""
        before, last = game.start(len(self.steps)), game.start(len(self.lengths))
        starts, actions = self.starts, self.steps["action"].astype(np.int64)
        for depth in range(self.lengths.max(initial=0)):
            going = np.flatnonzero(self.lengths > depth)
            before[starts[going] + depth] = positions = last[going]
            game.step(positions, actions[starts[going] + depth])
            last[going] = positions
        return before, last

    def to_tensors(self, prefix: str) -> dict[str, Array]:
        fields = {f"{prefix}.{name}": self.steps[name] for name in STEP.names or ()}
        return {f"{prefix}.lengths": self.lengths, **fields}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Array], prefix: str) -> "Episodes":
        lengths = tensors[f"{prefix}.lengths"]
        steps = np.empty(lengths.sum(), STEP)
        for name in STEP.names or ():
            steps[name] = tensors[f"{prefix}.{name}"]
        return cls(lengths, steps)


def store_policy(steps: Array, policy: Array) -> None:
    kept = min(POLICY_ENTRIES, policy.shape[1])
    actions = np.argpartition(-policy, kept - 1, axis=1)[:, :kept]
    steps["policy_actions"][:, :kept] = actions
    steps["policy"][:, :kept] = np.take_along_axis(policy, actions, axis=1) * POLICY_SCALE
