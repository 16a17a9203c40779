"""`hexzero play`."""

import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from hexenvs.records import GameRecord
from hexzero.agents.players import load_agent, shared_game, strongest_at_hand
from hexzero.cli.shared import Options, require_new
from hexzero.config import parse_assignments
from hexzero.errors import HexzeroError
from hexzero.play.terminal import play_in_terminal
from hexzero.storage import write_atomically


def command(
    game: Annotated[
        str | None, typer.Argument(help="By default, Tritium or the opponent's.")
    ] = None,
    option: Options = None,
    opponent: Annotated[
        list[str] | None,
        typer.Option(metavar="PLAYER", help="A player, or 'person'. Repeat it to offer several."),
    ] = None,
    seat: Annotated[int, typer.Option(min=0, max=1, help="Yours.")] = 0,
    terminal: Annotated[bool, typer.Option("--terminal", help="Type moves instead.")] = False,
    record: Annotated[
        Path | None, typer.Option(help="With --terminal, a new file to save to.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Play on a local page, or in the terminal."""
    machines = [player for player in opponent or () if player != "person"]
    rules = shared_game(machines, game, parse_assignments(option or ()), fallback="tritium")
    first = opponent[0] if opponent else strongest_at_hand(rules)
    agent = None if first == "person" else load_agent(first, game=rules)
    if record and not terminal:
        raise HexzeroError("--record goes with --terminal; the page has a Save button")

    def save(so_far: GameRecord) -> None:
        if record:
            write_atomically(record, so_far.to_line().encode())

    def announce(url: str) -> None:
        print(f"Play at {url} (Ctrl-C stops the server)", flush=True)
        if browser:  # a text browser would otherwise hold the server up
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    if terminal:
        require_new(record)
        play_in_terminal(rules, agent, seat, save)
    else:
        from hexzero.play.server import serve
        from hexzero.play.table import Table

        serve(Table(rules, opponent or [first], seat), port, announce)
