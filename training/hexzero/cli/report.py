"""`hexzero report` and `hexzero export`."""

from pathlib import Path
from typing import Annotated

import typer

from hexzero.cli.imports import imported
from hexzero.storage import check_output, user_path, write_atomically


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    games: Annotated[int, typer.Option(help="For each pair of the agents that it rates.")] = 10,
) -> None:
    """Write one HTML page of learning curves, ratings and a sample game."""
    from hexzero.experiments.report import build_report

    out = check_output(out, imported)
    page = build_report(list(map(user_path, runs)), games)
    write_atomically(out, page.encode(errors="replace"))
    print(f"Wrote {out}")


def export(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    out: Annotated[Path, typer.Argument(metavar="FILE.npz", help="The file to write.")],
    samples: Annotated[int, typer.Option(min=1, help="The most to write.")] = 100_000,
) -> None:
    """Write a run's newest training samples as NumPy arrays."""
    from hexzero.run.export import export_samples

    out = check_output(out, imported)
    print(f"Wrote {export_samples(user_path(run), out, samples):,} samples to {out}")
