"""Stands in for CUDA's streams and graphs on a CPU.

Like a real graph, this one repeats the recorded operations on the recorded memory, runs no Python
of the network's, and refuses to record a read of a tensor's value. The CPU's autocast, which has
the same cache of weights, stands in for CUDA's.
"""

from contextlib import nullcontext
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from hexzero.nn import cells as layout
from hexzero.nn import device
from hexzero.nn.backends.evaluator import Evaluator


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.calls.append((function, args, kwargs or {}, result))
        return result


class Graph(Operations):
    def __exit__(self, *error):
        super().__exit__(*error)
        if any("scalar_dense" in str(call[0]) for call in self.calls):
            raise RuntimeError("operation not permitted when stream is capturing")

    def replay(self):
        with _disable_current_modes(), torch.no_grad():
            for function, args, kwargs, result in self.calls:
                if not function.is_view:
                    fresh = function(*args, **kwargs)
                    for old, new in zip(tree_leaves(result), tree_leaves(fresh), strict=True):
                        if old is not None:  # a backward pass may leave out a gradient
                            old.copy_(new)


def install(monkeypatch):
    stream = SimpleNamespace(synchronize=lambda: None, wait_stream=lambda other: None)
    fakes = {
        "Stream": lambda device: stream,
        "current_stream": lambda device: stream,
        "stream": nullcontext,
        "graph_pool_handle": object,
        "CUDAGraph": Graph,
        "graph": lambda graph, pool, stream, capture_error_mode: graph,
    }
    for name, fake in fakes.items():
        monkeypatch.setattr(torch.cuda, name, fake)
    monkeypatch.setattr(layout, "COMPILING", False)


def install_bfloat16(monkeypatch):
    monkeypatch.setattr(device, "_has_bfloat16", lambda _: True)


def record_every_search(monkeypatch):
    """As on CUDA, an evaluator keeps its graphs when it is given new weights."""

    def choose(evaluator):
        if not hasattr(evaluator, "_evaluate"):
            evaluator._evaluate, evaluator.description = evaluator._torch, "a stand-in"
            evaluator._torch.use_stream(record=True)

    install(monkeypatch)
    monkeypatch.setattr(Evaluator, "_choose", choose)
