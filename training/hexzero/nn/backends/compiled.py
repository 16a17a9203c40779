"""Inference by our CPU kernels, in 8 bits where those are close enough. It needs no torch."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from hexenvs.kernels import Array
from hexzero.games.protocol import Game
from hexzero.nn.backends.parity import Difference, Evaluation, sample_observations
from hexzero.nn.kernels.graph import Graph
from hexzero.nn.kernels.program import Program
from hexzero.nn.kernels.target import TARGET

_SAMPLES = 8
_GOOD_ROUNDING, _WORST_ROUNDING = 0.017, 0.1  # an agent's own games show half as much again


class GraphEvaluator:
    """Safe to call from several threads at once, and after a fork."""

    description: str
    """The back end, and why it is not a quicker one."""
    _evaluate: Callable[[Array], Evaluation]

    def __init__(self, game: Game, exact: bool) -> None:
        """With `exact` it keeps to float32."""
        self._game, self._shape, self._exact = game, game.observation_shape, exact

    def __call__(self, planes: Array, masks: Array | None = None) -> Evaluation:
        """`planes` are int8 (N, H, W, C). A network without a margin head gives None for them."""
        if planes.shape[1:] != self._shape or planes.dtype != np.int8:
            raise ValueError(
                f"planes must be int8 (N, {str(self._shape)[1:]}, not {planes.dtype} {planes.shape}"
            )
        return self._evaluate(planes if planes.flags.carray else planes.copy())

    def use(self, graph: Graph) -> Self:
        self._evaluate, self.description = self._compile(graph)
        return self

    @cached_property
    def _samples(self) -> tuple[Array, Array]:
        return sample_observations(self._game, _SAMPLES)

    def _compile(self, graph: Graph) -> tuple[Program, str]:
        floats = Program(graph, exact=True)
        if self._exact or TARGET.add_products is None:
            return floats, "float32 kernels"
        planes, masks = self._samples
        expected = floats(planes)
        # Planes that count are faint, so their weights are large and leave the others few levels.
        for fine_stem, tolerance in ((False, _GOOD_ROUNDING), (True, _WORST_ROUNDING)):
            rounded = Program(graph, exact=False, fine_stem=fine_stem)
            difference = Difference.between(rounded(planes), expected, masks)
            if max(difference.policy, difference.value) <= tolerance:
                return rounded, f"8-bit {TARGET.name}"
        return floats, "float32 kernels, since 8 bits are too coarse for these weights"
