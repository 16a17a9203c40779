"""`hexzero replay`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hexenvs.pictures import draw_text, frame_svg, to_gif
from hexenvs.records import GameRecord
from hexzero.cli.shared import Json, Number, Options, pick_game, read_games
from hexzero.errors import HexzeroError
from hexzero.storage import write_atomically


def command(
    file: Annotated[Path, typer.Argument(help="Records, a move list, or Abstract Play's JSON.")],
    game: Annotated[str | None, typer.Option(help="What a move list is a game of.")] = None,
    option: Options = None,
    gif: Annotated[Path | None, typer.Option(help="Write the game as an animation.")] = None,
    svg: Annotated[Path | None, typer.Option(help="Write its last position.")] = None,
    number: Number = 1,
    as_json: Json = False,
) -> None:
    """Check every game in a file, and print the results."""
    records = read_games(file, game, option)
    chosen = pick_game(records, number)
    if any(picture and picture.resolve() == file.resolve() for picture in (gif, svg)):
        raise HexzeroError(f"the picture would overwrite {file}")
    for index, record in enumerate(records, start=1):
        print(json.dumps(_summary(record)) if as_json else f"{index}. {_sentence(record)}")
    if len(records) == 1 and not as_json:
        print(f"\n{draw_text(chosen.game, chosen.positions()[-1])}")
    if svg:
        write_atomically(svg, frame_svg(chosen, len(chosen.moves)).encode())
    if gif:
        try:
            write_atomically(gif, to_gif(chosen))
        except (ImportError, ValueError) as error:
            raise HexzeroError(str(error)) from None


def _summary(record: GameRecord) -> dict[str, object]:
    return {
        "game": record.game.id,
        "options": record.game.options,
        "players": record.players,
        "moves": len(record.moves),
        "over": record.result is not None,
        "winner": record.result and record.result.winner,
        "reason": record.result and record.result.reason,
        "scores": record.scores,
    }


def _sentence(record: GameRecord) -> str:
    # repr keeps a name's control characters from reaching the terminal.
    players = " against ".join(map(repr, record.players)) + ", " if any(record.players) else ""
    scores = ", {:g} - {:g}".format(*record.scores) if record.scores else ""
    return f"{record.game}: {players}{len(record.moves)} moves, {record.outcome}{scores}"
