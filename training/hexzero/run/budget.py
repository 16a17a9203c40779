"""When an invocation stops: at the end of its budget, or on a signal."""

import time

from hexzero.config import BudgetConfig
from hexzero.run.metrics import Progress
from hexzero.run.signals import Signals

DEFAULT_MINUTES = 5.0


class Budget:
    def __init__(self, limits: BudgetConfig) -> None:
        self.signals = Signals()
        self.share_of_whole = 1.0
        """Less, if this invocation only finishes the budget of an earlier one."""
        self._limits = BudgetConfig(minutes=DEFAULT_MINUTES) if limits == BudgetConfig() else limits
        self._progress = self._before = Progress()
        self._started: float | None = None

    def start(self, progress: Progress) -> None:
        self._progress, self._before = progress, progress.model_copy()
        self._started = time.monotonic()

    def share_spent(self) -> float:
        return min(1.0, max(self._share_of_time(), self._share_of_counts()))

    def share_left(self) -> float:
        """For cooling. Iterations do not count, so that 2 and then 2 more give what 4 give."""
        samples = _share((self._progress.samples - self._before.samples, self._limits.samples))
        return self.share_of_whole * max(0.0, 1 - max(samples, self._share_of_time()))

    def must_stop(self) -> bool:
        """At once, wherever the loop is."""
        return self.signals.caught is not None or self._share_of_time() >= 1

    def allows_iteration(self) -> bool:
        """Counts end a run only between iterations, so that all its samples are trained on."""
        return self._limits.iterations != 0 and self._share_of_counts() < 1

    def _share_of_time(self) -> float:
        if self._started is None:
            return 0.0
        return _share(
            ((time.monotonic() - self._started) / 60, self._limits.minutes),
            (
                (self._progress.cpu_seconds - self._before.cpu_seconds) / 60,
                self._limits.cpu_minutes,
            ),
        )

    def _share_of_counts(self) -> float:
        return _share(
            (self._progress.iteration - self._before.iteration, self._limits.iterations),
            (self._progress.samples - self._before.samples, self._limits.samples),
        )


def _share(*spent_and_limits: tuple[float, float | None]) -> float:
    return max((spent / limit for spent, limit in spent_and_limits if limit), default=0.0)
