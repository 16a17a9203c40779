"""`hexzero ladder`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hexzero.agents.players import shared_game, split_player
from hexzero.cli.shared import GameFlag, Json, Options, RecordFlag, Seed, append_games, require_new
from hexzero.config import parse_assignments
from hexzero.evaluation.match import Match
from hexzero.evaluation.ratings import round_robin
from hexzero.experiments.ladder import MAX_PLAYERS, load_entrants, saved_agents
from hexzero.run.folder import RunFolder
from hexzero.storage import write_atomically


def command(
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", help="Or a single run.")],
    game: GameFlag = None,
    option: Options = None,
    games: Annotated[int, typer.Option(help="For each pair.")] = 20,
    anchor: Annotated[str, typer.Option(help="The uct player that joins random.")] = "uct@100",
    agents: Annotated[
        int, typer.Option(min=1, max=MAX_PLAYERS, help="How many of a single run's to rate.")
    ] = 5,
    seed: Seed = 0,
    record: RecordFlag = None,
    as_json: Json = False,
) -> None:
    """Rate players, or the saved agents of one run, by a round robin."""
    rules = shared_game(players, game, parse_assignments(option or ()))
    entrants = saved_agents(players[0], agents) if len(players) == 1 else players
    require_new(record)

    def on_match(match: Match) -> None:
        print(f"{' against '.join(match.players)}: {match.score:.0%}", file=sys.stderr)
        append_games(record, match)

    ladder = round_robin(rules, load_entrants(entrants, anchor, rules, seed), games, seed, on_match)
    if as_json:
        print(ladder.model_dump_json())
    else:
        width = max(len(rating.player) for rating in ladder.ratings)
        print(f"{ladder.game}, {games} games a pair, with 95% intervals")
        print(f"{'player':{width}}  score  {'Elo above random':24}  above {ladder.anchor}")
        for rating in ladder.ratings:
            form = "{:5.0f} ({:.0f} to {:.0f})".format
            elo, over_uct = (
                form(rating.elo, *rating.interval),
                form(rating.elo_over_uct, *rating.interval_over_uct),
            )
            print(f"{rating.player:{width}}  {rating.score:5.0%}  {elo:24}  {over_uct}")
    if entrants != players:
        folder = RunFolder(Path(split_player(players[0])[0]).expanduser())
        write_atomically(folder.ladder, ladder.model_dump_json(indent=1).encode())
