"""`hexzero train`."""

from pathlib import Path
from typing import Annotated

import typer

from hexzero.agents.players import load_agent
from hexzero.api import gather_settings
from hexzero.cli.display import progress_display
from hexzero.cli.shared import DEVICE_HELP, Options, command_line
from hexzero.config import parse_assignments
from hexzero.evaluation.match import run_match
from hexzero.run.launch import launch

_CLOSING_GAMES = 100


def command(
    game: Annotated[str, typer.Argument(metavar="GAME|FILE.toml", help="A game, or a config.")],
    option: Options = None,
    out: Annotated[Path | None, typer.Option(help="The run folder [runs/GAME].")] = None,
    minutes: Annotated[float | None, typer.Option(help="Wall time to train for [5].")] = None,
    iterations: Annotated[int | None, typer.Option(help="Or iterations to train for.")] = None,
    workers: Annotated[int | None, typer.Option(help="Self-play workers [all cores].")] = None,
    device: Annotated[str | None, typer.Option(help=DEVICE_HELP)] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed [0].")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Any setting.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
) -> None:
    """Train an agent by self-play."""
    settings = gather_settings(
        game,
        parse_assignments(overrides or ()),
        options=parse_assignments(option or ()),
        minutes=minutes,
        iterations=iterations,
        workers=workers,
        device=device,
        seed=seed,
    )
    with launch(settings, out, resume) as trainer:
        progress, rules, folder = trainer.progress, trainer.game, trainer.folder.path
        start = f"Resuming from iteration {progress.iteration}:" if progress.samples else "Training"
        where = f"on {trainer.device}, workers: {trainer.placement.workers}"
        print(f"{start} {rules} {where}, in {folder}", flush=True)
        with progress_display(trainer) as listener:
            trainer.run(listener)
    print(f"Saved {folder} after {progress.iteration:,} iterations and {progress.games:,} games.")
    name = rules.id.removesuffix("-v0")
    resume_command = command_line("train", name, "--out", str(folder), "--resume")
    if trainer.budget.signal:
        print(f"Stopped by a signal. To go on: {resume_command}")
        raise typer.Exit(128 + trainer.budget.signal)
    agent = load_agent(trainer.folder.agent, simulations=0)
    match = run_match(rules, agent, load_agent("random", seed=1), _CLOSING_GAMES)
    print(f"The network, without search, against random: {match}")
    print(f"Next, a harder match: {command_line('eval', f'{folder}@64', 'uct@1000')}")
    print(f"Or train on:          {resume_command}")
