"""Runs a plain game's batches, and turns what goes wrong in them into a message."""

import bdb
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

from hexenvs.compiled import Array
from hexenvs.game import Kernels
from hexenvs.plain import faults
from hexenvs.plain.looks import sketch
from hexenvs.plain.pipeline import MAX_LOOP_TURNS
from hexenvs.plain.program import Program
from hexenvs.plain.referee import ACTION, INDEX, NO_ACTION, WHEN_STUCK, Referee
from hexenvs.plain.state import LONGEST_GAME, State

_BATCHES: dict[str, Callable[..., None]] = {
    "step": Referee._step_each,
    "legal": Referee._mark_each,
    "observe": Referee._observe_each,
    "playout": Referee._play_out_each,
    "tally": Referee._tally_each,
}
_TOLD_BY_KIND = (
    faults.EndlessLoopError,
    faults.EndlessGameError,
    faults.NoMoveError,
    faults.OutOfRangeError,
)


class Runner:
    def __init__(self, game: Referee) -> None:
        self._game, self._layout = game, game._layout_of_state
        self._width = self._layout.width
        self._grid_bytes = int(np.prod(game.observation_shape))
        self._program = None if numba.config.DISABLE_JIT else Program(game, self._layout, _BATCHES)
        self._calls: dict[str, Callable[..., None]] = {}

    def kernels(self) -> Kernels:
        return Kernels(
            partial(self._change, "step"),
            partial(self._read, "legal"),
            self._observe,
            partial(self._change, "playout"),
            partial(self._read, "tally"),
        )

    def _change(self, name: str, tables: Array, records: Array, argument: Array) -> None:
        self._read(name, tables, records, np.empty(self._width, np.uint8), argument)

    def _observe(
        self, tables: Array, records: Array, seats: Array, cells: Array, masks: Array
    ) -> None:
        grids = np.ndarray((len(cells), self._grid_bytes), np.uint8, cells)
        self._read("observe", tables, records, seats, grids, cells, masks)

    def _read(self, name: str, _tables: Array, records: Array, *arrays: Array) -> None:
        rows = np.ndarray((len(records), self._width), np.uint8, records)
        progress = np.zeros(2, np.int64)
        call = self._calls.get(name) or self._prepare(name, (rows, progress, *arrays))
        try:
            call(rows, progress, *arrays)
        except bdb.BdbQuit:
            raise
        except Exception as error:
            raise self._explain(name, error, rows, progress, arrays) from None

    def _prepare(self, name: str, arrays: tuple[Array, ...]) -> Callable[..., None]:
        if self._program is None:
            self._calls[name] = partial(_BATCHES[name], self._game)
        else:
            self._program.compile(name, arrays)
            self._calls[name] = partial(self._program.kernels[name], self._program.tables)
        return self._calls[name]

    def _explain(
        self, name: str, error: Exception, rows: Array, progress: Array, arrays: tuple[Array, ...]
    ) -> faults.RuleError:
        game, index, action = self._game, int(progress[INDEX]), NO_ACTION
        after = rows[index].copy()
        if name in ("step", "playout"):
            rows[index], action = arrays[0], int(progress[ACTION])
        if self._program and not isinstance(error, _TOLD_BY_KIND):
            error = self._repeat(name, rows[index].copy(), action, arrays, index) or error
        position = State(self._layout, rows[index].copy())
        when = "in this position"
        if action != NO_ACTION:
            when = f"on the move {self._notation(position, action)}, from this position"
        problem = self._problem(error, name, action, after)
        return faults.RuleError(f"{game}: {problem}\nIt happened {when}:\n{sketch(game, position)}")

    def _repeat(
        self, name: str, row: Array, action: int, arrays: tuple[Array, ...], index: int
    ) -> Exception | None:
        """Compiled code has no traceback, so do the same again as Python."""
        game, position = self._game, State(self._layout, row)
        mask = np.zeros(game.num_actions, np.int8)
        try:
            if action != NO_ACTION:
                game._advance(position, action, mask)
            elif name == "playout":
                game._mark(position, mask)
                for legal in np.flatnonzero(mask[: game.first_special]).tolist():
                    game._suits(position, *divmod(legal, game.board.cells)[::-1])
            else:
                one = [_with_attributes(array[index : index + 1].copy()) for array in arrays]
                _BATCHES[name](game, row[None], np.zeros(2, np.int64), *one)
        except Exception as error:
            return error
        return None

    def _problem(self, error: Exception, name: str, action: int, after: Array) -> str:
        game = self._game
        mover: Any = game.play_special if action >= game.first_special else game.play
        mover = mover if faults.is_authors(mover) else game.play
        judge = game.mark_legal if game._marks_itself else game.is_legal
        match error:
            case faults.EndlessLoopError():
                problem = f"this loop had not ended after {MAX_LOOP_TURNS:,} turns"
                return faults.at_line(*error.args, problem)  # type: ignore[call-arg]
            case faults.EndlessGameError():
                problem = f"the game had not ended after {LONGEST_GAME:,} steps"
                return faults.at_function(game.play, f"{problem}; end it, or set max_steps")
            case faults.NoMoveError():
                choices = ", ".join(map(repr, WHEN_STUCK[1:]))
                problem = "the game is not over, but there is no legal move"
                advice = f"end it in play, or set when_stuck to one of {choices}"
                return faults.at_function(judge, f"{problem}; {advice}")
            case faults.OutOfRangeError():
                return faults.at_function(mover, f"after this move {self._layout.misfit(after)}")
        suspect = mover if action != NO_ACTION else game.score if name == "tally" else judge
        return faults.at_raise(error) or faults.at_function(suspect, faults.in_words(error))

    def _notation(self, position: State, action: int) -> str:
        game = self._game
        if action >= game.first_special:
            return game.special_actions[action - game.first_special]
        try:
            return game.write_move(position, *divmod(action, game.board.cells))
        except Exception:  # the fault in hand matters more
            return f"with action {action}"


def _with_attributes(array: Array) -> Array:
    return array.view(np.recarray) if array.dtype.names else array
