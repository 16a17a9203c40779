"""The `hexzero` command."""

import logging
import sys
import warnings

import typer

from hexzero.cli import evaluate, games, train
from hexzero.errors import HexzeroError

app = typer.Typer(
    help="Train and test agents for the hexenvs games.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("train")(train.command)
app.command("eval")(evaluate.command)
app.command("games")(games.command)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because the live display swaps it.
        print(f"warning: {record.getMessage()}", file=sys.stderr)


def main() -> None:
    log = logging.getLogger("hexzero")
    log.addHandler(_Warnings())
    warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
    try:
        app(prog_name="hexzero")
    except HexzeroError as error:
        sys.exit(f"error: {error}")
