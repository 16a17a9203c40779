"""What the pool needs of an actor, wherever it runs."""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from hexzero.nn.network import Weights
    from hexzero.selfplay.actor import Report


class WorkerDiedError(Exception):
    """The worker is gone, and a new one may take its place."""


class Worker(Protocol):
    def play(self, weights: "Weights | None") -> "Report":
        """Play for a moment, with new weights if there are any."""

    def close(self) -> None:
        """End the worker. Another thread may be waiting in `play`."""
