"""Which device would train a run sooner, from timing its own network, search and learner.

A GPU's searches are threads that share one interpreter with the learner, so with a small network
a few cores outrun it.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from statistics import median

import torch

from hexzero.config import Config
from hexzero.data.window import blank_batch
from hexzero.errors import HexzeroError
from hexzero.nn.backends.probe import choose_device, describe_device, first_line
from hexzero.nn.device import CPU
from hexzero.run.learner import Learner
from hexzero.run.memory import place_in_memory
from hexzero.run.plan import Plan
from hexzero.selfplay.actor import Actor, ActorSpec
from hexzero.selfplay.placement import spend_spare_cores
from hexzero.system.machine import available_cores

Work = Callable[[], object]
_TIMED_SECONDS = 0.5
_SLOW_SECONDS = 0.25  # work that takes this long is too large for overheads to matter
_GROWTH = 4
_FEWEST_GAMES, _FEWEST_SAMPLES = 4, 32
_MOST_SIMULATIONS = 32  # a longer search costs in proportion
_MOST_THREADS = 8  # these already fill the interpreter or the GPU


def device_for(plan: Plan) -> torch.device:
    return choose_device(plan.config.device, partial(quickest_device, plan))


def quickest_device(plan: Plan) -> tuple[str, str]:
    """The kind of device that "auto" takes for this run, and why."""
    kind, reason = describe_device()
    if kind == "cpu":
        return kind, reason
    gpu = f"the {kind.upper()} GPU"
    try:
        on_cpu = samples_a_second(plan, CPU)
    except HexzeroError as error:
        return kind, f"the CPU cannot take this run: {error}"
    try:
        on_gpu = samples_a_second(plan, torch.device(kind))
    except Exception as error:  # drivers and back ends raise errors of every type
        return "cpu", f"{gpu} cannot take this run ({first_line(error)})"
    return "cpu" if on_cpu >= on_gpu else kind, (
        f"a brief timing puts this run at about {on_cpu:,.0f} samples a second on the CPU, "
        f"and {on_gpu:,.0f} on {gpu}"
    )


def samples_a_second(plan: Plan, device: torch.device) -> float:
    """How many a run would both make and learn from. Each process is taken to have a core."""
    room = available_cores() if plan.config.ray.address else None
    placement = place_in_memory(plan, device.type, room)
    learned = _learner_rate(plan, device, placement.learner_threads)
    if placement.ray_actors:
        return learned
    if placement.threads:
        plan = replace(plan, config=spend_spare_cores(plan.config, placement))
    beside = _actors_rate(plan, device, min(placement.inline + placement.threads, _MOST_THREADS))
    apart = placement.processes and placement.processes * _actors_rate(plan, CPU, threads=1)
    # The actors beside the learner play only for the share of the time that it leaves them.
    return min(learned, (apart + beside) / (1 + beside / learned))


def _learner_rate(plan: Plan, device: torch.device, threads: int) -> float:
    """A user's loss and optimiser may keep state, so ours stand in, and change no weight."""
    settings = plan.config.learner
    trial = Plan(plan.game, _changed(plan.config, "learner", learning_rate=0.0), plan.factory)
    with closing(Learner(trial, device, threads)) as learner:

        def step(size: int) -> Work:
            return partial(learner.step, blank_batch(plan.game, trial.further_targets, size), 0)

        return _rate(step, device, _FEWEST_SAMPLES, settings.batch_size) / settings.reuse


def _actors_rate(plan: Plan, device: torch.device, threads: int) -> float:
    simulations = plan.config.search.simulations
    timed = min(simulations, _MOST_SIMULATIONS)
    config = _changed(plan.config, "search", simulations=timed)
    with ThreadPoolExecutor(threads) as executor:

        def move(games: int) -> Work:
            spec = ActorSpec([plan.game], _changed(config, "selfplay", games=games), plan.factory)
            actors = [Actor(spec, device, (index,)) for index in range(threads)]
            return lambda: list(executor.map(Actor.play, actors))

        each = _rate(move, device, _FEWEST_GAMES, config.selfplay.games)
    return threads * each * (timed + 1) / (simulations + 1)


def _changed(config: Config, section: str, **values: float) -> Config:
    return config.model_copy(update={section: getattr(config, section).model_copy(update=values)})


def _rate(prepare: Callable[[int], Work], device: torch.device, fewest: int, most: int) -> float:
    """Items a second, in batches of `most`. A CPU that could take minutes gets smaller ones."""
    size = min(fewest, most) if device == CPU else most
    while True:
        work = prepare(size)
        work()  # compiles kernels, and records graphs
        times = [_seconds(work)]
        if size == most or times[0] > _SLOW_SECONDS:
            break
        size = min(most, _GROWTH * size)
    while sum(times) < _TIMED_SECONDS:
        times.append(_seconds(work))
    # The first moves are alike in every game, and the optimiser's first steps are its dearest.
    return size / median(times[len(times) // 2 :])


def _seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
