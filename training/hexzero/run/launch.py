"""Everything that is checked before a run starts or resumes, and nothing is stored until it is."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hexzero.agents.players import load_agent
from hexzero.config import Config, Settings, merge, resolve
from hexzero.errors import DivergenceError, HexzeroError
from hexzero.run.budget import Budget
from hexzero.run.folder import RunFolder

if TYPE_CHECKING:
    from hexzero.run.trainer import Trainer

_RUNS = Path("runs")


def default_folder(settings: Settings, resume: bool) -> Path:
    """runs/GAME, then runs/GAME-2 and so on: the last to resume, or the next to start."""
    name = resolve(settings).make_game().name
    numbers = [
        int(match[1] or 1)
        for path in _RUNS.glob(f"{name}*")
        if (match := re.fullmatch(rf"{re.escape(name)}(?:-(\d+))?", path.name))
    ]
    number = max(numbers, default=0) + (not resume)
    return _RUNS / (f"{name}-{number}" if number > 1 else name)


def _continued(stored: Settings, settings: Settings, folder: Path) -> Config:
    """The stored settings under the new ones, except for the budget, which is per invocation."""
    before = resolve({**stored, "budget": {}})
    if (game := resolve({"game": settings["game"]}).game) != before.game:
        raise HexzeroError(f"cannot resume {folder} with {game}: its game is {before.game}")
    config = resolve(merge(before.to_settings(), settings))
    if config.options != before.options:
        raise HexzeroError(
            f"cannot resume {folder} with {config.make_game()}: its game is {before.make_game()}"
        )
    if config.network != before.network:
        raise HexzeroError(
            f"cannot resume {folder} with the network {config.network}: it has {before.network}"
        )
    return config


@contextmanager
def launch(settings: Settings, out: Path | None, resume: bool) -> Iterator["Trainer"]:
    """A trainer that is ready to run, with its folder locked and signals caught."""
    config = resolve(settings)
    folder = RunFolder(out.expanduser() if out else default_folder(settings, resume))
    if resume and not folder.path.is_dir():
        raise HexzeroError(f"there is no run to resume in {folder.path}")
    with ExitStack() as stack:

        def claim() -> None:
            stack.enter_context(folder.locked())
            if folder.holds_run() and not resume:
                raise HexzeroError(
                    f"{folder.path} already holds a run; continue it with --resume, "
                    "or choose another --out"
                )

        checkpoint = None
        if existed := folder.path.exists():
            claim()
            if folder.holds_run():
                checkpoint = folder.newest_checkpoint()
                config = _continued(checkpoint.fields["config"], settings, folder.path)
        game = config.make_game()
        if config.evaluation.games:
            load_agent(config.evaluation.opponent, game=game)

        # Importing torch takes seconds, which every error above is spared.
        import torch

        from hexzero.nn.custom import factory_for
        from hexzero.nn.device import choose_device
        from hexzero.run.memory import check_memory
        from hexzero.run.trainer import Trainer
        from hexzero.selfplay.placement import place

        if config.network.module:
            factory_for(config.network.module)
        device, room = choose_device(config.device), None
        if config.ray.address:
            from hexzero.selfplay.cluster import joined

            room = stack.enter_context(joined(config.ray.address, config.ray.gpus))
        placement = place(config.workers, device.type, room)
        check_memory(game, config, placement)
        if not existed:
            claim()
        budget = Budget(config.budget)
        stack.enter_context(budget.catching_signals())
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        try:
            trainer = Trainer(game, config, folder, device, placement, budget, checkpoint)
            del checkpoint  # a second copy of the window
            yield trainer
        except DivergenceError as error:
            raise DivergenceError(
                f"{error}; the last checkpoint is untouched, so resume with a lower "
                "learner.learning_rate"
            ) from None
        except torch.OutOfMemoryError:
            raise HexzeroError(
                "the GPU ran out of memory; lower learner.batch_size or selfplay.games"
            ) from None
