"""One self-contained HTML page about some runs."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from pydantic import ValidationError

from hexenvs.pictures import frame_svg
from hexenvs.records import GameRecord
from hexzero.agents.file import Model
from hexzero.agents.players import load_agent, model_of
from hexzero.errors import HexzeroError
from hexzero.evaluation.balance import play_itself
from hexzero.evaluation.ratings import Ladder, round_robin
from hexzero.experiments.ladder import load_entrants, saved_agents
from hexzero.run.folder import RunFolder

_CURVES = {
    "score": "Score against the fixed opponent",
    "policy_loss": "Policy loss",
    "value_loss": "Value loss",
    "policy_entropy": "Policy entropy",
    "game_length": "Game length",
    "first_seat_win_rate": "First seat's win rate",
    "distinct_openings": "Share of distinct openings",
    "positions_per_second": "Positions a second",
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_POINTS = 60
_RATED_AGENTS, _RATED_SIMULATIONS, _ANCHOR = 4, 8, "uct@50"
_SAMPLE_FRAMES = 3


@dataclass(frozen=True)
class _Run:
    name: str
    colour: str
    model: Model
    metrics: list[dict[str, float]]
    ladder: Ladder
    sample: GameRecord


def _ladder(folder: RunFolder, model: Model, games: int) -> Ladder:
    """The one that `hexzero ladder` stored, unless the run has gone on since."""
    if folder.ladder.exists():
        try:
            stored = Ladder.model_validate_json(folder.ladder.read_bytes())
        except ValidationError:
            raise HexzeroError(f"{folder.ladder} is damaged; run hexzero ladder again") from None
        if any(rating.samples == model.training["samples"] for rating in stored.ratings):
            return stored
    players = saved_agents(f"{folder.path}@{_RATED_SIMULATIONS}", _RATED_AGENTS)
    agents = load_entrants(players, _ANCHOR, model.game, seed=0)
    return round_robin(model.game, agents, games, 0, on_match=lambda match: None)


def _study(path: Path, model: Model, colour: str, games: int) -> _Run:
    folder, agent = RunFolder(path), load_agent(path, seed=0)
    (actions,), _ = play_itself(model.game, agent, [()])
    sample = GameRecord.of(model.game, actions, (agent.name, agent.name))
    return _Run(
        str(path), colour, model, folder.read_metrics(), _ladder(folder, model, games), sample
    )


def _image(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _chart(runs: Sequence[_Run], draw: Callable[[Axes, _Run], None]) -> str:
    figure = Figure(figsize=(4.4, 2.7), layout="constrained")
    axes = figure.subplots()
    for run in runs:
        draw(axes, run)
    axes.set_xlabel("samples")
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return _image(svg.getvalue())


def _curve(key: str) -> Callable[[Axes, _Run], None]:
    def draw(axes: Axes, run: _Run) -> None:
        if points := [(line["samples"], line[key]) for line in run.metrics if key in line]:
            parts = np.array_split(points, min(len(points), _POINTS))
            means = np.array([part.mean(axis=0) for part in parts])
            axes.plot(*means.T, color=run.colour, marker="." if len(parts) < 20 else "")

    return draw


def _draw_ratings(axes: Axes, run: _Run) -> None:
    rated = [(r.samples, r.elo, *r.interval) for r in run.ladder.ratings if r.samples is not None]
    samples, elo, low, high = np.array(sorted(rated)).T
    axes.errorbar(samples, elo, (elo - low, high - elo), color=run.colour, marker="o", capsize=3)


def _frames(record: GameRecord) -> list[str]:
    steps = np.linspace(0, len(record.moves), _SAMPLE_FRAMES + 1)[1:].round().astype(int)
    return [_image(frame_svg(record, step)) for step in steps]


def build_report(paths: Sequence[Path], games: int) -> str:
    models = [model_of(str(path)) for path in paths]
    for path in paths:
        if not path.is_dir():
            raise HexzeroError(f"{path} is not a run folder")
    runs = [
        _study(path, model, _COLOURS[index % len(_COLOURS)], games)
        for index, (path, model) in enumerate(zip(paths, models, strict=True))
    ]
    charts = {"Elo above random, with 95% intervals": _chart(runs, _draw_ratings)}
    for key, title in _CURVES.items():
        if any(key in line for run in runs for line in run.metrics):
            charts[title] = _chart(runs, _curve(key))
    template = (files("hexzero.experiments") / "report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined)
    return str(page.render(runs=runs, charts=charts, frames=_frames))
