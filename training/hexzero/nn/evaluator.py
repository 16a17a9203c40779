"""Inference for the search: arrays in, arrays out."""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
import torch
from torch import nn

from hexenvs.compiled import Array
from hexzero.errors import DivergenceError, StopRequested
from hexzero.nn.device import mixed_precision, send
from hexzero.nn.network import Weights, load_weights

_CPU_BATCH = 128  # larger batches fall out of the cache


class Evaluator:
    """On CUDA each evaluator has its own stream, so one thread searches while another waits."""

    def __init__(
        self, network: nn.Module, device: torch.device, should_stop: Callable[[], bool] = bool
    ) -> None:
        self._should_stop = should_stop
        self.network = network.eval()
        self.device = device
        self.positions = 0
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None

    def load(self, weights: Weights) -> None:
        load_weights(self.network, weights)
        if self._stream:
            self._stream.wait_stream(torch.cuda.current_stream(self.device))

    def __call__(self, planes: Array) -> tuple[Array, Array]:
        """(N, A) logits, and (N, 2) expected results and margins, for the seats to act."""
        if self.device.type == "cpu" and len(planes) > _CPU_BATCH:
            parts = map(self, np.array_split(planes, -(-len(planes) // _CPU_BATCH)))
            logits, values = map(np.concatenate, zip(*parts, strict=True))
            return logits, values
        if self._should_stop():
            raise StopRequested
        self.positions += len(planes)
        stream = torch.cuda.stream(self._stream) if self._stream else nullcontext()
        with torch.inference_mode(), stream, mixed_precision(self.device):
            policy, value, margin, _ = self.network(send(planes, self.device))
            outputs = policy.float(), torch.stack([value.float().tanh(), margin.float()], dim=1)
            # A non-blocking copy from CUDA lands in pinned memory.
            logits, values = (out.to("cpu", non_blocking=bool(self._stream)) for out in outputs)
            if self._stream:
                self._stream.synchronize()
        if not np.isfinite(logits.numpy().sum() + values.numpy().sum()):
            raise DivergenceError("the network's output is NaN or infinite")
        return np.ascontiguousarray(logits.numpy()), values.numpy()
