"""Move lists as people type them."""

import re
from collections.abc import Sequence

from hexenvs.game import Game
from hexenvs.games.trianglos.game import Trianglos
from hexenvs.records.record import GameRecord, Reason, Result

COMMENT = r"(?:#|//|```)[^\r\n]*"
"""To the end of its line. A code fence that was copied along counts as one."""
_CONCESSIONS: dict[str, Reason] = {
    "resign": "resignation",
    "resigns": "resignation",
    "timeout": "timeout",
}
_ENDINGS = {*_CONCESSIONS, "draw", "abandoned"}
_WORD_PROCESSOR = str.maketrans({"\N{EN DASH}": "-", "\N{RIGHTWARDS ARROW}": ">"})
_MOVE_NUMBER = re.compile(r"^\d+[.):]+")


def split_words(text: str) -> list[str]:
    text = re.sub(COMMENT, " ", text.translate(_WORD_PROCESSOR))
    text = re.sub(r" ?(?:-?(>)|(-)) ?", r"\1\2", " ".join(text.split()))
    return [word for part in re.split(r"[ ,;]+", text) if (word := _MOVE_NUMBER.sub("", part))]


def moves_of(game: Game, words: Sequence[str]) -> list[str]:
    if not _writes_moves_as_numbers(game):
        words = [word for word in words if not word.isdecimal()]
    moves: list[str] = []
    for word in words:
        # The comma between a Trianglos move's two shifts has split it.
        if isinstance(game, Trianglos) and ">" in word and moves and moves[-1].count(">") == 1:
            moves[-1] += f",{word}"
        else:
            moves.append(word)
    return moves


def _writes_moves_as_numbers(game: Game) -> bool:
    start = game.start()
    (openings,) = game.legal(start)[0].nonzero()
    return any(game.format_move(start[0], action).isdecimal() for action in openings)


def record_of(game: Game, moves: Sequence[str], players: Sequence[str] = ("", "")) -> GameRecord:
    """The last of the moves may be one of the `_ENDINGS`."""
    last = moves[-1].lower() if moves else ""
    if last == "draw":
        return GameRecord.of(game, moves[:-1], players, Result(winner=None, reason="agreement"))
    record = GameRecord.of(game, moves[:-1] if last in _ENDINGS else moves, players)
    if last in _CONCESSIONS and not record.result:
        return record.conceded(_CONCESSIONS[last])
    return record
