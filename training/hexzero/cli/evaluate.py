"""`hexzero eval`."""

import json
from typing import Annotated

import typer

from hexzero.agents.players import load_agent, shared_game
from hexzero.cli.interruption import ending_with
from hexzero.cli.shared import (
    DEVICE_HELP,
    GameFlag,
    Json,
    Options,
    RecordFlag,
    Seed,
    append_games,
    require_new,
)
from hexzero.config import parse_assignments
from hexzero.evaluation.match import Match, check_games, joined, match_parts

_PLAYER_HELP = "random, uct@N, pretrained@N, RUN@N, an agent file, or a policy's module:function."


def command(
    first: Annotated[str, typer.Argument(metavar="PLAYER", help=_PLAYER_HELP)],
    second: Annotated[str, typer.Argument(metavar="PLAYER", help="Its opponent.")],
    game: GameFlag = None,
    option: Options = None,
    games: Annotated[int, typer.Option(help="How many to play.")] = 100,
    seed: Seed = 0,
    device: Annotated[str, typer.Option(help=DEVICE_HELP)] = "cpu",
    record: RecordFlag = None,
    as_json: Json = False,
) -> None:
    """Play a match, in which each random opening is played from both seats."""
    rules = shared_game((first, second), game, parse_assignments(option or ()))
    one, other = (load_agent(player, game=rules, device=device) for player in (first, second))
    check_games(rules, games)
    require_new(record)
    parts: list[Match] = []
    with ending_with(lambda: _show(joined(parts), as_json), lambda: parts):
        for part in match_parts(rules, (one, other), games, seed):
            parts.append(part)
            append_games(record, part)


def _show(match: Match, as_json: bool) -> None:
    if as_json:
        keys = "players", "games", "wins", "draws", "losses", "score", "interval"
        result = {key: getattr(match, key) for key in keys}
        print(json.dumps({"game": match.game.id, "options": match.game.options} | result))
    else:
        print(f"{' against '.join(match.players)} in {match.game}\n{match}")
