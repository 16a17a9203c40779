"""What it takes for the runs, sweeps and pickles of earlier releases to open."""

import dis
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from hexenvs.kernels import Array
from hexenvs.migrations import MovedModules

_MOVED = {
    "agent": "players.agent",
    "agent_file": "players.file",
    "trained": "players.trained",
    "agents": "players",
    "agents.agent": "players.agent",
    "agents.analysis": "players.analysis",
    "agents.file": "players.file",
    "agents.players": "players.lookup",
    "agents.trained": "players.trained",
    "search.guided": "search.mcts",
    "nn.layout": "nn.cells",
    "nn.network": "nn.stock",
    "nn.custom": "nn.factories",
    "nn.evaluator": "nn.backends.evaluator",
    "nn.cuda": "nn.backends.cuda",
    "search.guided:GuidedSearch": "search.mcts:Mcts",
    "nn.layout:GridLayout": "nn.cells:CellLayout",
    "nn.network:Prediction": "nn.prediction:Prediction",
    "nn.custom:_Adapter": "nn.adapter:_Adapter",
    "nn.evaluator:TorchEvaluator": "nn.backends.pytorch:TorchEvaluator",
    **{f"nn.network:{name}": "nn.blocks" for name in ("Block", "Convolution")},
    **{
        f"{old}:{name}": new
        for old in ("agent", "agents.agent")
        for new, names in (
            ("players.searching", ("UctAgent", "OwnSearchAgent")),
            ("players.functions", ("RandomAgent", "PolicyAgent")),
            ("players.analysis", ("Analysis",)),
        )
        for name in names
    },
}
sys.meta_path.append(MovedModules("hexzero", _MOVED))

_NEARLY_ALL = 0.999  # of a budget: the stored clock may lag the one that ended the run
_RANDOM, _SETTLED = 1, 2
_PLAIN = bool | int | float | str | bytes | None


def upgrade_trained_agent(
    state: dict[str, Any], pack: Callable[[Any, Any], bytes]
) -> dict[str, Any]:
    """The first release pickled whole searches. `pack` takes a model and the user's own module."""
    if "_searches" not in state:
        return state
    searches = state.pop("_searches")
    networks = (vars(search)["evaluate"]._network for search in searches.values())
    own = next((each.module for each in networks if hasattr(each, "module")), None)
    return state | {
        "_prepared": set(searches),
        "_evaluators": {},
        "factory": pack(state["model"], own),
    }


NOT_YET_THERE: dict[str, dict[str, Any]] = {
    "selfplay": {"quick_share": 0.0},
    "learner": {"auxiliary_scale": 0.0, "fine_tune": False},
}
"""Turns off what the first two releases lacked, so that their runs go on as they began."""


def upgrade_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Both releases also counted a point as one, whatever its size."""
    earlier = NOT_YET_THERE | {"search": {"point_size": 1.0}}
    return settings | {name: values | settings.get(name, {}) for name, values in earlier.items()}


def upgrade_sweep_variant(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had a budget of its own kind."""
    if "unit" not in (budget := stored.get("budget", {})):
        return stored
    total = int(budget["total"]) if budget["unit"] == "samples" else budget["total"]
    return stored | {
        "budget": {budget["unit"]: total},
        "settings": upgrade_settings(stored["settings"]),
    }


def upgrade_checkpoint(
    tensors: dict[str, Array], fields: dict[str, Any]
) -> tuple[dict[str, Array], dict[str, Any]]:
    """From versions 1 and 2, which did not say where a budget began, or what the game did."""
    progress = fields["progress"]
    for group in ("window", "unfinished"):
        tensors |= _upgrade_games(tensors, group)
    learned = 0 if progress["steps_due"] else progress["claimed_samples"]
    return tensors, fields | {
        "progress": progress | {"reported_samples": learned},
        "unfinished_budget": _unfinished_budget(fields["config"]["budget"], progress),
        "game_digests": None,
        "own_parts": {},
    }


def _unfinished_budget(limits: dict[str, Any], progress: dict[str, Any]) -> dict[str, Any] | None:
    """One that is more than the whole run has had is certainly unfinished."""
    limits = limits or {"minutes": 5.0}
    spent = {"minutes": progress["seconds"] / 60, "cpu_minutes": progress["cpu_seconds"] / 60}
    spent |= {"iterations": progress["iteration"], "samples": progress["samples"]}
    has_work = limits.get("iterations") != 0 or progress.get("record_steps_due")
    has_room = all(spent[unit] < _NEARLY_ALL * limit for unit, limit in limits.items() if limit)
    return {"limits": limits, "began": {}} if has_work and has_room else None


def _upgrade_games(tensors: Mapping[str, Array], group: str) -> dict[str, Array]:
    """Each game's actions were in two parts, and finished steps held their targets."""
    old = {k.removeprefix(f"{group}."): v for k, v in tensors.items() if k.startswith(f"{group}.")}
    inherited, samples = old["inherited_lengths"], old["lengths"]
    lengths = inherited + samples
    plies = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    is_sample = plies >= inherited.repeat(lengths)
    actions = np.empty(len(plies), np.uint16)
    actions[is_sample], actions[~is_sample] = old["action"], old["inherited"]
    zeros = np.zeros(len(lengths), np.int64)
    new: dict[str, Array] = dict.fromkeys(
        ("result", "concession", "board", "opponent", "seat"), zeros
    )
    new |= {"lengths": lengths, "samples": samples, "actions": actions, "inherited": inherited}
    new |= {
        "is_fork": inherited > 0,
        "margin": zeros + 0.0,
        "rarity": zeros + 1.0,
        "iteration": zeros - 1,
    }
    kinds = np.where(old["random"], _RANDOM, _SETTLED if group == "window" else 0)
    steps = {name: old[name] for name in ("value", "margin", "policy_actions", "policy")}
    steps |= {"ply": plies[is_sample], "seat": 0 * kinds, "kind": kinds}
    new |= {f"steps.{name}": column for name, column in steps.items()}
    return {f"{group}.{name}": column for name, column in new.items()}


def records_checksum(actions: Array, values: Array, margins: Array) -> int:
    """How version 2 knew the records that a run had learned from: by their samples' bytes."""
    words = np.zeros((len(actions), 102), "<u2")
    words[:, 0], words[:, 6], words[:, 54] = actions, actions, 65535
    words[:, 2:6] = np.column_stack([values, margins]).astype("<f4").view("<u2")
    return zlib.crc32(words.data)


def code_facts(value: object) -> Iterator[object]:
    """What a sweep of version 1 stored a digest of, to know a function by.

    They are its code, the numbers and texts that it reads, and its own module's code that it calls.
    """
    inner = value.func if isinstance(value, partial) else value
    return _parts(value, getattr(inner, "__module__", None), {})


def _parts(value: object, module: str | None, seen: dict[int, object]) -> Iterator[object]:
    if isinstance(value, _PLAIN):
        yield value
        return
    yield getattr(value, "__name__", type(value).__name__)
    if id(value) not in seen:
        seen[id(value)] = value  # kept alive, so that nothing else takes its id
        for inner in _contents(value, module):
            yield from _parts(inner, module, seen)


def _contents(value: Any, module: str | None) -> list[object]:
    if hasattr(type(value), "tolist"):  # arrays and tensors
        return [repr(value.tolist())]
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if getattr(value, "__module__", None) != module:
        return []
    if isinstance(value, FunctionType):
        read = [value.__globals__.get(name) for name in _globals_read(value.__code__)]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, read, cells]
    fields = getattr(value, "__dict__", {}).items()
    own = [field for name, field in fields if callable(field) or not name.startswith("_")]
    return [*own, value.__bases__ if isinstance(value, type) else type(value)]


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_read(inner)
