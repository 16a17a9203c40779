"""A Stable-Baselines3 model on a ladder with hexzero's players.

Run this file to train a model on Hex 4 and rate it. The saved model then plays in any command:

    hexzero --import examples/sb3_ladder.py ladder sb3_ladder:policy uct@10 --game hex -o size=4
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import hexzero
from hexzero.integrations.sb3 import BoardExtractor

MODEL = Path("runs/sb3_ladder/model.zip")
OPTIONS = {"size": 4}


def train(steps: int) -> None:
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env("hexenvs:hexenvs/Hex-v0", n_envs=16, env_kwargs=OPTIONS),
        policy_kwargs={"features_extractor_class": BoardExtractor},
        n_steps=32,
        n_epochs=3,
        learning_rate=1e-3,
        gamma=1.0,
        seed=0,
    )
    MODEL.parent.mkdir(parents=True, exist_ok=True)
    model.learn(steps).save(MODEL)


@cache
def saved_model() -> MaskablePPO:
    if not MODEL.exists():
        raise hexzero.HexzeroError(f"there is no {MODEL}; run examples/sb3_ladder.py first")
    return MaskablePPO.load(MODEL, device="cpu")


def policy(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """A batch of positions arrives just as the single-seat environment shows them."""
    return saved_model().predict(observations, action_masks=masks, deterministic=True)[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train a model on Hex 4, and rate it.")
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--games", type=int, default=100, help="for each pair")
    arguments = parser.parse_args()
    train(arguments.steps)
    players = [hexzero.Agent.from_policy(policy, name="ppo"), "random", "uct@10", "uct@100"]
    print(hexzero.rate(players, game="hex", options=OPTIONS, games=arguments.games))
