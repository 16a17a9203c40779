"""The training loop.

An iteration gathers new samples, trains on the window in proportion, and publishes the weights.
The loop advances one move or one gradient step at a time, and can be saved between any two.
"""

import time
from collections.abc import Callable
from contextlib import closing, suppress

import numpy as np
import torch

from hexenvs import Game
from hexenvs.kernels import Array
from hexenvs.records import GameRecord
from hexzero.agents.file import Model
from hexzero.agents.players import load_agent
from hexzero.agents.trained import TrainedAgent
from hexzero.config import Config, merge, resolve
from hexzero.data.episodes import Episodes
from hexzero.data.window import ReplayWindow
from hexzero.errors import HexzeroError, StopRequested
from hexzero.evaluation.match import run_match
from hexzero.run.budget import Budget
from hexzero.run.folder import Checkpoint, RunFolder
from hexzero.run.learner import MEASURES, Learner
from hexzero.run.metrics import Progress, TensorBoard, describe_games
from hexzero.selfplay.actor import Actor, Report
from hexzero.selfplay.placement import Placement
from hexzero.selfplay.pool import Pool

Listener = Callable[[dict[str, float]], None]
_LEARNER_STREAM = 1 << 20  # beyond any worker's
_BACKLOG_ITERATIONS = 4


class Trainer:
    def __init__(
        self,
        game: Game,
        config: Config,
        folder: RunFolder,
        device: torch.device,
        placement: Placement,
        budget: Budget,
        checkpoint: Checkpoint | None,
    ) -> None:
        self.game, self.config, self.folder, self.budget = game, config, folder, budget
        self.device, self.placement = device, placement
        self.progress = Progress()
        self._learner = Learner(game, config, device, placement.learner_threads)
        self._window = ReplayWindow(game, config.replay.window)
        self._unfinished = Episodes.of([])
        self._measures: list[Array] = []
        self._learning_seconds = 0.0
        if checkpoint:
            self.progress = Progress.model_validate(checkpoint.fields["progress"])
            self._learner.restore(checkpoint.tensors)
            self._window.add(Episodes.from_tensors(checkpoint.tensors, "window"))
            self._unfinished = Episodes.from_tensors(checkpoint.tensors, "unfinished")
            folder.rewind(checkpoint, self.progress.iteration, self.progress.recorded_bytes)
            self.model().save(folder.agent)
        else:
            self._learner.check_weights(game.observe(game.start())[0])
            self._write_checkpoint()
        folder.save_config(config)
        self._tensorboard = TensorBoard(folder.tensorboard, self.progress.iteration)

    def model(self) -> Model:
        training = self.progress.model_dump(
            include={"iteration", "games", "samples", "cpu_seconds"}
        )
        weights = self._learner.averaged_weights()
        return Model(self.game, self.config.network, self.config.search, weights, training)

    def run(self, listener: Listener) -> None:
        progress, budget = self.progress, self.budget
        pool = Pool(
            self.game,
            self.config,
            self.device,
            self.placement,
            self._learner.averaged_weights(),
            progress.positions,
            budget.is_over,
        )
        with closing(pool), closing(self._learner):
            for actor in pool.inline[:1]:
                actor.resume(self._unfinished, progress.rounds)
            self._compile()
            budget.start(progress)
            self._clocks = time.monotonic(), time.process_time()
            self._reported, saved_at = progress.model_copy(), progress.seconds
            while not budget.is_over():
                for report in pool.collect(idle=not progress.steps_due):
                    self._receive(report)
                if progress.steps_due:
                    self._learn()
                    if not progress.steps_due:
                        pool.publish(self._learner.averaged_weights())
                        listener(self._finish_iteration())
                else:
                    self._start_iteration_if_ready()
                pool.pause(self._backlog() > self._backlog_limit())
                self._read_clocks()
                if progress.seconds - saved_at >= self.config.checkpoint.seconds:
                    saved_at = progress.seconds
                    self._save(pool)
            self._save(pool)

    def _compile(self) -> None:
        """Run each kernel once, so that a first run's compilation is not taken from its time."""
        brief = {"search": {"simulations": 2}, "selfplay": {"games": 1}}
        config = resolve(merge(self.config.to_settings(), brief))
        actor = Actor(
            self.game, config, self.device, (), self._learner.factory, self.budget.is_over
        )
        actor.load(self._learner.averaged_weights())
        with suppress(StopRequested):
            actor.play()
        # A custom network may count its batches, so it must not see one that a resume adds.
        if not (self.budget.is_over() or self.config.network.module):
            self._learner.set_gradients(ReplayWindow.example(self.game))

    def _receive(self, report: Report) -> None:
        self._window.add(report.episodes)
        if self.config.selfplay.record and len(report.episodes.lengths):
            players = [f"self-play at iteration {self.progress.iteration}"] * 2
            games = (episode.actions.tolist() for episode in report.episodes.games())
            records = (GameRecord.of(self.game, actions, players) for actions in games)
            self.progress.recorded_bytes = self.folder.append_games(records)
        self.progress.games += len(report.episodes.lengths)
        self.progress.samples += len(report.episodes.steps)
        self.progress.positions += report.positions
        self.progress.cpu_seconds += report.cpu_seconds

    def _backlog(self) -> int:
        return self.progress.samples - self.progress.claimed_samples

    def _backlog_limit(self) -> float:
        # A worker's games tend to end together, so allow for one such wave from each.
        wave = self.config.selfplay.games * self.progress.samples / max(1, self.progress.games)
        iterations = _BACKLOG_ITERATIONS * self.config.learner.iteration_samples
        return iterations + self.placement.workers * wave

    def _start_iteration_if_ready(self) -> None:
        learner = self.config.learner
        if self._backlog() >= learner.iteration_samples:
            claimed = min(self._backlog(), _BACKLOG_ITERATIONS * learner.iteration_samples)
            self.progress.steps_due = max(1, round(claimed * learner.reuse / learner.batch_size))
            self.progress.claimed_samples += claimed

    def _recent_samples(self) -> int:
        newest = _BACKLOG_ITERATIONS * self.config.learner.iteration_samples
        share = int(self.config.replay.recent_share * self.progress.samples)
        return min(len(self._window), newest + share)

    def _learn(self) -> None:
        if not len(self._window):
            raise HexzeroError("replay.window is too small to hold one whole game; raise it")
        progress, started = self.progress, time.monotonic()
        rng = np.random.default_rng([self.config.seed, _LEARNER_STREAM, progress.steps])
        batch = self._window.draw(self.config.learner.batch_size, self._recent_samples(), rng)
        self._measures.append(self._learner.step(batch, progress.steps))
        progress.steps += 1
        progress.steps_due -= 1
        self._learning_seconds += time.monotonic() - started

    def _finish_iteration(self) -> dict[str, float]:
        progress, before = self.progress, self._reported
        score = self._periodic_score()
        progress.iteration += 1
        self._read_clocks()
        seconds = progress.seconds - before.seconds
        trained = len(self._measures) * self.config.learner.batch_size
        totals = ("iteration", "games", "samples", "positions", "steps", "seconds", "cpu_seconds")
        new_games = self._window.episodes(progress.games - progress.reported_games)
        metrics = {
            **progress.model_dump(include=set(totals)),
            **dict(zip(MEASURES, np.mean(self._measures, axis=0).tolist(), strict=True)),
            **describe_games(self.game, new_games),
            "positions_per_second": (progress.positions - before.positions) / seconds,
            "samples_per_second": (progress.samples - before.samples) / seconds,
            "learner_samples_per_second": trained / self._learning_seconds,
            "learning_rate": self._learner.learning_rate(progress.steps),
            "window": self._recent_samples(),
            **score,
        }
        progress.reported_games = progress.games
        self._reported, self._measures, self._learning_seconds = progress.model_copy(), [], 0.0
        self.folder.append_metrics(metrics)
        self.folder.keep_agent(self.model(), progress.iteration, self.config.checkpoint.agents)
        self._tensorboard.write(metrics)
        return metrics

    def _periodic_score(self) -> dict[str, float]:
        progress, match = self.progress, self.config.evaluation
        if match.games and progress.samples - progress.evaluated_samples >= match.every_samples:
            stop, seed = self.budget.is_over, progress.iteration
            agent = TrainedAgent("", self.model(), self.device, self._learner.factory, None)
            agent.simulations = match.simulations
            opponent = load_agent(match.opponent, game=self.game, seed=seed)
            with suppress(StopRequested):
                score = run_match(self.game, agent, opponent, match.games, seed, stop).score
                progress.evaluated_samples = progress.samples
                return {"score": score}
        return {}

    def _read_clocks(self) -> None:
        wall, cpu = self._clocks
        self._clocks = time.monotonic(), time.process_time()
        self.progress.seconds += self._clocks[0] - wall
        self.progress.cpu_seconds += self._clocks[1] - cpu

    def _save(self, pool: Pool) -> None:
        for actor in pool.inline[:1]:
            self._unfinished, self.progress.rounds = actor.unfinished(), actor.rounds
        # Weights that have just blown up raise here, and so never replace good ones.
        self._learner.check_weights(self.game.observe(self.game.start())[0])
        self._write_checkpoint()

    def _write_checkpoint(self) -> None:
        tensors = {
            **self._learner.to_tensors(),
            **self._window.episodes().to_tensors("window"),
            **self._unfinished.to_tensors("unfinished"),
        }
        fields = {"config": self.config.to_settings(), "progress": self.progress.model_dump()}
        self.folder.save_checkpoint(tensors, fields)
        self.model().save(self.folder.agent)
