"""The cache never serves stale code, and never stands in the way."""

import importlib
import os
import pkgutil
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

import hexenvs
import hexzero
from hexenvs.authoring import inlined, kernel
from hexenvs.jit.cache import KernelCache
from hexenvs.jit.fingerprint import fingerprint

CALLEE = """
import numba.extending
import numpy as np
from hexenvs.kernels import inlined, primitive

STEP = 1
TABLE = np.array([10, 20])
UNUSED = 5

@primitive
def thousands(_typing):
    return numba.int64(), lambda context, *_: context.get_constant(numba.int64, 1000)

def bonus():
    pass

@numba.extending.overload(bonus)
def _bonus():
    return lambda: 100

@inlined
def add(x):
    return x + STEP + TABLE[0] + bonus() + thousands()
"""
CALLER = """
import callee
from hexenvs.kernels import kernel

@kernel
def total(x):
    return callee.add(x)
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    numba.config.reload_config()
    yield tmp_path / "cache" / "hexenvs"
    monkeypatch.undo()
    numba.config.reload_config()


@pytest.fixture
def run(tmp_path, monkeypatch, cache):
    """Import the two modules afresh, and return the answer and whether the cache gave it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text(CALLER)

    def run(source=CALLEE):
        (tmp_path / "callee.py").write_text(source)
        importlib.invalidate_caches()
        total = importlib.import_module("caller").total
        answer = total(0)
        del sys.modules["caller"], sys.modules["callee"]
        return answer, bool(total.stats.cache_hits)

    return run


def test_only_an_edit_that_matters_recompiles(run):
    assert run() == (1111, False)
    assert run("\n\n" + CALLEE.replace("UNUSED = 5", "UNUSED = 6")) == (1111, True)
    for old, new, answer in [
        ("x + STEP", "x - STEP", 1109),
        ("STEP = 1", "STEP = 2", 1112),
        ("[10, 20]", "[30, 20]", 1131),
        ("lambda: 100", "lambda: 200", 1211),
        ("1000", "2000", 2111),
    ]:
        assert run(CALLEE.replace(old, new)) == (answer, False)
    assert run() == (1111, True)


def test_a_damaged_or_unwritable_cache_only_costs_time(run, cache):
    run()
    (entry,) = cache.iterdir()
    for damage in (lambda data: data[:-9], lambda data: data[:999] + b"??" + data[1001:]):
        entry.write_bytes(damage(entry.read_bytes()))
        assert run() == (1111, False)
    assert run() == (1111, True)
    entry.unlink()
    cache.rmdir()
    cache.write_text("not a folder")
    assert run() == run() == (1111, False)


def test_closures_are_cached_apart(cache):
    def make(step):
        add = inlined(lambda x: x + step)
        return kernel(lambda x: add(x))

    kernels = [make(step) for step in (1, 2, 1, 2)]
    assert [compiled(0) for compiled in kernels] == [1, 2, 1, 2]
    assert [bool(compiled.stats.cache_hits) for compiled in kernels] == [False, False, True, True]


def test_a_callee_compiled_before_its_constant_changed_does_not_spoil_the_cache(cache):
    def make(table):
        first = inlined(lambda: table[0])
        return first, kernel(lambda: first())

    table = np.array([1])
    first, compiled = make(table)
    assert kernel(lambda: first())() == 1
    table[0] = 2
    compiled()
    assert make(table)[1]() == 2


def test_bounds_checks_are_part_of_the_key(cache, monkeypatch):
    def second(array):
        return array[1]

    assert kernel(second)(np.arange(2)) == 1
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    numba.config.reload_config()
    with pytest.raises(IndexError):
        kernel(second)(np.arange(2)[:1])


@pytest.mark.slow
def test_code_without_a_file_runs_with_and_without_a_home(tmp_path):
    program = "from hexenvs.kernels import kernel; N = {}; print(kernel(lambda: N)())"
    (tmp_path / "file").touch()
    for number, home in enumerate([tmp_path, tmp_path, tmp_path / "file"]):
        places = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, "-c", program.format(number)]
        assert int(subprocess.check_output(command, env=os.environ | places)) == number
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


@pytest.mark.slow
def test_an_install_that_cannot_be_written_to_runs_without_a_home(tmp_path):
    """Files stand where the folders would go, since permissions do not stop root."""
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(hexenvs.__path__[0], tmp_path / "hexenvs", ignore=skipped)
    for folder in {path.parent for path in tmp_path.rglob("*.py")} | {tmp_path}:
        (folder / "__pycache__").touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "__pycache__"))
    program = "import hexenvs as h; print(h.__path__[0], h.make_game('hex').replay(['a1'])[0])"
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        env=os.environ | places | {"NUMBA_CACHE_DIR": ""},
        cwd=tmp_path,
        text=True,
    )
    assert printed == f"{tmp_path / 'hexenvs'} 1\n"
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.slow
def test_every_kernel_of_ours_can_be_cached():
    need_extras = ("integrations", "openspiel", "cluster", "gathering")  # the last needs Triton
    names = [
        module.name
        for package in (hexenvs, hexzero)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if not any(part in module.name for part in (*need_extras, "__main__"))
    ]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    kernels = [value for value in values if isinstance(value, numba.core.dispatcher.Dispatcher)]
    cached = {compiled for compiled in kernels if isinstance(compiled._cache, KernelCache)}
    assert len({fingerprint(compiled) for compiled in cached}) > 30
