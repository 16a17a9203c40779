"""Choosing a device, and moving work to it."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from hexenvs.kernels import Array
from hexzero.errors import HexzeroError

CPU = torch.device("cpu")


def choose_device(name: str) -> torch.device:
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present))
    if name not in available:
        raise HexzeroError(f"the device must be auto, cpu, cuda or mps, not {name!r}")
    if not available[name]:
        raise HexzeroError(
            f"no {name.upper()} GPU is available to PyTorch {torch.__version__}; use device cpu"
        )
    return torch.device(name)


def send(array: Array, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 has float32's range, so it needs no loss scaling. Older GPUs keep float32."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()
