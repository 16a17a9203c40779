"""Choosing a device. PyTorch also offers GPUs that it cannot run on, or that compute wrongly."""

import logging
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

import hexenvs
from hexenvs.kernels import Array
from hexzero.config import NetworkConfig
from hexzero.errors import HexzeroError
from hexzero.nn.adapter import build_network
from hexzero.nn.device import CPU, isolated, mixed_precision, send
from hexzero.nn.evaluator import make_evaluator
from hexzero.nn.exported import PolicyAndValue
from hexzero.nn.network import Weights, load_weights, weights_of

_log = logging.getLogger(__name__)
_GPUS = ("cuda", "mps")
_SHAPE = NetworkConfig(blocks=1, channels=16)
_POSITIONS = 12
_FLOAT_TOLERANCE = 0.03  # room for TF32
_ROUNDED_TOLERANCE = 0.1  # and for bfloat16


def choose_device(name: str) -> torch.device:
    """A GPU that is asked for by name is refused only if it cannot run at all."""
    if name == "auto":
        kind, reason = describe_device()
        if kind == "cpu" and any(map(_is_offered, _GPUS)):
            _log.warning("using the CPU, since %s", reason)
        return torch.device(kind)
    if name == "cpu":
        return CPU
    if name not in _GPUS:
        raise HexzeroError(f"the device must be auto, cpu, cuda or mps, not {name!r}")
    if not _is_offered(name):
        raise HexzeroError(
            f"no {name.upper()} GPU is available to PyTorch {torch.__version__}; use device cpu"
        )
    try:
        if fault := disagreement(torch.device(name)):
            _log.warning("%s; device cpu is safer", fault)
    except HexzeroError as error:
        raise HexzeroError(f"{error}; use device cpu") from None
    return torch.device(name)


def describe_device() -> tuple[str, str]:
    """The kind of device that "auto" takes, and why."""
    faults = []
    for kind in filter(_is_offered, _GPUS):
        try:
            if not (fault := disagreement(torch.device(kind))):
                return kind, "it runs the network and agrees with the CPU, gradients included"
        except HexzeroError as error:
            fault = str(error)
        faults.append(fault)
    return "cpu", "; ".join(faults) or f"PyTorch {torch.__version__} finds no CUDA or MPS GPU"


def _is_offered(kind: str) -> bool:
    return torch.cuda.is_available() if kind == "cuda" else torch.backends.mps.is_available()


def disagreement(device: torch.device) -> str | None:
    """How a small network's results there differ from the CPU's. Raises if it has none."""
    gpu = f"the {device.type.upper()} GPU"
    try:
        errors = list(_errors(device))
    except Exception as error:  # drivers and back ends raise errors of every type
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise HexzeroError(f"{gpu} cannot run the network ({reason})") from None
    for what, size, tolerance in errors:
        if not size <= tolerance:
            return f"{gpu} disagrees with the CPU on {what}, by {size:.0%}"
    return None


def _errors(device: torch.device) -> Iterator[tuple[str, float, float]]:
    """Along the paths that the learner and the search take."""
    game, rng = hexenvs.make_game("hex", size=4), np.random.default_rng(0)
    planes = rng.integers(128, size=(_POSITIONS, *game.observation_shape), dtype=np.int8)
    reference, network = (build_network(game, _SHAPE, each) for each in (CPU, device))
    weights: Weights = {
        name: rng.normal(0, 0.15, value.shape) for name, value in weights_of(reference).items()
    }
    load_weights(reference, weights)
    load_weights(network, weights)
    with isolated():
        logits, values = (output.numpy() for output in PolicyAndValue(reference)(send(planes, CPU)))
    expected = _outputs_and_gradients(reference, send(planes, CPU))
    for name, found in _outputs_and_gradients(network, send(planes, device)).items():
        yield name, _relative_error(found, expected[name]), _FLOAT_TOLERANCE
    rounded = _outputs_and_gradients(network, send(planes, device), mixed=True)
    # Rounding flips some ReLUs and maxima, so single gradients may differ by much more.
    found, exact = (np.concatenate(list(each.values())) for each in (rounded, expected))
    yield "training in mixed precision", _relative_error(found, exact), 3 * _ROUNDED_TOLERANCE
    answers = np.column_stack(make_evaluator(network, game, device)(planes)[:2])
    error = _relative_error(answers, np.column_stack([logits, values]))
    yield "the search's evaluations", error, _ROUNDED_TOLERANCE


def _outputs_and_gradients(
    network: nn.Module, planes: Tensor, mixed: bool = False
) -> dict[str, Array]:
    with isolated(planes.device), torch.enable_grad():
        with mixed_precision(planes.device if mixed else CPU):
            outputs = network(planes)
        parameters = dict(network.named_parameters())
        loss = torch.stack([output.float().square().mean() for output in outputs]).sum()
        gradients = torch.autograd.grad(loss, list(parameters.values()))
    names = [f"the {name}" for name in outputs._fields]
    names += [f"the gradient of {name}" for name in parameters]
    arrays = (each.detach().float().cpu().numpy().ravel() for each in (*outputs, *gradients))
    return dict(zip(names, arrays, strict=True))


def _relative_error(found: Array, expected: Array) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))
