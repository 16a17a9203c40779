"""Flags that several commands take."""

from typing import Annotated

import typer

Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="A game option, such as size=5."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Fixes every random choice.")]
DEVICE_HELP = "auto, cpu, cuda or mps."
