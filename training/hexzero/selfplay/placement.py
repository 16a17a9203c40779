"""Where each self-play worker runs, so that there is one busy thread a core."""

from dataclasses import dataclass

from hexzero.machine import available_cores

_MAX_LEARNER_THREADS = 4  # beyond this, the GIL gives back what the threads gain


@dataclass(frozen=True)
class Placement:
    inline: int = 0
    """Actors that take turns with the learner on its own threads."""
    threads: int = 0
    """Actors that feed the learner's GPU from threads of their own."""
    processes: int = 0
    ray_actors: int = 0
    learner_threads: int = 1

    @property
    def workers(self) -> int:
        return self.inline + self.threads + self.processes + self.ray_actors


def place(workers: int | None, device_type: str, cluster_room: int | None = None) -> Placement:
    if cluster_room is not None:
        workers = workers or cluster_room
        threads = _learner_threads(min(workers, available_cores()), device_type)
        return Placement(ray_actors=workers, learner_threads=threads)
    workers = workers or available_cores()
    if device_type == "cuda":
        return Placement(threads=workers)
    # Learning takes about half of a CPU run. Those cores play while it has nothing to learn.
    threads = _learner_threads(workers, device_type)
    return Placement(inline=threads, processes=workers - threads, learner_threads=threads)


def _learner_threads(cores: int, device_type: str) -> int:
    return max(1, min(cores // 2, _MAX_LEARNER_THREADS)) if device_type == "cpu" else 1
