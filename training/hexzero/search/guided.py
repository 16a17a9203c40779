"""Search guided by an evaluator: each round selects, steps, evaluates and backs up all trees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hexenvs import Game
from hexenvs.kernels import RESULT_BYTE, SEAT_BYTE, Array
from hexzero.config import SearchConfig
from hexzero.search import backup, gumbel, puct
from hexzero.search.tree import Decision, Forest, prepare_roots

Evaluate = Callable[[Array], tuple[Array, Array, Array | None]]
"""From observations to float32 logits (N, A), results (N,) and margins (N,) or None."""


def margin_unit(game: Game) -> float:
    """The points that count as a clear lead. It grows with the board, so weights transfer."""
    return game.board.cells / 5


def final_margins(scores: Array, seats: Array, game: Game) -> Array:
    """Each seat's lead, in margin units."""
    return np.asarray(np.where(seats, -1, 1) * (scores[:, 0] - scores[:, 1]) / margin_unit(game))


class GuidedSearch:
    def __init__(
        self,
        game: Game,
        evaluate: Evaluate,
        config: SearchConfig,
        *,
        skip_forced: bool,
        root_temperature: float = 1.0,
    ) -> None:
        """With `skip_forced`, a position with one legal action gets no simulations."""
        self._root_temperature = root_temperature
        self._game = game
        self.evaluate = evaluate
        self._config, self._skip_forced = config, skip_forced
        self._margin_weight = config.margin_weight if game.scored else 0.0
        settings = (config.value_scale, config.value_floor, skip_forced)
        self._settings = np.array([settings], gumbel.SETTINGS)
        self._forest = Forest(game)

    def __call__(
        self, roots: Array, simulations: int, root_actions: int, rng: np.random.Generator | None
    ) -> Decision:
        """Search positions that are not over. Without `rng` there is no noise."""
        forest = self._forest
        forest.plant(roots, simulations)
        self._expand(forest.positions[: len(roots)])
        forest.edges["prior"][: forest.edge_count] /= self._root_temperature
        prepare_roots(forest.nodes, forest.edges, len(roots))
        decision = Decision.blank(len(roots), self._game.num_actions)
        # Without a simulation there are no visits, so the bare network's policy comes from Gumbel.
        if self._config.algorithm == "puct" and simulations:
            self._run_puct(decision, simulations, rng)
        else:
            self._run_gumbel(decision, simulations, root_actions, rng)
        decision.margin[:] *= margin_unit(self._game) * self._game.scored
        return decision

    def _run_gumbel(
        self,
        decision: Decision,
        simulations: int,
        root_actions: int,
        rng: np.random.Generator | None,
    ) -> None:
        luck = np.ones_like(decision.policy)
        if rng:
            luck /= rng.standard_exponential(luck.shape, np.float32) + np.float32(1e-9)
        schedule = gumbel.halving_schedule(min(root_actions, max(1, simulations)), simulations)
        for widths in schedule.T.copy():
            self._simulate(gumbel.select, widths, luck, self._settings, decision.actions)
        gumbel.decide(self._forest.nodes, self._forest.edges, luck, self._settings, *decision)

    def _run_puct(
        self, decision: Decision, simulations: int, rng: np.random.Generator | None
    ) -> None:
        forest, config = self._forest, self._config
        if rng:
            draws = rng.gamma(config.dirichlet_alpha, size=decision.policy.shape)
            puct.add_noise(forest.nodes, forest.edges, draws, config.dirichlet_share)
        for _ in range(simulations):
            self._simulate(
                puct.select, config.puct_exploration, self._skip_forced, decision.actions
            )
        puct.decide(forest.nodes, forest.edges, *decision)

    def _simulate(self, select: Callable[..., int], *arguments: Any) -> None:
        """`select` writes the new leaves' actions into the last argument."""
        forest = self._forest
        if count := select(
            forest.nodes, forest.edges, forest.positions, forest.node_count, *arguments
        ):
            self._expand(forest.grow(arguments[-1][:count]))

    def _expand(self, leaves: Array) -> None:
        forest, game = self._forest, self._game
        planes, masks = game.observe(leaves)
        logits, results, margins = self.evaluate(planes)
        values = np.stack([results, np.zeros_like(results) if margins is None else margins], axis=1)
        if game.scored and len(over := leaves[:, RESULT_BYTE].nonzero()[0]):
            scores, _ = game.tally(leaves[over])
            values[over, 1] = final_margins(scores, leaves[over, SEAT_BYTE], game)
        forest.reserve_edges(len(leaves))
        forest.edge_count = backup.expand(
            forest.nodes,
            forest.edges,
            forest.positions,
            forest.node_count - len(leaves),
            forest.edge_count,
            masks,
            logits,
            values,
            self._margin_weight,
        )
