"""A whole AlphaZero for Hex 5 in plain PyTorch: python examples/alphazero.py [MINUTES]"""

import random
import sys
import time
from collections import deque

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

import hexenvs
import hexzero

MINUTES = float(sys.argv[1]) if sys.argv[1:] else 4
GAMES, SIMULATIONS, WINDOW, BATCH, CHANNELS = 64, 16, 20_000, 128, 32


class Network(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.stem = nn.Conv2d(len(game.plane_names), CHANNELS, 3, padding=1)
        self.layers = nn.ModuleList(nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1) for _ in range(4))
        self.policy = nn.Linear(CHANNELS * game.board.cells, game.num_actions)
        self.value = nn.Linear(CHANNELS, 1)

    def forward(self, observations):
        features = self.stem(observations).relu()
        for layer in self.layers:
            features = features + layer(features).relu()
        return self.policy(features.flatten(1)), self.value(features.mean((2, 3)))[:, 0].tanh()


@torch.no_grad()
def evaluate(observations, masks):
    return network(torch.from_numpy(observations))


def self_play():
    """Moves once in every game, and yields the samples of those that have ended."""
    step, histories = games.reset(), [[] for _ in range(GAMES)]
    while True:
        found = search(games, seed=rng)
        rows = zip(step.observation, step.action_mask, found.policy, step.seat, strict=True)
        for history, row in zip(histories, rows, strict=True):
            history.append(row)
        step, samples = games.step(found.action), []
        for index in np.flatnonzero(step.done):
            # Seats need not alternate, so each sample takes the result of the seat that acted.
            samples += [(*row, step.rewards[index, seat]) for *row, seat in histories[index]]
            histories[index] = []
        yield samples


def learn(samples):
    columns = (torch.from_numpy(np.array(column)) for column in zip(*samples, strict=True))
    observations, masks, policies, results = columns
    logits, values = network(observations)
    policy_loss = F.cross_entropy(logits.masked_fill(masks == 0, -1e9), policies)
    optimiser.zero_grad()
    (policy_loss + F.mse_loss(values, results)).backward()
    optimiser.step()


torch.set_num_threads(1)  # layers this small gain nothing from more
torch.manual_seed(0)
random.seed(0)
rng = np.random.default_rng(0)
games = hexenvs.vector_env("hex", GAMES, size=5, dtype="float32", channels_first=True)
network = Network(games.game)
optimiser = torch.optim.AdamW(network.parameters(), lr=2e-3)
search = hexzero.Search(games, evaluate, SIMULATIONS, root_actions=8)
window, deadline = deque(maxlen=WINDOW), time.monotonic() + 60 * MINUTES

for samples in self_play():
    window += samples
    if len(window) >= BATCH:
        learn(random.sample(window, BATCH))
    if time.monotonic() > deadline:
        break

agent = hexzero.Agent.from_search(search, "alphazero").with_simulations(64)
match = hexzero.play_match(agent, "uct@100", game=games.game, games=200)
print(f"{agent.name} against uct@100: {match}")
