"""The settings that every kind of environment shares, and the spaces that follow from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from hexenvs.compiled import FULL, Array
from hexenvs.game import Game
from hexenvs.options import check_choice


@dataclass(frozen=True)
class Interface:
    """How an environment shows planes and treats illegal actions."""

    illegal: str
    dtype: Any
    channels_first: bool

    def __post_init__(self) -> None:
        check_choice("illegal", self.illegal, ("raise", "forfeit"))
        if self.dtype not in (np.int8, np.float32):
            check_choice("dtype", self.dtype, ("int8", "float32"))
        check_choice("channels_first", self.channels_first, (False, True))
        object.__setattr__(self, "dtype", np.dtype(self.dtype).name)

    def present(self, planes: Array) -> Array:
        """Turn the kernels' (..., H, W, C) int8 planes into what the user asked for."""
        if self.channels_first:
            planes = planes.swapaxes(-1, -2).swapaxes(-2, -3).copy()
        if self.dtype == "float32":
            planes = np.divide(planes, np.float32(FULL), dtype=np.float32)
        return planes

    def plane_space(self, game: Game) -> spaces.Box:
        high = self.present(np.full(game.observation_shape, FULL, np.int8))
        return spaces.Box(np.zeros_like(high), high, dtype=high.dtype.type)

    def observation_space(self, game: Game) -> spaces.Dict:
        mask = spaces.Box(0, 1, (game.num_actions,), np.int8)
        return spaces.Dict({"observation": self.plane_space(game), "action_mask": mask})
