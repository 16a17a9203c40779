"""A researcher's own PyTorch module in place of the built-in network.

A file names such a module but never loads code: its class must have been imported, or given as
`network=`, in this process.
"""

import copy
import sys
from collections.abc import Callable
from functools import partial, reduce

import torch
from torch import Tensor, nn

from hexenvs import Game
from hexenvs.kernels import FULL
from hexzero.config import NetworkConfig
from hexzero.errors import HexzeroError
from hexzero.nn.network import Network, Prediction

Factory = Callable[[Game], nn.Module]
_FACTORIES: dict[str, Factory] = {}


def _copy_of(module: nn.Module, game: Game) -> nn.Module:
    return copy.deepcopy(module)


def remember(network: Factory | nn.Module, name: str | None = None) -> str:
    """Make a module, its class or a function that makes one known, and return its name."""
    if not callable(network):
        raise TypeError(
            f"a network is a torch.nn.Module, or makes one from a game; not {network!r}"
        )
    named = network if hasattr(network, "__qualname__") else type(network)
    name = name or f"{named.__module__}:{named.__qualname__}"
    _FACTORIES[name] = partial(_copy_of, network) if isinstance(network, nn.Module) else network
    return name


def factory_of(shape: NetworkConfig) -> Factory | None:
    """None stands for the built-in network."""
    if shape.module is None or shape.module in _FACTORIES:
        return _FACTORIES.get(shape.module or "")
    module, _, path = shape.module.partition(":")
    found: object = reduce(
        lambda owner, name: getattr(owner, name, None), path.split("."), sys.modules.get(module)
    )
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise HexzeroError(
            f"the network class {shape.module} is not loaded; import its module first "
            f"(hexzero --import {module} ...), or pass it as network="
        )
    return found


class _Adapter(nn.Module):
    """Gives the module float32 planes with channels first, and fills in heads that it lacks."""

    def __init__(self, module: nn.Module, game: Game) -> None:
        super().__init__()
        self.module = module
        self._shapes = ((game.num_actions,), (), (), (game.board.cells,))

    def forward(self, planes: Tensor) -> Prediction:
        count, outputs = len(planes), self.module(planes.permute(0, 3, 1, 2).contiguous() / FULL)
        if not (isinstance(outputs, tuple | list) and 2 <= len(outputs) <= len(self._shapes)):
            raise HexzeroError(
                "a network returns (policy, value), then margin and ownership if any"
            )
        heads = [torch.zeros(count, *shape, device=planes.device) for shape in self._shapes]
        for index, output in enumerate(outputs):
            heads[index] = output.squeeze(1) if output.shape == (count, 1) else output
            if heads[index].shape != (expected := (count, *self._shapes[index])):
                name = Prediction._fields[index]
                raise HexzeroError(
                    f"the network's {name} has shape {tuple(output.shape)}, not {expected}"
                )
        return Prediction(*heads)


def build_network(game: Game, shape: NetworkConfig, device: torch.device) -> nn.Module:
    factory = factory_of(shape)
    return _Adapter(factory(game), game).to(device) if factory else Network(game, shape, device)
