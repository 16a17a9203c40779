"""`hexzero eval`."""

import json
from typing import Annotated

import typer

from hexzero.agents.players import load_agent, shared_game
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
from hexzero.evaluation.match import run_match

_PLAYER_HELP = "random, uct@N, pretrained@N, or a run folder or agent file with @simulations."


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
    """Play a match, with alternating seats and a different random opening in each game."""
    rules = shared_game((first, second), game, parse_assignments(option or ()))
    agents = [
        load_agent(player, game=rules, device=device, seed=2 * seed + index + 1)
        for index, player in enumerate((first, second))
    ]
    require_new(record)
    match = run_match(rules, agents[0], agents[1], games, seed)
    append_games(record, match)
    if as_json:
        result = {
            "game": rules.id,
            "options": rules.options,
            "players": match.players,
            "games": games,
            "wins": match.wins,
            "draws": match.draws,
            "losses": match.losses,
            "score": match.score,
            "interval": match.interval,
        }
        print(json.dumps(result))
    else:
        print(f"{agents[0].name} against {agents[1].name} in {rules}\n{match}")
