"""Gradient steps, and the moving average of the weights that agents play with."""

import math
from collections.abc import Container, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hexenvs.kernels import Array
from hexzero.data.batch import Batch
from hexzero.errors import DivergenceError, LossError
from hexzero.nn.adapter import build_network
from hexzero.nn.device import isolated, seeded, send
from hexzero.nn.sharing import SharedWeights, can_share
from hexzero.nn.stock import EXTRA_WEIGHTS, Network
from hexzero.nn.weights import Weights, load_weights, tie_weights, weights_of
from hexzero.nn.wrappers import matching_names
from hexzero.run.checkpoint import Checkpoint
from hexzero.run.gradient import Gradient, RecordedGradient, for_training
from hexzero.run.loss import Loss, default_loss
from hexzero.run.metrics import Measures, mean_measures
from hexzero.run.optimiser import Optimiser
from hexzero.run.plan import Plan

_MAX_GRADIENT_NORM = 5.0
_AVERAGED_SHARE = 0.01  # of all steps so far: a young network changes too quickly to wait for
_BLOWN_UP = 1e4  # a default loss that no working network has


class Learner:
    def __init__(self, plan: Plan, device: torch.device, threads: int) -> None:
        self._plan, self._device = plan, device
        self._loss: Loss = plan.loss or default_loss
        self.loss_failed = False
        """Whether the user's own loss is what stopped the last step."""
        with self._own_settings(steps=None):
            networks = [
                build_network(
                    game, plan.config.network, device, plan.factory, plan.further_targets
                ).train()
                for game in plan.games
            ]
            self._network, *others = networks
            for other in others:
                tie_weights(other, self._network)
            self._shared: SharedWeights | None = None
            shares = plan.config.learner.share_weights and can_share(plan.games)
            shares &= plan.uses_symmetries
            if shares and isinstance(self._network, Network):
                self._shared = SharedWeights(plan.game, self._network)
                self._shared.equalise()
            if plan.init:
                self._load(plan.init.weights)
            self._average = {k: value.clone() for k, value in self._network.state_dict().items()}
            self.optimiser = Optimiser(
                self._network, plan.config.learner, plan.optimizer, plan.scheduler
            )
        kind = RecordedGradient if _can_record(plan, device) else Gradient
        parameters = list(self.optimiser.parameters.values())
        self._gradients = [kind(each, parameters, plan.config.learner, device) for each in networks]
        """One for each board, whose networks all have the first one's weights."""
        self._weights = dict(self._network.named_parameters())
        self._has_statistics = self._average.keys() != self._weights.keys()
        # A user's loss may need the whole batch, and threads would race on running statistics.
        self._threads = 1 if plan.loss or self._has_statistics else threads
        self._executor = ThreadPoolExecutor(self._threads)

    def share_by(self, symmetries: Container[int]) -> None:
        """From now on, keep only those weights equal that these symmetries map onto each other."""
        if self._shared and isinstance(self._network, Network):
            self._shared = SharedWeights(self._plan.game, self._network, symmetries)

    def close(self) -> None:
        self._executor.shutdown()

    def averaged_weights(self) -> dict[str, Array]:
        """Those that an agent needs."""
        return {k: v for k, v in self._averages().items() if not k.startswith(EXTRA_WEIGHTS)}

    def _averages(self) -> dict[str, Array]:
        return {name: value.cpu().numpy().copy() for name, value in self._average.items()}

    def step(
        self,
        batch: Batch[Array],
        steps: int,
        inherited_samples: int = 0,
        share_left: float = 1,
        board: int = 0,
    ) -> Measures:
        """Train on a batch, after `steps` earlier ones. A bad loss leaves the weights alone."""
        with self._own_settings(steps):
            self.loss_failed = self._plan.loss is not None
            gradient, measures = self._gradient(batch, self._loss, board)
            if self._shared:
                own = gradient[: len(self._shared)]  # a user's optimiser may have further weights
                own.copy_(self._shared.averaged(own))
            norm = float(torch.linalg.vector_norm(gradient))
            if not math.isfinite(measures["loss"] + norm):
                raise self._diagnose(batch, measures, board)
            self.loss_failed = False
            self._hand_out(gradient * (_MAX_GRADIENT_NORM / max(norm, _MAX_GRADIENT_NORM)))
            self.optimiser.step(steps, inherited_samples, share_left, measures["loss"])
            if self._shared:
                self._shared.average_weights()
            self._update_average(steps)
        return measures

    def _hand_out(self, gradient: Tensor) -> None:
        parameters = self.optimiser.parameters.values()
        parts = gradient.split([each.numel() for each in parameters])
        for parameter, part in zip(parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter).to(parameter)

    def _update_average(self, steps: int) -> None:
        share = 1 / min(self._plan.config.learner.average_steps, 1 + _AVERAGED_SHARE * steps)
        # A module may replace a buffer, but asking it for its state is slow.
        state = self._network.state_dict() if self._has_statistics else self._weights
        floats = {name: value for name, value in state.items() if value.is_floating_point()}
        with torch.no_grad():
            torch._foreach_lerp_(
                [self._average[name] for name in floats], [*floats.values()], share
            )
            for name in state.keys() - floats.keys():
                self._average[name].copy_(state[name])

    def warm_up(self, batch: Batch[Array]) -> None:
        """Compile the backward pass. A custom network may count its batches, so it sees none."""
        if not self._plan.factory:
            with self._own_settings(steps=0):
                self._gradient(batch, default_loss, board=0)

    def _gradient(self, batch: Batch[Array], loss: Loss, board: int) -> tuple[Tensor, Measures]:
        """Each thread takes a shard: layers this small gain little from sharing one."""
        if (count := min(self._threads, len(batch.value))) == 1:
            return self._gradients[board](loss, batch)
        shards = [batch.map(partial(_shard, count, index)) for index in range(count)]
        work = partial(self._gradients[board], loss)
        gradients, measures = zip(*self._executor.map(work, shards), strict=True)
        return torch.stack(gradients).mean(dim=0), mean_measures(list(measures))

    def _diagnose(self, batch: Batch[Array], measures: Measures, board: int) -> Exception:
        """Whether the weights or the user's loss are at fault decides whether the run is saved."""
        if self._plan.loss and self._gradient(batch, default_loss, board)[1]["loss"] < _BLOWN_UP:
            terms = [name for name in measures if name.endswith("_loss")]
            broken = [
                name.removesuffix("_loss") for name in terms if not math.isfinite(measures[name])
            ]
            what = f"term {broken[0]!r}" if broken else "gradient"
            return LossError(f"the loss's {what} turned NaN or infinite")
        return DivergenceError("the loss turned NaN or infinite")

    def check_weights(self) -> None:
        """Raise unless the weights and the network's outputs are finite."""
        game = self._plan.game
        with isolated(self._device):
            try:
                heads = self._network.eval()(send(game.observe(game.start())[0], self._device))
            finally:
                self._network.train()
            tensors = [*heads, *self.optimiser.parameters.values()]
            if not all(tensor is None or tensor.isfinite().all() for tensor in tensors):
                raise DivergenceError("the network's output is NaN or infinite")

    def state(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """A checkpoint's tensors and fields."""
        (optimiser, others), scheduler = self.optimiser.state(), self.optimiser.scheduler
        groups = {
            "weights": weights_of(self._network),
            "average": self._averages(),
            "optimiser": optimiser,
        }
        tensors = {f"{prefix}.{k}": v for prefix, group in groups.items() for k, v in group.items()}
        return tensors, {"optimiser_state": others, "scheduler": scheduler and scheduler.state()}

    def restore(self, checkpoint: Checkpoint) -> None:
        with self._own_settings(steps=None):
            self._load(checkpoint.under("weights"))
            average = checkpoint.under("average")
            for stored, name in matching_names(average, self._average).items():
                if name in self._average:  # a head may have gone with its target
                    self._average[name].copy_(torch.tensor(average[stored]))
            self.optimiser.restore(
                self._renamed(checkpoint.under("optimiser")),
                self._renamed(checkpoint.fields.get("optimiser_state", {})),
                checkpoint.fields.get("optimizer"),
            )
            if self.optimiser.scheduler:
                self.optimiser.scheduler.restore(checkpoint.fields.get("scheduler"))

    def _renamed(self, state: Mapping[str, Any]) -> dict[str, Any]:
        """An optimiser's state by "parameter.key", for the wrappers that the network has now."""
        paths = {path: path.rpartition(".") for path in state}
        names = matching_names((name for name, _, _ in paths.values()), self.optimiser.parameters)
        return {f"{names[name]}.{key}": state[path] for path, (name, _, key) in paths.items()}

    def _load(self, weights: Weights) -> None:
        """Weights that were trained apart stay so: averaging them would undo their training."""
        heads = {k: v for k, v in weights_of(self._network).items() if k.startswith(EXTRA_WEIGHTS)}
        kept = {k: v for k, v in weights.items() if k in heads or not k.startswith(EXTRA_WEIGHTS)}
        load_weights(self._network, heads | kept)
        if self._shared and not self._shared.are_equal():
            self._shared = None

    @contextmanager
    def _own_settings(self, steps: int | None) -> Iterator[None]:
        """Dropout and the like draw from the seed and the step, never from the caller's stream."""
        seed = self._plan.config.seed
        if steps is not None:
            seed = int(np.random.SeedSequence([seed, steps]).generate_state(1)[0])
        with for_training(self._device), seeded(self._device, seed):
            yield


def _can_record(plan: Plan, device: torch.device) -> bool:
    """A user's code may keep state or branch on its data, which no replay would see."""
    return device.type == "cuda" and not (plan.factory or plan.loss or plan.targets)


def _shard(count: int, index: int, array: Array) -> Array:
    return np.array_split(array, count)[index]
