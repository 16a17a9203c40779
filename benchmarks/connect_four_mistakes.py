"""How often an agent throws away a solved Connect Four position, at 600 simulations.

    python benchmarks/connect_four_mistakes.py RUN POSITIONS.tsv

docs/strength.md says how to make the file.
"""

import csv
import runpy
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import hexenvs
import hexzero


def main(run: str, table: str) -> None:
    runpy.run_path(str(Path(__file__).parents[1] / "examples/games/connect_four.py"))
    agent, env = hexzero.load_agent(run, simulations=600), hexenvs.env("connect_four")
    sets = defaultdict(list)
    with Path(table).open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            env.reset(options={"moves": list(row["moves"])})
            good = [env.parse_move(column) for column in row["good"]]
            sets[row["set"]].append((env.get_position(), good))
    for name, cases in sets.items():
        positions, goods = zip(*cases, strict=True)
        actions = agent.act(list(positions))
        mistakes = [action not in good for action, good in zip(actions, goods, strict=True)]
        print(f"{name}: {np.mean(mistakes):.1%} mistakes in {len(cases):,} positions")


if __name__ == "__main__":
    main(*sys.argv[1:])
