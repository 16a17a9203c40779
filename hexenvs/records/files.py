"""Reading a file of games, in whichever of the three forms it is."""

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hexenvs.game import Game
from hexenvs.interface import game_of
from hexenvs.records.abstract_play import from_abstract_play
from hexenvs.records.record import GameRecord
from hexenvs.records.typed import COMMENT, moves_of, record_of, split_words

MAX_BYTES = 32 << 20
MAX_TYPED_CHARACTERS = 1 << 20
_MAX_STRAYS = 100
_STARTS_JSON = re.compile(rf"(?:\s|{COMMENT})*+[{{\[]")
_BETWEEN_RECORDS = re.compile(rf"(?:[\s,\]\ufeff]|\[(?!\[)|{COMMENT})*+")
_NEXT_RECORD = re.compile(r'^\{|\{\s*"(?:header|version)"|\Z', re.MULTILINE)


class SkippedGameWarning(UserWarning):
    """One game of a file of many could not be read."""


def read_records(
    path: str | os.PathLike[str], game: Game | str | None = None, *, strict: bool = False
) -> list[GameRecord]:
    """The games of a file, checked. A ValueError names the file and what is wrong in it.

    Args:
        game: what a typed move list is a game of. JSON records name their own.
        strict: refuse a file of many for one bad game, which is otherwise skipped with a warning.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
        return _read_all(split_records(content, game), strict, source=f"{path}: ")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_records(
    text: str | bytes, game: Game | str | None = None, *, strict: bool = False
) -> list[GameRecord]:
    """As `read_records`, from a file's content."""
    return _read_all(split_records(text, game), strict, source="")


def _read_all(
    readers: list[Callable[[], GameRecord]], strict: bool, source: str
) -> list[GameRecord]:
    records, problems = [], []
    for read in readers:
        try:
            records.append(read())
        except ValueError as error:
            problems.append(str(error))
    if problems and (strict or not records):
        more = f"; {len(problems) - 1} more cannot be read" if len(problems) > 1 else ""
        raise ValueError(problems[0] + more)
    for problem in problems:
        warnings.warn(f"{source}skipped {problem}", SkippedGameWarning, stacklevel=3)
    return records


def split_records(
    content: str | bytes, game: Game | str | None = None
) -> list[Callable[[], GameRecord]]:
    """For each game of a file, a function that checks and returns it, or raises a ValueError."""
    text, rules = _text_of(content), None if game is None else game_of(game, {})
    if not _STARTS_JSON.match(text):
        if len(text) > MAX_TYPED_CHARACTERS:
            raise ValueError("it is over the limit of 1 MiB for a move list")
        words = split_words(text)
        if words and rules is None:
            raise ValueError("a move list does not say which game it is; name one with --game")
        if rules is None or not (moves := moves_of(rules, words)):
            raise ValueError("it holds no moves")
        return [lambda: replace(record_of(rules, moves), number=1)]
    readers: list[Callable[[], GameRecord]] = []
    strays = 0
    for number, value in enumerate(_json_values(text), start=1):
        readers.append(partial(_read_json, number, value))
        strays += not (isinstance(value, dict) and "moves" in value)
        if strays > _MAX_STRAYS:
            raise ValueError(f"more than {_MAX_STRAYS} of its entries are not records of games")
    if not readers:
        raise ValueError("it holds no games")
    return readers


def _text_of(content: str | bytes) -> str:
    if isinstance(content, str):
        return content.removeprefix("\ufeff")
    if not isinstance(content, bytes):
        raise TypeError(f"records are read from text or bytes, not {type(content).__name__}")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from None


def _read_json(number: int, value: Any) -> GameRecord:
    try:
        if isinstance(value, Exception):
            raise ValueError(f"it is not valid JSON: {value}")
        is_download = isinstance(value, dict) and "header" in value
        record = from_abstract_play(value) if is_download else GameRecord.from_json(value)
    except ValueError as error:
        raise ValueError(f"game {number}: {error}") from None
    return replace(record, number=number)


def _number(text: str) -> float:
    """Data frames write a 5 back as 5.0."""
    return int(value) if (value := float(text)).is_integer() else value


def _json_values(text: str) -> Iterator[Any]:
    """Values one after another or in lists, and the error in place of each that is torn."""
    decoder, place = json.JSONDecoder(parse_float=_number), 0
    while (place := _BETWEEN_RECORDS.match(text, place).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, place = decoder.raw_decode(text, place)
        except (ValueError, RecursionError) as error:
            value, place = error, _NEXT_RECORD.search(text, place + 1).start()  # type: ignore[union-attr]
        yield value
