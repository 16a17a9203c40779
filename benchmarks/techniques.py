"""What each technique is worth: python benchmarks/techniques.py FOLDER [cores]

One sweep leaves each out in turn. With `cores`, it compares the searches of larger machines.
Either can be stopped and run again.
"""

import sys

import hexzero
from hexzero.config import resolve
from hexzero.selfplay.placement import place, spend_spare_cores

WITHOUT = {
    "nothing": {},
    "shared weights": {"learner": {"share_weights": False}},
    "cooling": {"learner": {"cooling_share": 0.0}},
    "averaged weights": {"learner": {"average_steps": 1}},
    "ownership": {"learner": {"ownership_weight": 0.0}},
    "search values": {"selfplay": {"value_horizon": 1.0}},
    "forks": {"selfplay": {"fork_share": 0.0}},
    "random openings": {"selfplay": {"random_opening": 0.0}},
    "root temperature": {"selfplay": {"root_temperature": 1.0}},
}


def effort_on(cores: int) -> dict:
    config = spend_spare_cores(resolve({"game": "tritium"}), place(cores, "cpu"))
    search = config.search.model_dump(include={"simulations", "root_actions"})
    return {"search": search, "selfplay": {"games": config.selfplay.games}}


def main(folder: str, cores: bool) -> None:
    parts = {f"{count} cores": effort_on(count) for count in (4, 16, 64)} if cores else WITHOUT
    result = hexzero.sweep(
        "tritium",
        folder,
        {"settings": parts},
        options={"size": 4},
        settings={"evaluation": {"games": 0}},
        samples=12_000 if cores else 50_000,
        games=100 if cores else 40,
        on_progress=print,
    )
    for name, variant in result.items():
        low, high = variant.interval
        seeds = ", ".join(f"{run.elo:.0f}" for run in variant.runs)
        print(f"{name}: {variant.elo:.0f} Elo ({low:.0f} to {high:.0f}); by seed {seeds}")


if __name__ == "__main__":
    main(sys.argv[1], cores=sys.argv[2:] == ["cores"])
