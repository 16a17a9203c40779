"""Moving work to a device, whatever the caller has set in torch."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from torch import Tensor

from hexenvs.kernels import Array

CPU = torch.device("cpu")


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


@contextmanager
def isolated(device: torch.device = CPU) -> Iterator[None]:
    """Work on one thread, without gradients or the caller's autocast, and restore their settings.

    OpenMP's threads do not survive a fork, so a child that asked for them would wait for ever.
    """
    threads = torch.get_num_threads()
    if threads > 1:
        torch.set_num_threads(1)
    try:
        # A default device costs time in every operation, so set one only to undo the caller's.
        default = nullcontext() if torch.get_default_device() == CPU else CPU
        no_autocast = torch.autocast(device.type, enabled=False)
        with torch.inference_mode(False), torch.no_grad(), no_autocast, default:
            yield
    finally:
        if threads > 1:
            torch.set_num_threads(threads)
