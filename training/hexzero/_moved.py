"""Modules that have moved since a release. Pickles name a class by its module's path."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "hexzero.agent": "hexzero.agents.agent",
    "hexzero.agent_file": "hexzero.agents.file",
    "hexzero.players": "hexzero.agents.players",
    "hexzero.trained": "hexzero.agents.trained",
}


class _Finder(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_MOVED[module.__name__])


def keep_old_paths() -> None:
    sys.meta_path.append(_Finder())
