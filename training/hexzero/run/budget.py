"""When an invocation stops: at the end of its budget, or on a signal."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hexzero.config import BudgetConfig
from hexzero.run.metrics import Progress

DEFAULT_MINUTES = 5.0


class Budget:
    def __init__(self, limits: BudgetConfig) -> None:
        self.signal: int | None = None
        self._limits = BudgetConfig(minutes=DEFAULT_MINUTES) if limits == BudgetConfig() else limits
        self._progress: Progress | None = None

    def start(self, progress: Progress) -> None:
        self._started, self._before = time.monotonic(), progress.model_copy()
        self._progress = progress

    def share_spent(self) -> float:
        if self._progress is None:
            return 0.0
        spent_and_limit = (
            ((time.monotonic() - self._started) / 60, self._limits.minutes),
            (self._progress.iteration - self._before.iteration, self._limits.iterations),
            (
                (self._progress.cpu_seconds - self._before.cpu_seconds) / 60,
                self._limits.cpu_minutes,
            ),
        )
        return min(1.0, max(spent / limit for spent, limit in spent_and_limit if limit))

    def is_over(self) -> bool:
        return self.signal is not None or self.share_spent() == 1

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Make Ctrl-C and SIGTERM end the budget, so that the run saves at a clean point."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def note(number: int, _frame: object) -> None:
            self.signal = number

        previous = {
            number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler or signal.SIG_DFL)
