"""Work on a CUDA GPU, at the least cost to the host.

It is recorded once for each size of batch as a CUDA graph. A call then costs a copy for each
input and output and one launch, whatever the depth of the network.
"""

import gc
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from hexenvs.kernels import Array
from hexzero.nn.device import send
from hexzero.nn.gpu_lock import alone_on_the_gpu, sharing_the_gpu

Work = Callable[..., list[Tensor]]
_WARM_UPS = 2


@contextmanager
def _without_collection() -> Iterator[None]:
    """The collector could destroy an old graph, which CUDA forbids while it records another."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


class _Recording:
    def __init__(
        self, work: Work, inputs: Mapping[str, Tensor], stream: torch.cuda.Stream, pool: object
    ) -> None:
        self._inputs, self._staged = inputs, {k: _pinned_like(v) for k, v in inputs.items()}
        for _ in range(_WARM_UPS):  # libraries set themselves up on first use, which no graph holds
            work(**inputs)
        self._graph = torch.cuda.CUDAGraph()
        # "thread_local" lets other threads copy weights meanwhile, on the default stream.
        with _without_collection(), torch.cuda.graph(self._graph, pool, stream, "thread_local"):  # type: ignore[arg-type]
            self._outputs = work(**inputs)
        self._results = [_pinned_like(output) for output in self._outputs]

    def __call__(self, arrays: Mapping[str, Array], stream: torch.cuda.Stream) -> list[Array]:
        for name, staged in self._staged.items():
            staged.numpy()[: len(arrays[name])] = arrays[name]
            self._inputs[name].copy_(staged, non_blocking=True)
        self._graph.replay()
        for result, output in zip(self._results, self._outputs, strict=True):
            result.copy_(output, non_blocking=True)
        stream.synchronize()
        return [result.numpy().copy() for result in self._results]


def _pinned_like(tensor: Tensor) -> Tensor:
    return torch.zeros(tensor.shape, dtype=tensor.dtype, pin_memory=tensor.is_cuda)


class CudaRunner:
    """Each has a stream, so one thread searches while another waits for the GPU.

    It records and replays on the same one, because cuBLAS keeps its scratch memory by stream.
    """

    def __init__(self, work: Work, device: torch.device, *, record: bool) -> None:
        self._work, self._device, self._record = work, device, record
        self._stream, self._lock = torch.cuda.Stream(device), threading.Lock()
        with sharing_the_gpu():
            self._stream.wait_stream(torch.cuda.current_stream(device))
        # One graph runs at a time and its results are copied out, so all can share their memory.
        self._pool = torch.cuda.graph_pool_handle()
        self._recordings: dict[int, _Recording] = {}

    def __call__(self, size: int, /, **arrays: Array) -> list[Array]:
        """A graph's batch has `size` rows, of which the arrays may fill only the first."""
        with self._lock, torch.cuda.stream(self._stream):
            recording = self._recording(size, arrays)
            with sharing_the_gpu():
                if recording:
                    return recording(arrays, self._stream)
                tensors = {name: send(each, self._device) for name, each in arrays.items()}
                return [each.cpu().numpy() for each in self._work(**tensors)]

    def _recording(self, size: int, arrays: Mapping[str, Array]) -> _Recording | None:
        if self._record and size not in self._recordings:
            try:
                with alone_on_the_gpu():
                    inputs = {
                        name: send(np.zeros((size, *each.shape[1:]), each.dtype), self._device)
                        for name, each in arrays.items()
                    }
                    recording = _Recording(self._work, inputs, self._stream, self._pool)
                self._recordings[size] = recording
            except RuntimeError as error:
                warnings.warn(f"going on without CUDA graphs: {error}", stacklevel=2)
                self._record = False
        return self._recordings.get(size)
