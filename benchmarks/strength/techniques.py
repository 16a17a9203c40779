"""What each technique is worth.

    strength.techniques FOLDER tritium|connect_four|full_board

One sweep with three seeds, which can be stopped and run again. In Plackett and Burman's design,
half of the variants leave out each technique, and any two techniques meet in all four ways equally
often. So every run counts toward every technique's gain.
"""

from functools import reduce
from itertools import compress

import numpy as np
from scipy import stats

import hexzero
from benchmarks.sources import register_examples
from hexzero.config import merge

WITHOUT = {
    "shared weights": {"learner": {"share_weights": False}},
    "cooling": {"learner": {"cooling_share": 0.0}},
    "averaged weights": {"learner": {"average_steps": 1}},
    "ownership": {"learner": {"ownership_weight": 0.0}},
    "the margin in the search": {"search": {"margin_weight": 0.0}},
    "search values as targets": {"selfplay": {"value_horizon": 1.0}},
    "forks": {"selfplay": {"fork_share": 0.0}},
    "random openings": {"selfplay": {"random_opening": 0.0}},
}
SWEEPS = {
    "tritium": ({"game": "tritium", "options": {"size": 4}, "samples": 30_000}, [*WITHOUT]),
    "connect_four": ({"game": "connect_four", "samples": 20_000}, [*WITHOUT]),
    "full_board": (
        {"game": "tritium", "samples": 80_000},
        ["shared weights", "cooling", "ownership"],
    ),
}
_FIRST_ROWS = [1, 1, 0], [1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0]


def design(techniques: int) -> np.ndarray:
    """(variants, techniques): which are left out. The first variant has them all."""
    first = np.array(next(row for row in _FIRST_ROWS if len(row) >= techniques), bool)
    rows = [np.zeros_like(first), *(np.roll(first, shift) for shift in range(len(first)))]
    return np.array(rows)[:, :techniques]


def settings_of(names: list[str], left_out: np.ndarray) -> dict:
    return reduce(merge, (WITHOUT[name] for name in compress(names, left_out)), {})


def print_gains(names: list[str], ratings: np.ndarray) -> None:
    """`ratings` are (variants, seeds). What the gains leave unexplained gives the interval."""
    signs = np.where(design(len(names)), -1, 1)
    gains = 2 * signs.T @ ratings / len(signs)
    residuals = ratings - ratings.mean(axis=0) - signs @ gains.mean(axis=1, keepdims=True) / 2
    freedom = ratings.size - ratings.shape[1] - len(names)
    deviation = np.sqrt((residuals**2).sum() / freedom)
    half = stats.t.ppf(0.975, freedom) * 2 * deviation / np.sqrt(ratings.size)
    print(f"One run deviates by {deviation:.0f} Elo, and each gain is good to {half:.0f}.")
    for name, by_seed in zip(names, gains, strict=True):
        print(f"{name}: {by_seed.mean():.0f} Elo; by seed", *(f"{gain:.0f}" for gain in by_seed))


def main(folder: str, sweep: str) -> None:
    register_examples("connect_four")
    arguments, names = SWEEPS[sweep]
    variants = {str(n): settings_of(names, row) for n, row in enumerate(design(len(names)))}
    result = hexzero.sweep(
        out=folder,
        vary={"settings": variants},
        settings={"evaluation": {"games": 0}},
        games=30,
        on_progress=print,
        **arguments,
    )
    print_gains(names, np.array([[run.elo for run in variant.runs] for variant in result.values()]))
