"""One self-contained HTML page about a sweep."""

import textwrap
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from hexzero.experiments.charts import chart, colour, learning_curves, render
from hexzero.experiments.comparison import Sweep


def build_sweep_report(sweep: Sweep, method: str) -> str:
    colours = {name: colour(index) for index, name in enumerate(sweep)}
    metrics = [(colours[name], run.metrics()) for name in sweep for run in sweep[name].runs]
    return render(
        "sweep.html",
        sweep=sweep,
        method=method,
        colours=colours,
        spread=chart(partial(_draw_spread, sweep), size=(8, 0.9 + 0.5 * len(sweep))),
        charts=learning_curves(metrics),
    )


def _draw_spread(sweep: Sweep, axes: Axes) -> None:
    for row, variant in enumerate(sweep.variants):
        elos, ink = [run.elo for run in variant.runs], colour(row)
        if np.isfinite(variant.interval).all():
            axes.plot(variant.interval, (row, row), color=ink, linewidth=9, alpha=0.25)
        axes.plot(variant.elo, row, "|", color=ink, markersize=16)
        axes.plot(elos, [row] * len(elos), "o", color=ink, markersize=5)
    axes.set_yticks(range(len(sweep)), [textwrap.fill(name, 40, max_lines=2) for name in sweep])
    axes.set(xlabel="Elo", ylim=(len(sweep) - 0.5, -0.5))
