"""Showing finished work when a command is interrupted."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def ending_with(show: Callable[[], None], finished: Callable[[], object]) -> Iterator[None]:
    """Call `show` at the end of the block, or at Ctrl-C if anything is `finished` by then."""
    try:
        yield
    except KeyboardInterrupt:
        if finished():
            print("Stopped early. This is what had finished.", file=sys.stderr)
            show()
        raise
    show()
