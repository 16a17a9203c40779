"""A worker in a child process, which talks over its standard input and output.

`multiprocessing` would import the user's script again in the child, and leave the child running
after a SIGKILL. This child ends as soon as its input closes.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

import cloudpickle

from hexzero.errors import HexzeroError
from hexzero.selfplay.worker import WorkerDiedError

if TYPE_CHECKING:
    from hexzero.nn.network import Weights
    from hexzero.selfplay.actor import Report

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_BROKEN_PIPE = (EOFError, OSError, pickle.UnpicklingError)


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


class ProcessWorker:
    def __init__(self, *actor_arguments: object) -> None:
        # Pickled by value, so that a game defined in a script or notebook reaches the child.
        self._greeting: bytes | None = cloudpickle.dumps(actor_arguments)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the trainer, which saves and then ends this
        )

    def play(self, weights: "Weights | None") -> "Report":
        assert self._process.stdin and self._process.stdout
        try:
            if self._greeting:
                _send(self._greeting, self._process.stdin)
                self._greeting = None
            _send(weights, self._process.stdin)
            answer: Report | HexzeroError = pickle.load(self._process.stdout)
        except (*_BROKEN_PIPE, ValueError):  # a ValueError if `close` got to the pipe first
            raise WorkerDiedError(f"exit status {self._process.wait()}") from None
        if isinstance(answer, HexzeroError):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass  # leaving the block closes the pipes and reaps the child


def _serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not reach the pipe
    requests: queue.Queue[Any] = queue.Queue()
    source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")

    def listen() -> None:
        with suppress(*_BROKEN_PIPE):
            while True:
                requests.put(pickle.load(source))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    from hexzero.selfplay.actor import RemoteActor  # slow, so only once we are listening

    actor = RemoteActor(*pickle.loads(requests.get()))
    with suppress(BrokenPipeError):
        while True:
            try:
                _send(actor.play(requests.get()), answers)
            except HexzeroError as error:
                _send(error, answers)
    os._exit(0)


if __name__ == "__main__":
    _serve()
