"""Reading a file of games, in whichever of the three forms it is."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hexenvs.game import Game
from hexenvs.records.abstract_play import from_abstract_play
from hexenvs.records.record import GameRecord
from hexenvs.records.typed import record_of, split_moves

MAX_BYTES = 32 << 20
MAX_TYPED_CHARACTERS = 1 << 20
_BLANK = re.compile(r"\s*")


def read_records(path: str | os.PathLike[str], game: Game | None = None) -> list[GameRecord]:
    """Every game in a file, checked. A ValueError names the file and what is wrong in it.

    `game` says what a typed move list is a game of. JSON records name their own.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
        return parse_records(content.decode("utf-8-sig"), game)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_records(text: str, game: Game | None = None) -> list[GameRecord]:
    if not text.lstrip().startswith(("{", "[")):
        if len(text) > MAX_TYPED_CHARACTERS:
            raise ValueError("it is over the limit of 1 MiB for a move list")
        if not (moves := split_moves(text)):
            raise ValueError("it holds no moves")
        if game is None:
            raise ValueError("a move list does not say which game it is; name one with --game")
        return [record_of(game, moves)]
    records = []
    for number, fields in enumerate(_json_objects(text), start=1):
        try:
            if not isinstance(fields, dict):
                raise ValueError("a record is a JSON object")
            read = from_abstract_play if "header" in fields else GameRecord.from_json
            records.append(read(fields))
        except ValueError as error:
            raise ValueError(f"game {number}: {error}") from None
    if not records:
        raise ValueError("it holds no games")
    return records


def _json_objects(text: str) -> Iterator[Any]:
    """Values one after another, on a line each or not. A list stands for its items."""
    decoder, place = json.JSONDecoder(), 0
    while (place := _BLANK.match(text, place).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, place = decoder.raw_decode(text, place)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"it is not valid JSON: {error}") from None
        yield from value if isinstance(value, list) else [value]
