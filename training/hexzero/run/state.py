"""All that a run has to keep, and its checkpoint."""

from dataclasses import replace
from typing import Any

import torch

from hexenvs import __version__
from hexenvs.kernels import Array
from hexzero.data.episodes import Episode, to_tensors
from hexzero.data.replay import Replay
from hexzero.data.symmetries import TrustedSymmetries
from hexzero.nn.factories import fingerprint
from hexzero.players.file import Model
from hexzero.run.checkpoint import Checkpoint
from hexzero.run.learner import Learner
from hexzero.run.metrics import Progress
from hexzero.run.periodic_matches import PeriodicMatches
from hexzero.run.plan import Plan


class RunState:
    def __init__(
        self, plan: Plan, device: torch.device, threads: int, checkpoint: Checkpoint | None
    ) -> None:
        self._plan, games = plan, plan.games
        self.progress = Progress(inherited_samples=plan.inherited_samples)
        if checkpoint:
            self.progress = Progress.model_validate(checkpoint.fields["progress"])
        self.learner = Learner(plan, device, threads)
        self._symmetries = [TrustedSymmetries(g, self.progress.refuted_symmetries) for g in games]
        for trusted in () if plan.uses_symmetries else self._symmetries:
            trusted.indices = [0]
        self.replay = self.new_replay([plan.config.replay.window // len(games)] * len(games))
        self.pending: list[Episode] = []
        """Games that have ended, and are not in the replay yet."""
        self.unfinished: list[Episode] = []
        if self.progress.refuted_symmetries:
            self._share_by_trusted_symmetries()
        if checkpoint:
            self.learner.restore(checkpoint)
            self.replay.add(checkpoint.episodes("window"))
            self.pending, self.unfinished = map(checkpoint.episodes, ("pending", "unfinished"))
        reference = (
            checkpoint and checkpoint.under("reference")
        ) or self.learner.averaged_weights()
        self.matches = PeriodicMatches(plan, device, reference, self.progress.reference_rating)
        self.learner.check_weights()

    def new_replay(self, capacities: list[int]) -> Replay:
        plan = self._plan
        return Replay(plan.games, plan.config, capacities, plan.further_targets, self._symmetries)

    def absorb_pending(self) -> None:
        self.test_symmetries(self.pending)
        self.replay.add(self.pending)
        self.pending = []

    def test_symmetries(self, episodes: list[Episode]) -> None:
        refuted = [
            trusted.test_on([each.actions for each in episodes if each.board == board])
            for board, trusted in enumerate(self._symmetries)
        ]
        if any(refuted):
            self.replay.follow_symmetries()
            self._share_by_trusted_symmetries()

    def _share_by_trusted_symmetries(self) -> None:
        self.learner.share_by(set.intersection(*({*each.indices} for each in self._symmetries)))

    def model(self) -> Model:
        plan, progress, weights = self._plan, self.progress, self.learner.averaged_weights()
        config = plan.config
        training = progress.model_dump(include={"iteration", "games", "samples", "cpu_seconds"})
        trained = progress.steps * config.learner.batch_size / config.learner.reuse
        training["schedule_samples"] = progress.inherited_samples + round(trained)
        own = plan.factory and fingerprint(plan.game, config.network, plan.factory, weights)
        model = Model(plan.game, config.network, config.search, weights, training, own)
        boards = tuple(each.chosen_options for each in plan.other_boards)
        return replace(model, label=config.label, other_boards=boards)

    def checkpoint(self, model: Model) -> tuple[dict[str, Array], dict[str, Any]]:
        """Its tensors and fields. No target is computed here, so a fault in one loses nothing."""
        plan, progress, learner = self._plan, self.progress, self.learner
        progress.reference_rating = self.matches.reference_rating
        tensors, fields = learner.state()
        tensors |= {f"reference.{name}": each for name, each in self.matches.reference.items()}
        games = {
            "window": self.replay.episodes(),
            "pending": self.pending,
            "unfinished": self.unfinished,
        }
        for group, episodes in games.items():
            tensors |= to_tensors(episodes, group)
        return tensors, fields | {
            "release": __version__,
            "game_digests": [game.digest for game in plan.games],
            "config": plan.config.to_settings(),
            "progress": progress.model_dump(),
            "fingerprint": model.fingerprint,
            "loss": bool(plan.loss and progress.steps and not learner.loss_failed),
            "optimizer": learner.optimiser.kind if progress.steps else None,
            "own_parts": plan.own_parts,
        }
