"""A loss's gradient on one board, end to end, so that each later stage is one operation."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn

from hexenvs.kernels import FULL, Array
from hexzero.config import LearnerConfig
from hexzero.data.batch import Batch
from hexzero.data.targets import Targets
from hexzero.nn.backends.cuda import CudaRunner
from hexzero.nn.device import isolated, send, training_precision
from hexzero.run.loss import Loss, checked_terms, default_loss, log_policy
from hexzero.run.metrics import Measures


class Gradient:
    def __init__(
        self,
        network: nn.Module,
        parameters: Sequence[Tensor],
        config: LearnerConfig,
        device: torch.device,
    ) -> None:
        self._network, self._parameters = network, parameters
        self._settings, self._device = vars(config), device

    def __call__(self, loss: Loss, arrays: Batch[Array]) -> tuple[Tensor, Measures]:
        with for_training(self._device):
            flat, names, numbers = self._of(loss, arrays.map(partial(send, device=self._device)))
            return flat, dict(zip(names, numbers.tolist(), strict=True))

    def _of(self, loss: Loss, batch: Batch[Tensor]) -> tuple[Tensor, list[str], Tensor]:
        with training_precision(self._device):
            heads = self._network(batch.observation)
        outputs = heads.map(Tensor.float)
        if loss is not default_loss:
            planes = batch.observation.permute(0, 3, 1, 2).contiguous().float() / FULL
            batch = batch._replace(observation=planes)
        terms = checked_terms(loss(outputs, batch))
        weighted = (self._settings.get(f"{name}_weight", 1) * term for name, term in terms.items())
        total = sum(weighted, torch.zeros((), dtype=torch.float32))
        gradients = torch.autograd.grad(total, self._parameters, materialize_grads=True)
        with torch.no_grad():
            logs = log_policy(outputs, batch)
            measures = {"loss": total, **{f"{name}_loss": term for name, term in terms.items()}}
            measures["policy_entropy"] = -(logs.softmax(dim=1) * logs).sum() / len(logs)
            numbers = torch.stack([each.to(logs) for each in measures.values()])
            flat = torch.cat([each.to(self._device).flatten() for each in gradients])
        return flat, list(measures), numbers


class RecordedGradient(Gradient):
    """As one CUDA graph, for a network and a loss that launch the same work for every batch.

    Each of the hundreds of launches that it saves would wait for the searches to leave Python.
    """

    _runner: CudaRunner | None = None

    def __call__(self, loss: Loss, arrays: Batch[Array]) -> tuple[Tensor, Measures]:
        with for_training(self._device):
            if not self._runner:
                self._flat = torch.cat([each.detach().flatten() for each in self._parameters])
                work = partial(self._keep, loss, arrays.targets)
                self._runner = CudaRunner(work, self._device, record=True)
            torch.cuda.current_stream(self._device).synchronize()  # the last step's update
            (numbers,) = self._runner(len(arrays.value), **arrays._asdict())
            return self._flat, dict(zip(self._names, numbers.tolist(), strict=True))

    def _keep(self, loss: Loss, targets: Targets, **tensors: Tensor) -> list[Tensor]:
        flat, self._names, numbers = self._of(loss, Batch(targets, **tensors))
        self._flat.copy_(flat)
        return [numbers]


@contextmanager
def for_training(device: torch.device) -> Iterator[None]:
    """A silent unit's momentum decays into denormal numbers, which a CPU handles very slowly."""
    was_flushing = sys.float_info.min / 2 == 0  # torch has no getter
    torch.set_flush_denormal(True)
    try:
        with isolated(device), torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(was_flushing)
