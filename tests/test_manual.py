"""The manual names all that is public, its links lead somewhere, and its examples run."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from hexzero import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = dict(
    re.findall(r"(?ms)^## (\S+)$(.*?)(?=^## |\Z)", (ROOT / "docs/reference.md").read_text("utf-8"))
)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


@pytest.mark.parametrize("module", [name for name in REFERENCE if name.startswith("hex")])
def test_the_reference_has_every_public_name(module):
    named = set(re.findall(r"`(\w+)", REFERENCE[module]))
    assert set(getattr(import_module(module), "__all__", ())) <= named


def test_the_reference_has_every_command():
    assert all(f"`{each.name}`" in REFERENCE["Commands"] for each in cli.app.registered_commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_research_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/research.md").read_text("utf-8"), {}
    for code in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(code.replace("iterations=2,", "iterations=1, workers=1,"), names)
    assert "entropy_loss" in (tmp_path / "runs/hex/metrics.jsonl").read_text()
    assert names["player"].name == "mine@32"
