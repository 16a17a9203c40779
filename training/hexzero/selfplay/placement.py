"""Where each self-play worker runs, so that there is one busy thread a core."""

from dataclasses import dataclass

from hexzero.config import MAX_ROOT_ACTIONS, MAX_SIMULATIONS, Config
from hexzero.system.machine import available_cores

_MAX_LEARNER_THREADS = 4  # beyond this, the GIL gives back what the threads gain
_SERIAL_SHARE = 0.2  # of a gradient step: drawing the batch, and the optimiser
_LEARNER_SPEED = 3  # a learner thread trains on this many samples while an actor makes one
_FEWEST_GAMES = 2
_GPU_THREADS = 4  # more of them wait for the GIL, and keep the learner waiting too
_MOST_SHARES = 4  # games beyond these would outlast many sets of weights


@dataclass(frozen=True)
class Placement:
    inline: int = 0
    """Actors that take turns with the learner on its own threads."""
    threads: int = 0
    """Actors that feed the learner's GPU from threads of their own."""
    shares: int = 1
    """How many cores' games each of those threads may take on."""
    processes: int = 0
    ray_actors: int = 0
    learner_threads: int = 1
    learner_on_gpu: bool = False

    @property
    def workers(self) -> int:
        return self.inline + self.threads + self.processes + self.ray_actors


def place(workers: int | None, device_type: str, cluster_room: int | None = None) -> Placement:
    on_gpu = device_type != "cpu"
    if cluster_room is not None:
        workers = workers or cluster_room
        threads = _learner_threads(min(workers, available_cores()), device_type)
        return Placement(ray_actors=workers, learner_threads=threads, learner_on_gpu=on_gpu)
    if device_type == "cuda":
        threads = workers or min(available_cores(), _GPU_THREADS)
        shares = 1 if workers else min(available_cores() // threads, _MOST_SHARES)
        return Placement(threads=threads, shares=shares, learner_on_gpu=True)
    workers = workers or available_cores()
    # Learning takes about half of a CPU run. Those cores play while it has nothing to learn.
    threads = _learner_threads(workers, device_type)
    return Placement(
        inline=threads, processes=workers - threads, learner_threads=threads, learner_on_gpu=on_gpu
    )


def spend_spare_cores(config: Config, placement: Placement) -> Config:
    """The actors' config: dearer and better samples, at the rate that the learner can take.

    Each actor plays fewer games in proportion, so that a game still ends as soon, and meets as
    many new weights, as on a small machine. A GPU's few threads play more games instead.
    """
    if placement.shares > 1 and config.selfplay.use_spare_cores:
        more = {"games": placement.shares * config.selfplay.games}
        return config.model_copy(update={"selfplay": config.selfplay.model_copy(update=more)})
    threads = _MAX_LEARNER_THREADS if placement.learner_on_gpu else placement.learner_threads
    fed = _LEARNER_SPEED * threads / (1 + _SERIAL_SHARE * (threads - 1)) / config.learner.reuse
    factor = int((placement.processes + placement.ray_actors) / max(1, fed))
    if factor < 2 or not config.selfplay.use_spare_cores:
        return config
    effort = {
        "simulations": min(config.search.simulations * factor, MAX_SIMULATIONS),
        "root_actions": min(round(config.search.root_actions * factor**0.5), MAX_ROOT_ACTIONS),
    }
    games = min(config.selfplay.games, max(_FEWEST_GAMES, config.selfplay.games // factor))
    search = config.search.model_copy(update=effort)
    selfplay = config.selfplay.model_copy(update={"games": games})
    return config.model_copy(update={"search": search, "selfplay": selfplay})


def _learner_threads(cores: int, device_type: str) -> int:
    return max(1, min(cores // 2, _MAX_LEARNER_THREADS)) if device_type == "cpu" else 1
