"""Training from Python."""

import os
import signal
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hexenvs import Game, GameEnv, VectorEnv
from hexzero.agents.agent import Agent
from hexzero.agents.players import load_agent
from hexzero.config import Settings, merge, read_settings
from hexzero.errors import HexzeroError
from hexzero.run.launch import launch


def gather_settings(source: object, settings: Settings, **arguments: Any) -> dict[str, Any]:
    """A game or a config file, then `settings`, then those arguments that are not None."""
    given = {name: value for name, value in arguments.items() if value is not None}
    budget = {name: given.pop(name) for name in ("minutes", "iterations") if name in given}
    base = _settings_of(source)
    if budget:
        base.pop("budget", None)  # the file's limits would otherwise cut this one short
        given["budget"] = budget
    return merge(merge(base, settings), given)


def _settings_of(source: object) -> dict[str, Any]:
    if isinstance(source, str) and not source.lower().endswith(".toml"):
        return {"game": source}
    if isinstance(source, str | os.PathLike):
        return read_settings(Path(source).expanduser())
    if type(source) in (GameEnv, VectorEnv):
        source = source.game  # type: ignore[attr-defined]
    if isinstance(source, Game):
        return {"game": source.id, "options": source.options}
    if isinstance(getattr(source, "unwrapped", None), GameEnv):
        raise HexzeroError(
            f"self-play would ignore the wrapper {type(source).__name__}; pass the bare environment"
        )
    raise HexzeroError(f"{type(source).__name__} is not a hexenvs environment or a game's name")


def train(
    game: str | os.PathLike[str] | Game | GameEnv | VectorEnv,
    out: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    *,
    iterations: int | None = None,
    options: Mapping[str, object] | None = None,
    workers: int | None = None,
    device: str | None = None,
    seed: int | None = None,
    resume: bool = False,
    settings: Settings | None = None,
    network: Any = None,
    on_iteration: Callable[[dict[str, float]], None] | None = None,
) -> Agent:
    """Train by self-play and return the agent, as `hexzero train` does.

    Args:
        game: a game's name, an unwrapped `hexenvs` environment, or a TOML config file.
        out: the run folder; by default runs/GAME, or the next free name.
        minutes: the wall time of this call's training; 5 if `iterations` is not given either.
        options: the game's, such as `{"size": 4}`.
        resume: continue the run in `out`.
        settings: any others, nested as in TOML: `{"search": {"simulations": 32}}`.
        network: your own `torch.nn.Module`, or a class or function that makes one from the game.
            docs/networks.md has the contract.
        on_iteration: called with each line of the metrics.

    Ctrl-C and SIGTERM take their usual effect once the run is saved.
    """
    gathered = gather_settings(
        game,
        settings or {},
        minutes=minutes,
        iterations=iterations,
        options=options and dict(options),
        workers=workers,
        device=device,
        seed=seed,
    )
    if network is not None:
        from hexzero.nn.custom import factory_for, name_of

        factory_for(name_of(network), network)
        gathered = merge(gathered, {"network": {"module": name_of(network)}})
    with launch(gathered, Path(out) if out else None, resume) as trainer:
        trainer.run(on_iteration or (lambda metrics: None))
    if trainer.budget.signal:
        signal.raise_signal(trainer.budget.signal)
    return load_agent(trainer.folder.agent, network=network)
