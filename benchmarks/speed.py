"""Us and our peers on one core, with ratios: python benchmarks/speed.py [SECTION ...]

Needs the `bench` extra and an idle machine.
"""

import sys
from importlib.metadata import version

from timing import pin_to_one_core, processor, rates

pin_to_one_core()

import pettingzoo  # noqa: E402

import hexenvs  # noqa: E402
import ours  # noqa: E402
import peers  # noqa: E402
from hexzero.agents.agent import UctAgent  # noqa: E402
from hexzero.evaluation.match import run_match  # noqa: E402

GAMES = ("tritium", "tritt", "mosaic", "trianglos")


def compare(peer_name, peer, contestants, unit):
    """`contestants` maps a label to our work and its target ratio."""
    works = {label: work for label, (work, _) in contestants.items()}
    measured = rates({peer_name: peer, **works})
    for label, (_, target) in contestants.items():
        ratio = measured[label] / measured[peer_name]
        print(
            f"| {label} | {measured[label]:,.0f} {unit}/s | {peer_name} {measured[peer_name]:,.0f} "
            f"| {ratio:.2f}x | {target}x{'' if ratio >= target else ', missed'} |",
            flush=True,
        )


def aec():
    connect_four = ours.aec_loop(pettingzoo.make("aec", "classic/connect_four-v3"))
    loops = {f"AEC loop, {name}": (ours.aec_loop(hexenvs.env(name)), 8) for name in GAMES}
    compare("connect_four", connect_four, loops, "steps")
    loops = {"AEC loop, Hex 11": (ours.aec_loop(hexenvs.env("hex", size=11)), 1)}
    compare("OpenSpiel", peers.open_spiel_loop(), loops, "steps")


def vector():
    steps = {"vector step, Hex 11": (ours.vector_steps("hex", size=11), 8)}
    for name in GAMES:
        steps[f"vector step, {name}"] = ours.vector_steps(name), 0.4 if name == "trianglos" else 1
    compare("Pgx Hex 11", peers.pgx_steps(), steps, "steps")


def gumbel():
    for simulations, target in ((32, 8), (128, 30)):
        search = {f"Gumbel search, {simulations}": (ours.gumbel_search(simulations), target)}
        compare("mctx + Pgx", peers.mctx_search(simulations), search, "simulations")


def uct():
    searches = {
        f"uct@1000, {games} at once": (ours.uct_search(1000, games), 3) for games in (1, 50)
    }
    compare("MCTSBot", peers.open_spiel_search(1000), searches, "simulations")


def selfplay():
    for name in GAMES:
        batches = {batch: peers.eager_inference(name, batch) for batch in (16, 64, 256)}
        tried = rates(batches, seconds=0.2, rounds=1)
        playing = {f"self-play, {name}": (ours.self_play({"game": name}), 1.5)}
        compare("eager PyTorch", batches[max(tried, key=tried.get)], playing, "positions")


def match():
    game = hexenvs.make_game("hex", size=7)
    result = run_match(game, UctAgent(1000, seed=0), peers.OpenSpielBot(7, 1000), games=100)
    print(f"\nuct@1000 against MCTSBot at 1,000 simulations on Hex 7 (target 40%): {result}")


SECTIONS = {run.__name__: run for run in (aec, vector, gumbel, uct, selfplay, match)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"unknown section {unknown.pop()!r}; the sections are {', '.join(SECTIONS)}")
    packages = ("numba", "torch", "pettingzoo", "open_spiel", "pgx", "mctx", "jax")
    print(processor(), *(f"{name} {version(name)}" for name in packages), sep=", ")
    print("\n| work | ours | peer | ratio | target |\n|---|---|---|---|---|")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
