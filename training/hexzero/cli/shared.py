"""Flags that several commands take, and what they lead to."""

from pathlib import Path
from typing import Annotated

import typer

from hexenvs.records import GameRecord, read_records
from hexzero.config import make_game, parse_assignments
from hexzero.errors import HexzeroError
from hexzero.evaluation.match import Match
from hexzero.storage import append_whole, write_atomically

Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="A game option, such as size=5."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Fixes every random choice.")]
DEVICE_HELP = "auto, cpu, cuda or mps."
GameFlag = Annotated[str | None, typer.Option(help="By default, a trained player's own.")]
RecordFlag = Annotated[Path | None, typer.Option(help="A new file to write the games to.")]
Number = Annotated[int, typer.Option(min=1, help="Which game of the file.")]


def require_new(path: Path | None) -> None:
    """Games are never written over, and a bad path is better found before they are played."""
    if path:
        if path.exists() and path.stat().st_size:
            raise HexzeroError(f"{path} already exists; choose a new file for the games")
        write_atomically(path, b"")


def append_games(path: Path | None, match: Match) -> None:
    if path:
        append_whole(path, "".join(record.to_line() for record in match.records()).encode())


def read_games(path: Path, game: str | None, option: list[str] | None) -> list[GameRecord]:
    """The flags say what a move list is a game of, and may not contradict any other record."""
    options = parse_assignments(option or ())
    rules = make_game(game, options) if game else None
    try:
        records = read_records(path, rules)
    except ValueError as error:
        raise HexzeroError(str(error)) from None
    for number, record in enumerate(records, start=1):
        other_game = rules and rules.id != record.game.id
        if other_game or any(record.game.options.get(name) != options[name] for name in options):
            raise HexzeroError(
                f"{path}: game {number} is {record.game}, which the flags contradict"
            )
    return records


def pick_game(records: list[GameRecord], number: int) -> GameRecord:
    if number > len(records):
        raise HexzeroError(f"there is no game {number}: the file has {len(records)}")
    return records[number - 1]
