"""A position as a value that is safe to keep, compare, play on and hand back."""

from dataclasses import dataclass, field

import numpy as np

from hexenvs.compiled import ONGOING, RESULT_BYTE, REWARDS, SEAT_BYTE, Array
from hexenvs.drawing.picture import paint
from hexenvs.drawing.svg import to_svg
from hexenvs.game import Game
from hexenvs.text import draw_text


@dataclass(frozen=True)
class Position:
    """Get one from an environment or from `play`. Kernels trust its bytes, so never make them."""

    game: Game
    _data: bytes = field(repr=False)

    def _batch(self) -> Array:
        return np.frombuffer(bytearray(self._data), np.uint8)[None]

    @property
    def seat(self) -> int:
        """The seat to act."""
        return self._data[SEAT_BYTE]

    @property
    def over(self) -> bool:
        return self._data[RESULT_BYTE] != ONGOING

    @property
    def rewards(self) -> tuple[float, float]:
        first, second = REWARDS[self._data[RESULT_BYTE]].tolist()
        return first, second

    def scores(self) -> tuple[float, float] | None:
        return self.game.scores(self._batch()[0])

    def observe(self) -> tuple[Array, Array]:
        """The (H, W, C) int8 planes and the mask of the seat to act."""
        planes, masks = self.game.observe(self._batch())
        return planes[0], masks[0]

    def play(self, move: str | int) -> "Position":
        """The position after a legal move, in notation or as an action."""
        batch = self._batch()
        self.game.step(batch, np.array([self.game.check_move(batch[0], move)], np.int64))
        return Position(self.game, batch.tobytes())

    def __str__(self) -> str:
        return draw_text(self.game, self._batch()[0])

    def _repr_svg_(self) -> str:
        return str(to_svg(paint(self.game, self._batch()[0])))


def bytes_of(position: Position, game: Game) -> Array:
    """A checked, writable copy for the kernels of `game`."""
    if not isinstance(position, Position):
        raise TypeError(f"expected a Position from get_position(), not {type(position).__name__}")
    if position.game != game or len(position._data) != game.position_dtype.itemsize:
        raise ValueError(f"the position belongs to {position.game}, not {game}")
    return np.asarray(position._batch()[0])
