"""A run's folder: who may write to it, what it keeps and what it drops."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from hexenvs import Game
from hexenvs.kernels import Array
from hexenvs.records import GameRecord
from hexzero.agents.file import AGENT_FILE, Model
from hexzero.config import Config
from hexzero.errors import DamagedFileError, HexzeroError
from hexzero.file_format import FileFormat
from hexzero.storage import PARTIAL_SUFFIX, append_whole, write_atomically, writing

_log = logging.getLogger(__name__)
CHECKPOINT_FORMAT = FileFormat("checkpoint", version=2)


class Checkpoint(NamedTuple):
    path: Path
    tensors: dict[str, Array]
    fields: dict[str, Any]

    @property
    def run(self) -> Path:
        return self.path.parents[1]

    def under(self, group: str) -> dict[str, Array]:
        prefix = f"{group}."
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}

    def model(self, game: Game, config: Config) -> Model:
        weights, fields = self.under("average"), self.fields
        known = fields.get("fingerprint")
        return Model(game, config.network, config.search, weights, fields["progress"], known)


def _numbered(folder: Path) -> dict[int, Path]:
    paths = (path for path in folder.glob("*.safetensors") if path.stem.isdecimal())
    return dict(sorted((int(path.stem), path) for path in paths))


def _name(number: int) -> str:
    return f"{number:06}.safetensors"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.agent = path / AGENT_FILE
        self.config = path / "config.toml"
        self.metrics = path / "metrics.jsonl"
        self.games = path / "games.jsonl"
        self.ladder = path / "ladder.json"
        self.tensorboard = path / "tensorboard"
        self._agents = path / "agents"
        self._checkpoints = path / "checkpoints"

    def holds_run(self) -> bool:
        """Whether starting here would overwrite anything."""
        files = (self.agent, self.config, self.metrics, self.games)
        return any(map(Path.exists, files)) or bool(self.agents() or _numbered(self._checkpoints))

    def agents(self) -> dict[int, Path]:
        """The older agents, by iteration."""
        return _numbered(self._agents)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system drops the lock however this process ends."""
        lock = filelock.FileLock(self.path / ".lock", timeout=0)
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise HexzeroError(f"another trainer is already running in {self.path}") from None
        try:
            yield
        finally:
            lock.release()

    def newest_checkpoint(self) -> Checkpoint:
        problems: list[DamagedFileError] = []
        for path in reversed(_numbered(self._checkpoints).values()):
            try:
                checkpoint = Checkpoint(path, *CHECKPOINT_FORMAT.read(path))
            except DamagedFileError as problem:
                problems.append(problem)
                continue
            for damage in problems:
                _log.warning("%s; falling back to the checkpoint before, %s", damage, path.name)
            return checkpoint
        reasons = "; ".join(map(str, problems)) or "it has no checkpoint"
        raise HexzeroError(f"cannot resume or read {self.path}: {reasons}")

    def rewind(self, checkpoint: Checkpoint) -> None:
        """Drop what was written after a checkpoint, since the run is about to redo it."""
        progress = checkpoint.fields["progress"]
        iteration, recorded_bytes = progress["iteration"], progress["recorded_bytes"]
        with writing(self.path):
            for number, path in _numbered(self._checkpoints).items():
                if number > int(checkpoint.path.stem):
                    path.replace(self._checkpoints / "damaged")
            for number, path in self.agents().items():
                if number > iteration:
                    path.unlink()
            if self.games.exists() and self.games.stat().st_size > recorded_bytes:
                os.truncate(self.games, recorded_bytes)
            for folder in (self._agents, self._checkpoints):
                for path in folder.glob(f"*{PARTIAL_SUFFIX}"):
                    path.unlink()
        lines = (line for line in self.read_metrics() if line["iteration"] <= iteration)
        kept = (line for line in lines if line.get("steps", 0) <= progress["steps"])
        write_atomically(self.metrics, b"".join(map(_metrics_line, kept)))

    def save_checkpoint(self, tensors: Mapping[str, Array], fields: Mapping[str, Any]) -> None:
        """Keeps the one before, to fall back on."""
        older = _numbered(self._checkpoints)
        path = self._checkpoints / _name(max(older, default=0) + 1)
        CHECKPOINT_FORMAT.write(path, tensors, fields)
        for path in list(older.values())[:-1]:
            path.unlink()

    def save_config(self, config: Config) -> None:
        write_atomically(self.config, config.to_toml().encode())

    def keep_agent(self, model: Callable[[], Model], iteration: int, limit: int) -> None:
        """Keep at most `limit` evenly spaced agents, by doubling the spacing when they run over."""
        spacing = 1 << ((iteration - 1) // limit).bit_length()
        if iteration % spacing == 0:
            model().save(self._agents / _name(iteration))
            for number, path in self.agents().items():
                if number % spacing:
                    path.unlink()

    def append_metrics(self, metrics: Mapping[str, float]) -> None:
        append_whole(self.metrics, _metrics_line(metrics))

    def append_games(self, records: Iterable[GameRecord]) -> int:
        """Returns the size of the file."""
        append_whole(self.games, "".join(record.to_line() for record in records).encode())
        return self.games.stat().st_size

    def read_metrics(self) -> list[dict[str, float]]:
        """Every whole line. A power cut can leave a torn one."""
        lines = []
        for text in self.metrics.read_bytes().splitlines() if self.metrics.exists() else ():
            try:
                line = json.loads(text)
            except ValueError:
                line = None
            if isinstance(line, dict) and "iteration" in line:
                lines.append(line)
            else:
                _log.warning("skipping a torn line of %s", self.metrics)
        return lines


def _metrics_line(metrics: Mapping[str, float]) -> bytes:
    return json.dumps(metrics).encode() + b"\n"
