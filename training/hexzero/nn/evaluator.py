"""Inference for the search: arrays in, arrays out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
import torch
from torch import nn

from hexenvs import Game
from hexenvs.kernels import Array
from hexzero.errors import DivergenceError, StopRequested
from hexzero.nn.device import isolated, mixed_precision, send
from hexzero.nn.network import Network, Weights, load_weights, weights_of

_CPU_BATCH = 256  # larger batches fall out of the cache


Evaluation = tuple[Array, Array, Array | None]
"""float32 logits (N, A), expected results (N,) and margins (N,), for the seats to act."""


class Evaluator(ABC):
    """Safe to call from several threads at once, and after a fork."""

    has_margin = True
    description = "float32"

    def __init__(self, should_stop: Callable[[], bool]) -> None:
        self.positions = 0
        self._should_stop = should_stop

    def __call__(self, planes: Array, masks: Array | None = None) -> Evaluation:
        """`planes` are int8 (N, H, W, C). A network without a margin head gives None for them."""
        if self._should_stop():
            raise StopRequested
        self.positions += len(planes)
        logits, values = self._evaluate(planes)
        if not np.isfinite(logits.sum() + values.sum()):
            raise DivergenceError("the network's output is NaN or infinite")
        return logits, values[:, 0].copy(), values[:, 1].copy() if self.has_margin else None

    def ownership(self, planes: Array) -> Array | None:
        """(N, cells) in [-1, 1], or None if the network has no such head."""
        return None

    @abstractmethod
    def load(self, weights: Weights) -> None: ...

    @abstractmethod
    def _evaluate(self, planes: Array) -> tuple[Array, Array]: ...


class TorchEvaluator(Evaluator):
    """On CUDA each has its own stream, so one thread searches while another waits for the GPU."""

    def __init__(
        self, network: nn.Module, device: torch.device, should_stop: Callable[[], bool] = bool
    ) -> None:
        super().__init__(should_stop)
        self._network, self._device = network.eval(), device
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._await_weights()

    def load(self, weights: Weights) -> None:
        load_weights(self._network, weights)
        self._await_weights()

    def _await_weights(self) -> None:
        if self._stream:
            self._stream.wait_stream(torch.cuda.current_stream(self._device))

    def ownership(self, planes: Array) -> Array | None:
        with isolated(self._device):
            owners = self._network(send(planes, self._device)).ownership
            return None if owners is None else np.asarray(owners.tanh().cpu())

    def _evaluate(self, planes: Array) -> tuple[Array, Array]:
        if self._device.type == "cpu" and len(planes) > _CPU_BATCH:
            parts = map(self._evaluate, np.array_split(planes, -(-len(planes) // _CPU_BATCH)))
            logits, values = map(np.concatenate, zip(*parts, strict=True))
            return logits, values
        stream = torch.cuda.stream(self._stream) if self._stream else nullcontext()
        with isolated(self._device), stream, mixed_precision(self._device):
            policy, value, margin, _ = self._network(send(planes, self._device))
            margin = torch.zeros_like(value) if margin is None else margin
            outputs = policy.float(), torch.stack([value.float().tanh(), margin.float()], dim=1)
            # A non-blocking copy from CUDA lands in pinned memory.
            copies = [output.to("cpu", non_blocking=bool(self._stream)) for output in outputs]
            if self._stream:
                self._stream.synchronize()
        return np.ascontiguousarray(copies[0].numpy()), copies[1].numpy()


def make_evaluator(
    network: nn.Module, game: Game, device: torch.device, *, exact: bool = False
) -> Evaluator:
    """The quickest back end for this network and machine, or with `exact` one in float32.

    The evaluator takes the network over, starting from its present weights.
    """
    from hexzero.nn.kernels.quantised import QuantisedEvaluator
    from hexzero.nn.kernels.tiles import HAS_BYTE_PRODUCTS

    evaluator: Evaluator
    if isinstance(network, Network) and device.type == "cpu" and HAS_BYTE_PRODUCTS and not exact:
        evaluator = QuantisedEvaluator(game, network.shape)
        evaluator.load(weights_of(network))
        return evaluator
    evaluator = TorchEvaluator(network, device)
    with isolated(device):
        predicted = network(send(game.observe(game.start())[0], device))
    evaluator.has_margin = predicted.margin is not None
    return evaluator
