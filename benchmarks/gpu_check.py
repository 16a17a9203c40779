"""Try this machine's GPU: parity with the CPU, a run that resumes on the CPU, and speed.

make gpu-check ARGS="--blocks 8 --channels 96"
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import torch

import hexzero
from hexzero.config import resolve
from hexzero.nn.device import CPU
from hexzero.nn.evaluator import make_evaluator
from hexzero.nn.network import Network, weights_of
from hexzero.nn.parity import Difference, sample_observations
from hexzero.nn.probe import choose_device, describe_device, disagreement
from hexzero.selfplay.actor import ActorSpec
from hexzero.selfplay.placement import place
from hexzero.selfplay.pool import Pool

TOLERANCE = 0.05
CALLS = 100


def check_parity(device: torch.device) -> None:
    if fault := disagreement(device):
        sys.exit(fault)
    for name in ("tritium", "tritt", "mosaic", "trianglos"):
        agent = hexzero.load_agent("pretrained", game=name)
        game = agent.model.game
        planes, masks = sample_observations(game, 32)
        there = make_evaluator(agent._network(game, device), game, device)
        here = make_evaluator(agent._network(game, CPU), game, CPU, exact=True)
        difference = Difference.between(there(planes), here(planes), masks)
        started = time.monotonic()
        for _ in range(CALLS):
            there(planes)
        milliseconds = (time.monotonic() - started) / CALLS * 1000
        print(
            f"{name}: policies differ from the CPU's by {difference.policy:.4f} and values by "
            f"{difference.value:.4f}; a batch of 32 takes {milliseconds:.2f} ms"
        )
        if not max(difference) <= TOLERANCE:
            sys.exit(f"that is more than {TOLERANCE}")


def check_training(device: torch.device, minutes: float) -> None:
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        common = {"game": "tritium", "out": Path(folder, "run"), "on_iteration": lines.append}
        hexzero.train(minutes=minutes, device=device.type, **common)
        if not (trained := len(lines)):
            sys.exit(f"no iteration ended in {minutes:g} minutes; try more --minutes")
        print(f"trained on {lines[-1]['samples']:,} samples in {trained} iterations")
        agent = hexzero.train(iterations=1, device="cpu", workers=1, resume=True, **common)
    losses = lines[0]["loss"], lines[trained - 1]["loss"], lines[-1]["loss"]
    print("the loss went from {:.2f} to {:.2f}, and was {:.2f} resumed on the CPU".format(*losses))
    print(hexzero.play_match(agent, "random", games=40))


def our_speed(device: torch.device, arguments: argparse.Namespace) -> float:
    placement = place(arguments.workers, device.type)
    settings = {
        "network": {"blocks": arguments.blocks, "channels": arguments.channels},
        "search": {"simulations": arguments.simulations},
        "selfplay": {"games": max(1, arguments.games // placement.workers)},
    }
    config = resolve({"game": "hex", "options": {"size": 11}, **settings})
    game = config.make_game()
    network = Network(game, config.network, CPU)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.03)
    with closing(Pool(ActorSpec(game, config), device, placement, 0)) as pool:
        pool.publish(weights_of(network))
        pool.pause(False)
        for _warm_up_and_then_measure in range(2):
            started, positions = time.monotonic(), 0
            while time.monotonic() - started < arguments.seconds:
                positions += sum(report.positions for report in pool.collect(idle=True))
        return positions / (time.monotonic() - started)


def compare_speed(device: torch.device, arguments: argparse.Namespace) -> None:
    sizes = {name: vars(arguments)[name] for name in ("blocks", "channels", "games", "simulations")}
    print("Hex 11 self-play,", ", ".join(f"{number} {name}" for name, number in sizes.items()))
    ours = our_speed(device, arguments)
    print(f"hexzero on {device.type}: {ours:,.0f} positions/s", flush=True)
    torch.cuda.empty_cache()
    script = Path(__file__).with_name("pgx_selfplay.py")
    command = [sys.executable, script, *map(str, [*sizes.values(), arguments.seconds])]
    sharing = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    backend, theirs = subprocess.check_output(command, env=sharing, text=True).split()[-2:]
    print(f"Pgx + mctx on {backend}: {float(theirs):,.0f} positions/s")
    if (backend == "cpu") == (device.type == "cpu"):
        print(f"ratio: {ours / float(theirs):.2f}x")
    else:
        print("no ratio, since JAX ran on another kind of device")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="cpu rehearses the check without a GPU")
    parser.add_argument("--minutes", type=float, default=1, help="of training")
    sizes = {"blocks": 6, "channels": 64, "games": 1024, "simulations": 32, "workers": 4}
    for name, default in (sizes | {"seconds": 15}).items():
        parser.add_argument(f"--{name}", type=int, default=default, help="for the speed test")
    arguments = parser.parse_args()
    if arguments.device == "auto":
        arguments.device, reason = describe_device()
        if arguments.device == "cpu":
            sys.exit(f"there is no GPU to check: {reason}")
    device = choose_device(arguments.device)
    name = torch.cuda.get_device_name() if device.type == "cuda" else device.type
    print(f"{name}, PyTorch {torch.__version__}")
    check_parity(device)
    check_training(device, arguments.minutes)
    compare_speed(device, arguments)


if __name__ == "__main__":
    try:
        main()
    except hexzero.HexzeroError as error:
        sys.exit(str(error))
