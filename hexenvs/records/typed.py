"""Move lists as people type them."""

import re
from collections.abc import Sequence

from hexenvs.game import Game
from hexenvs.records.record import GameRecord, Reason, Result

_CONCESSIONS: dict[str, Reason] = {
    "resign": "resignation",
    "resigns": "resignation",
    "timeout": "timeout",
}
_ENDINGS = {*_CONCESSIONS, "draw", "abandoned"}
_WORD_PROCESSOR = str.maketrans({"\N{EN DASH}": "-", "\N{RIGHTWARDS ARROW}": ">"})
_MOVE_NUMBER = re.compile(r"^\d+(?:[.):]+|$)")


def split_moves(text: str) -> list[str]:
    text = re.sub(r"#[^\r\n]*", " ", text.translate(_WORD_PROCESSOR))
    text = re.sub(r" ?(?:-?(>)|(-)) ?", r"\1\2", " ".join(text.split()))
    moves: list[str] = []
    for word in re.split(r"[ ,;]+", text):
        move = _MOVE_NUMBER.sub("", word)
        # Two shifts in a row are the halves of a Trianglos move; no game has them as two moves.
        if ">" in move and moves and moves[-1].count(">") == 1:
            moves[-1] += f",{move}"
        elif move:
            moves.append(move)
    return moves


def record_of(game: Game, moves: Sequence[str], players: Sequence[str] = ("", "")) -> GameRecord:
    """The last of the moves may be one of the `_ENDINGS`."""
    last = moves[-1].lower() if moves else ""
    if last == "draw":
        return GameRecord.of(game, moves[:-1], players, Result(winner=None, reason="agreement"))
    record = GameRecord.of(game, moves[:-1] if last in _ENDINGS else moves, players)
    if last in _CONCESSIONS and not record.result:
        return record.conceded(_CONCESSIONS[last])
    return record
