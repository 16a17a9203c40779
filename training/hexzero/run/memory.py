"""An estimate of a run's memory, so that one that cannot fit is refused before it starts."""

from pathlib import Path

import psutil

from hexenvs import Game
from hexzero.config import Config
from hexzero.data.episodes import STEP
from hexzero.data.window import sample_bytes
from hexzero.errors import HexzeroError
from hexzero.nn.kernels.convolution import TAPS
from hexzero.search.tree import tree_bytes
from hexzero.selfplay.placement import Placement

_PROCESS_BYTES = 450e6  # Python with torch and Numba loaded
_FLOAT = 4
_WEIGHT_COPIES = 12  # gradients, optimiser, average, and a checkpoint being written
_CHECKPOINT_COPIES = 3
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def estimate(game: Game, config: Config, placement: Placement) -> dict[str, float]:
    """Bytes on this machine, by the settings that decide them."""
    blocks, channels = config.network.blocks, config.network.channels
    actors = placement.workers - placement.ray_actors
    weights = (2 * blocks + 1) * (TAPS + 1) * channels**2 * _FLOAT
    activations = ((2 * blocks + 6) * channels * game.board.cells + 8 * game.num_actions) * _FLOAT
    one_game = tree_bytes(game, config.search.simulations) + 64 * game.num_actions
    one_sample = sample_bytes(game) + _CHECKPOINT_COPIES * STEP.itemsize
    return {
        "workers": (1 + placement.processes) * _PROCESS_BYTES,
        "network": weights * (_WEIGHT_COPIES + 2 * actors),
        "learner.batch_size": config.learner.batch_size * activations,
        "selfplay.games x search.simulations": actors * config.selfplay.games * one_game,
        "replay.window": config.replay.window * one_sample,
    }


def check_memory(game: Game, config: Config, placement: Placement) -> None:
    parts = estimate(game, config, placement)
    available = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    if _CGROUP_LIMIT.exists() and (limit := _CGROUP_LIMIT.read_text().strip()).isdecimal():
        available = min(available, int(limit))
    if sum(parts.values()) > available:
        largest = max(parts, key=parts.__getitem__)
        raise HexzeroError(
            f"this config needs about {sum(parts.values()) / 1e9:,.1f} GB of memory, and "
            f"{available / 1e9:,.1f} GB is available; most ({parts[largest] / 1e9:,.1f} GB) "
            f"goes to {largest}"
        )
