"""Telling whether a function, an agent or a file has changed since a sweep used it."""

import dis
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from hexzero.agents.file import Model
from hexzero.run.plan import Plan

_DIGITS = 16
_PLAIN = bool | int | float | str | bytes | None


def plan_digests(plan: Plan) -> dict[str, str]:
    """Of all that shapes a run beside its config, by content and wherever that is kept."""
    functions = {"loss": plan.loss, "optimizer": plan.optimizer, "network": plan.factory}
    digests = {name: code_digest(each) for name, each in functions.items() if each}
    if plan.init:
        digests["init"] = model_digest(plan.init)
    if plan.records:
        digests["records"] = _digest((each.actions, each.result) for each in plan.records)
    return digests


def model_digest(model: Model) -> str:
    return _digest(
        (name, zlib.crc32(array.tobytes())) for name, array in sorted(model.weights.items())
    )


def code_digest(value: object) -> str:
    """Of its code, the numbers and texts that it reads, and its own module's code that it calls."""
    inner = value.func if isinstance(value, partial) else value
    return _digest(_parts(value, getattr(inner, "__module__", None), {}))


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:_DIGITS]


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
