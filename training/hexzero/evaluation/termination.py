"""Letting SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that finished work is kept."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def unwinding_before_termination() -> Iterator[None]:
    """The signal still ends the process, after the block. The caller's own handlers stay."""
    received: list[int] = []

    def unwind(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [
        each for each in _SIGNALS if in_main_thread and signal.getsignal(each) == signal.SIG_DFL
    ]
    for number in taken:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
