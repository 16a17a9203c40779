"""Gradient steps, and the moving average of the weights that agents play with."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from hexenvs import Game
from hexenvs.kernels import Array
from hexzero.config import Config
from hexzero.data.window import Batch
from hexzero.errors import DivergenceError
from hexzero.nn.adapter import build_network
from hexzero.nn.custom import factory_for
from hexzero.nn.device import mixed_precision, send
from hexzero.nn.evaluator import TorchEvaluator
from hexzero.nn.network import Network, load_weights, weights_of
from hexzero.run.muon import Muon

MEASURES = ("loss", "policy_loss", "value_loss", "margin_loss", "ownership_loss", "policy_entropy")
_WARM_UP_STEPS = 10
_MAX_GRADIENT_NORM = 5.0
_MASKED = -1e9


def _outcome_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy for a target in [-1, 1] that tanh(predicted) estimates."""
    return F.binary_cross_entropy_with_logits(2 * predicted, (1 + target) / 2)


class Learner:
    def __init__(self, game: Game, config: Config, device: torch.device, threads: int) -> None:
        self._config, self._device, self._threads = config.learner, device, threads
        self._executor = ThreadPoolExecutor(threads)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            self.factory = factory_for(name) if (name := config.network.module) else None
            self._network = build_network(game, config.network, device, self.factory)
        self._parameters = {
            name: value for name, value in self._network.named_parameters() if value.requires_grad
        }
        self._average = {name: value.clone() for name, value in self._network.state_dict().items()}
        hidden = self._network.hidden_matrices() if isinstance(self._network, Network) else []
        others = [value for value in self._parameters.values() if value not in set(hidden)]
        rate, decay = self._config.learning_rate, self._config.weight_decay
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(others, rate, (0.9, 0.98), weight_decay=decay, foreach=True)
        ]
        if hidden:
            self._optimisers.append(Muon(hidden, rate, decay))

    def close(self) -> None:
        self._executor.shutdown()

    def averaged_weights(self) -> dict[str, Array]:
        return {name: value.cpu().numpy().copy() for name, value in self._average.items()}

    def learning_rate(self, steps: int) -> float:
        config = self._config
        samples = steps * config.batch_size / config.reuse
        warm_up = min(1, (steps + 1) / _WARM_UP_STEPS)
        return float(config.learning_rate * warm_up * (1 + samples / config.decay_samples) ** -0.5)

    def step(self, batch: Batch, steps: int) -> Array:
        """Train on a batch, after `steps` earlier ones, and return the MEASURES."""
        measures = self.set_gradients(batch)
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), _MAX_GRADIENT_NORM)
        if not (np.isfinite(measures).all() and norm.isfinite()):
            raise DivergenceError("the loss turned NaN or infinite")
        # A silent unit's momentum decays into denormal numbers, which a CPU handles very slowly.
        torch.set_flush_denormal(True)
        try:
            for optimiser in self._optimisers:
                for group in optimiser.param_groups:
                    group["lr"] = self.learning_rate(steps)
                optimiser.step()
        finally:
            torch.set_flush_denormal(False)
        # The average starts short, so that the first agents are not mostly random weights.
        share = 1 / min(self._config.average_steps, 1 + steps / 8)
        for name, value in self._network.state_dict().items():
            average = self._average[name]
            average.copy_(average.lerp(value, share) if value.is_floating_point() else value)
        return measures

    def set_gradients(self, batch: Batch) -> Array:
        """Each thread takes a shard: layers this small gain little from sharing one."""
        count = min(self._threads, len(batch.planes))
        shards = map(Batch, *(np.array_split(array, count) for array in batch))
        spread = self._executor.map if count > 1 else map
        gradients, measures = zip(*spread(self._differentiate, shards), strict=True)
        for parameter, *parts in zip(self._parameters.values(), *gradients, strict=True):
            parameter.grad = sum(parts[1:], parts[0]) / count
        return np.asarray(np.mean(measures, axis=0))

    def _differentiate(self, batch: Batch) -> tuple[tuple[Tensor, ...], Array]:
        planes, masks, policy, value, margin, ownership = (send(a, self._device) for a in batch)
        with mixed_precision(self._device):
            predicted = self._network(planes)
        log_policy = predicted.policy.float().masked_fill(~masks, _MASKED).log_softmax(dim=1)
        policy_loss = -(policy * log_policy).sum() / len(policy)
        value_loss = _outcome_loss(predicted.value.float(), value)
        margin_loss = ownership_loss = torch.zeros_like(value_loss)
        if predicted.margin is not None:
            margin_loss = F.smooth_l1_loss(predicted.margin.float(), margin, beta=0.5)
        if predicted.ownership is not None:
            ownership_loss = _outcome_loss(predicted.ownership.float(), ownership)
        loss = (
            policy_loss
            + self._config.value_weight * value_loss
            + self._config.margin_weight * margin_loss
            + self._config.ownership_weight * ownership_loss
        )
        gradients = torch.autograd.grad(
            loss, list(self._parameters.values()), materialize_grads=True
        )
        with torch.no_grad():
            entropy = -(log_policy.softmax(dim=1) * log_policy).sum() / len(policy)
            measures = [loss, policy_loss, value_loss, margin_loss, ownership_loss, entropy]
            return gradients, torch.stack(measures).cpu().numpy()

    def check_weights(self, planes: Array) -> None:
        """Raise unless the network's outputs are finite."""
        TorchEvaluator(self._network, self._device)(planes)
        self._network.train()

    def to_tensors(self) -> dict[str, Array]:
        tensors = {f"weights.{name}": value for name, value in weights_of(self._network).items()}
        tensors |= {f"average.{name}": value for name, value in self.averaged_weights().items()}
        for name, parameter in self._parameters.items():
            for optimiser in self._optimisers:
                for key, value in optimiser.state.get(parameter, {}).items():
                    tensors[f"optimiser.{name}.{key}"] = value.cpu().numpy()
        return tensors

    def restore(self, tensors: Mapping[str, Array]) -> None:
        def under(prefix: str) -> dict[str, Array]:
            return {key[len(prefix) :]: v for key, v in tensors.items() if key.startswith(prefix)}

        load_weights(self._network, under("weights."))
        for name, value in under("average.").items():
            self._average[name].copy_(torch.tensor(value))
        names = {parameter: name for name, parameter in self._parameters.items()}
        for optimiser in self._optimisers:
            saved = optimiser.state_dict()
            for index, parameter in enumerate(optimiser.param_groups[0]["params"]):
                if state := under(f"optimiser.{names[parameter]}."):
                    saved["state"][index] = {key: torch.tensor(v) for key, v in state.items()}
            optimiser.load_state_dict(saved)
