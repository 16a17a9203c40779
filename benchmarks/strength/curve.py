"""The README's learning curve: 5 CPU minutes of default training in Tritium.

strength.curve FOLDER PICTURE.svg
"""

import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import hexzero
from benchmarks.sources import train

OPPONENTS = {"uct@100": "#0072b2", "pretrained-v1@16": "#d55e00"}
POINTS, GAMES, SIMULATIONS = 8, 100, 16


def main(folder: str, picture: str) -> None:
    run = Path(folder, "hexzero-tritium-0")  # as `strength.baselines` names it
    train(dict(os.environ), "tritium", run, "--seed=0", "--set=budget.cpu_minutes=5")
    kept = [*sorted(run.glob("agents/*.safetensors")), run]
    places = np.unique(np.rint(np.linspace(0, 1, POINTS) ** 2 * (len(kept) - 1)).astype(int))
    agents = [hexzero.load_agent(kept[place], SIMULATIONS) for place in places]
    minutes = [agent.model.training["cpu_seconds"] / 60 for agent in agents]
    figure = Figure(figsize=(4.6, 3.4), layout="constrained")
    axes = figure.subplots()
    for opponent, ink in OPPONENTS.items():
        matches = [hexzero.play_match(agent, opponent, games=GAMES) for agent in agents]
        print(opponent, *(f"{t:.1f}: {m.score:.0%}" for t, m in zip(minutes, matches, strict=True)))
        axes.plot(minutes, [each.score for each in matches], "o-", color=ink, label=opponent)
        axes.fill_between(minutes, *np.transpose([m.interval for m in matches]), fc=ink, alpha=0.15)
    axes.set(xlabel="minutes on one core", title=f"Tritium: score at {SIMULATIONS} simulations")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="against", frameon=False, loc="lower right")
    figure.savefig(picture, metadata={"Date": None})
