"""Inference by the module itself, which suits any network and any device."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from hexenvs.kernels import Array
from hexzero.errors import DivergenceError
from hexzero.nn.backends.cuda import CudaRunner
from hexzero.nn.backends.parity import Evaluation
from hexzero.nn.device import isolated, mixed_precision, padded_size, send

_CPU_BATCH = 256  # larger batches fall out of the cache
_GPU_BATCH = 4096  # bounds the memory that a layer takes


class TorchEvaluator:
    def __init__(self, network: nn.Module, device: torch.device, *, exact: bool = False) -> None:
        self._network, self._device, self._exact = network.eval(), device, exact
        self._cuda: CudaRunner | None = None

    def __call__(self, planes: Array) -> Evaluation:
        batch = _CPU_BATCH if self._device.type == "cpu" else _GPU_BATCH
        with isolated(self._device):
            parts = map(self._run, np.array_split(planes, -(-len(planes) // batch) or 1))
            outputs = list(map(np.concatenate, zip(*parts, strict=True)))
        if not all(np.isfinite(output).all() for output in outputs):
            raise DivergenceError("the network's output is NaN or infinite")
        return outputs[0], outputs[1], outputs[2] if len(outputs) > 2 else None

    def use_stream(self, *, record: bool) -> None:
        self._cuda = CudaRunner(self._forward, self._device, record=record)

    def _run(self, planes: Array) -> list[Array]:
        count = len(planes)
        if self._cuda:
            return [each[:count] for each in self._cuda(padded_size(count), planes=planes)]
        if self._device.type == "mps":  # which compiles the network again for each new shape
            planes = np.pad(planes, [(0, padded_size(count) - count), (0, 0), (0, 0), (0, 0)])
        return [each.cpu().numpy()[:count] for each in self._forward(send(planes, self._device))]

    def _forward(self, planes: Tensor) -> list[Tensor]:
        with nullcontext() if self._exact else mixed_precision(self._device):
            policy, value, margin, _ = self._network(planes)
        outputs = policy, value.float().tanh(), margin
        return [output.float().contiguous() for output in outputs if output is not None]
