"""A sweep's folder: what its runs were trained with, and the matches that they have played."""

import json
import re
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from hexenvs.kernels import Array
from hexzero.config import resolve
from hexzero.errors import HexzeroError
from hexzero.experiments.run_budget import RunBudget
from hexzero.experiments.variants import Recipe
from hexzero.run.folder import RunFolder
from hexzero.storage import append_whole, check_output, check_writable, write_atomically

_LONGEST_NAME = 100
_FREE_TO_CHANGE = {"seed", "budget", "device", "workers", "checkpoint", "records"}


class _Stored(BaseModel):
    settings: dict[str, Any]
    digests: dict[str, str]
    budget: RunBudget


class _Recipes(BaseModel):
    version: Literal[1] = 1
    variants: dict[str, _Stored]


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.report = path / "report.html"
        self.results = path / "results.json"
        self.recipes = path / "sweep.json"
        self._matches = path / "matches.jsonl"

    def run(self, variant: str, seed: int) -> RunFolder:
        return RunFolder(self._variant(variant) / f"seed-{seed}")

    def _variant(self, name: str) -> Path:
        """A name that any file system takes, and that tells variants apart on each."""
        safe = re.sub(r"[^a-z0-9_.,=+-]|\.$", "_", name.lower())[:_LONGEST_NAME]
        return self.path / (safe if safe == name else f"{safe}-{zlib.crc32(name.encode()):08x}")

    @contextmanager
    def claimed(self, recipes: Sequence[Recipe], budget: RunBudget) -> Iterator[None]:
        """Lock the folder, once it is clear that going on mixes nothing up and loses nothing."""
        wanted = {recipe.name: _describe(recipe, budget) for recipe in recipes}
        self._check_ours(list(wanted))
        with RunFolder(self.path).locked():
            stored = self._stored_recipes()
            stale = [
                run
                for name in wanted
                if name in stored
                for run in self._stale_runs(name, stored[name], wanted[name])
            ]
            for run in stale:
                shutil.rmtree(run.path)
            content = _Recipes(variants=stored | wanted)
            write_atomically(self.recipes, content.model_dump_json(indent=1).encode())
            yield

    def _stale_runs(self, variant: str, before: _Stored, now: _Stored) -> list[RunFolder]:
        """Those begun under another recipe. Refuses if any got through its first iteration."""
        folder = self._variant(variant)
        runs = [run for run in map(RunFolder, folder.glob("seed-*")) if run.holds_run()]
        advice = "choose another folder for the sweep, or delete that one to train it again"
        is_raised = (
            now.budget.unit == before.budget.unit and now.budget.total >= before.budget.total
        )
        if not is_raised and any(map(now.budget.is_spent, runs)):
            raise HexzeroError(
                f"{folder} was trained to {before.budget}, which is past {now.budget}; {advice}"
            )
        change = _change(before, now)
        if change and any(run.read_metrics() for run in runs):
            raise HexzeroError(f"{folder} was trained with {change}; {advice}")
        return runs if change else []

    def _check_ours(self, variants: Sequence[str]) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise HexzeroError(f"{self.path} is not a folder")
        if RunFolder(self.path).holds_run():
            raise HexzeroError(f"{self.path} holds a run; choose another folder for the sweep")
        files = [check_output(self.report), check_output(self.results), self._matches]
        check_writable(self.path)
        known = self._stored_recipes()
        foreign = [self._variant(name) for name in variants if name not in known]
        for path in foreign + ([] if known else files):
            if path.exists():
                raise HexzeroError(f"{path} is not this sweep's; choose another folder for it")

    def _stored_recipes(self) -> dict[str, _Stored]:
        if not self.recipes.exists():
            return {}
        try:
            stored = _Recipes.model_validate(json.loads(self.recipes.read_bytes()))
        except ValueError:
            raise HexzeroError(
                f"{self.recipes} is damaged, from a later version, or not a hexzero sweep's"
            ) from None
        return stored.variants

    def stored_matches(self) -> dict[str, tuple[Array, Array]]:
        """As `Match.by_opening` gives them, by a key that covers all that decides the match."""
        matches = {}
        for line in self._matches.read_bytes().splitlines() if self._matches.exists() else ():
            with suppress(KeyError, TypeError, ValueError):  # a torn line is played again
                match = json.loads(line)
                points, games = np.array([match["points"], match["games"]], float)
                matches[match["key"]] = points, games
        return matches

    def add_match(self, key: str, players: Sequence[str], points: Array, games: Array) -> None:
        match = {"key": key, "players": players, "points": points.tolist(), "games": games.tolist()}
        append_whole(self._matches, f"{json.dumps(match)}\n".encode())


def _describe(recipe: Recipe, budget: RunBudget) -> _Stored:
    settings = recipe.plan.config.model_dump(exclude=_FREE_TO_CHANGE, exclude_none=True)
    return _Stored(settings=settings, digests=recipe.digests, budget=budget)


def _change(before: _Stored, now: _Stored) -> str | None:
    """Settings are resolved again, so that one which a later version adds counts as unchanged."""
    old, new = (_flat(resolve(each.settings).model_dump()) for each in (before, now))
    for key in old | new:
        if old.get(key) != new.get(key):
            return f"{key}={old.get(key)}, not {new.get(key)}"
    for key in before.digests | now.digests:
        if before.digests.get(key) != now.digests.get(key):
            edited = f"another {key}, or with this one before it was edited"
            return "other records" if key == "records" else edited
    return None


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        is_table = isinstance(value, Mapping)
        flat |= _flat(value, f"{prefix}{key}.") if is_table else {prefix + key: value}
    return flat
