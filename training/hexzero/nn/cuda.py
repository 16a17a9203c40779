"""Inference on a CUDA GPU, at the least cost to the host.

A forward pass is recorded once for each size of batch as a CUDA graph. A call then costs one
copy each way and one launch, whatever the depth of the network.
"""

import threading
import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from hexenvs.kernels import Array
from hexzero.nn.device import send

Forward = Callable[[Tensor], list[Tensor]]
_SMALLEST = 16
_WARM_UPS = 2
_RECORDING = threading.Lock()  # CUDA graphs are recorded one at a time in a process


def padded_size(count: int) -> int:
    """Four sizes to each doubling, so few graphs are recorded and at most a fifth is padding."""
    step = max(_SMALLEST, 1 << max(0, count.bit_length() - 3))
    return max(step, count + -count % step)


class _Recording:
    def __init__(
        self, forward: Forward, planes: Tensor, stream: torch.cuda.Stream, pool: object
    ) -> None:
        self._inputs, self._staged = planes, _pinned_like(planes)
        for _ in range(_WARM_UPS):  # libraries set themselves up on first use, which no graph holds
            forward(planes)
        self._graph = torch.cuda.CUDAGraph()
        # "thread_local" lets the learner and the other searches go on meanwhile.
        with _RECORDING, torch.cuda.graph(self._graph, pool, stream, "thread_local"):  # type: ignore[arg-type]
            self._outputs = forward(planes)
        self._results = [_pinned_like(output) for output in self._outputs]

    def __call__(self, planes: Array, stream: torch.cuda.Stream) -> list[Array]:
        self._staged.numpy()[: len(planes)] = planes
        self._inputs.copy_(self._staged, non_blocking=True)
        self._graph.replay()
        for result, output in zip(self._results, self._outputs, strict=True):
            result.copy_(output, non_blocking=True)
        stream.synchronize()
        return [result.numpy()[: len(planes)].copy() for result in self._results]


def _pinned_like(tensor: Tensor) -> Tensor:
    return torch.zeros(tensor.shape, dtype=tensor.dtype, pin_memory=tensor.is_cuda)


class CudaRunner:
    """Each has its own stream, so one thread searches while another waits for the GPU."""

    def __init__(self, forward: Forward, device: torch.device, *, record: bool) -> None:
        self._forward, self._device, self._record = forward, device, record
        self._stream, self._lock = torch.cuda.Stream(device), threading.Lock()
        self._stream.wait_stream(torch.cuda.current_stream(device))
        # One graph runs at a time and its results are copied out, so all can share their memory.
        self._pool = torch.cuda.graph_pool_handle()
        self._recordings: dict[int, _Recording] = {}

    def __call__(self, planes: Array) -> list[Array]:
        with self._lock, torch.cuda.stream(self._stream):
            if recording := self._recording(planes):
                return recording(planes, self._stream)
            return [output.cpu().numpy() for output in self._forward(send(planes, self._device))]

    def _recording(self, planes: Array) -> _Recording | None:
        size = padded_size(len(planes))
        if self._record and size not in self._recordings:
            inputs = torch.zeros(size, *planes.shape[1:], dtype=torch.int8, device=self._device)
            try:
                self._recordings[size] = _Recording(self._forward, inputs, self._stream, self._pool)
            except RuntimeError as error:
                warnings.warn(f"going on without CUDA graphs: {error}", stacklevel=2)
                self._record = False
        return self._recordings.get(size)
