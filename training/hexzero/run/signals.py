"""Signals that would end the process, held back until the run has been saved."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ALWAYS = (signal.SIGINT, signal.SIGTERM)
_IF_FATAL = ("SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGALRM", "SIGBREAK")
_ECHO_SECONDS = 0.05  # a launcher such as `uv run` may pass on a Ctrl-C that we also got ourselves


class Signals:
    def __init__(self) -> None:
        self.caught: int | None = None
        self.insisted = False
        """Whether a second Ctrl-C came, after which nothing waits for a save."""
        self._interrupted_at: float | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        """Beyond Ctrl-C and SIGTERM, takes none that the caller handles or, as nohup, ignores."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        others = (getattr(signal, name) for name in _IF_FATAL if hasattr(signal, name))
        fatal = [number for number in others if signal.getsignal(number) == signal.SIG_DFL]
        previous = {number: signal.signal(number, self._note) for number in (*_ALWAYS, *fatal)}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def _note(self, number: int, _frame: object) -> None:
        self.caught = self.caught or number
        if number == signal.SIGINT:
            self._interrupted_at = self._interrupted_at or time.monotonic()
            if time.monotonic() - self._interrupted_at > _ECHO_SECONDS:
                self.insisted = True
                raise KeyboardInterrupt
