"""Masked PPO in plain PyTorch. One network plays both seats of `hexenvs.vector_env`."""

import torch
from torch import nn
from torch.distributions import Categorical

import hexenvs
from hexzero.integrations.experiment import Experiment

GAMES, STEPS, BATCH, EPOCHS = 128, 16, 256, 2
TRACE, CLIP, ENTROPY = 0.8, 0.2, 0.01


class ActorCritic(nn.Module):
    def __init__(self, game, channels=32):
        super().__init__()
        self.slots = torch.as_tensor(game.board.slots)  # where each cell lies in the flat grid
        self.trunk = nn.Sequential(
            nn.Conv2d(len(game.plane_names), channels, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
        )
        self.by_cell = nn.Conv2d(channels, len(game.action_planes), 1)
        self.overall = nn.Linear(channels, 1 + len(game.special_actions))

    def forward(self, observations, masks):
        features = self.trunk(observations)
        overall = self.overall(features.mean(dim=(2, 3)))
        by_cell = self.by_cell(features).flatten(2)[:, :, self.slots].flatten(1)
        logits = torch.cat([by_cell, overall[:, 1:]], dim=1).masked_fill(masks == 0, -1e9)
        return Categorical(logits=logits), overall[:, 0]


@torch.no_grad()
def collect(network, games, step):
    """Seats need not alternate, so returns are kept from seat 0's side and turned by `side`."""
    rows, outcomes = [], []
    for number in range(STEPS + 1):
        seen, masks = torch.from_numpy(step.observation), torch.from_numpy(step.action_mask)
        side = 1 - 2 * torch.from_numpy(step.seat)
        policy, value = network(seen, masks)
        if number < STEPS:
            actions = policy.sample()
            rows.append((seen, masks, actions, policy.log_prob(actions), value))
            step = games.step(actions.numpy())
            result = torch.from_numpy(step.rewards[:, 0])
            outcomes.append((side, side * value, result, torch.from_numpy(step.done)))
    returns, ahead = [], side * value
    for side, value, result, done in reversed(outcomes):
        ahead = torch.where(done, result, ahead)
        returns.insert(0, side * ahead)
        ahead = TRACE * ahead + (1 - TRACE) * value
    return step, [*map(torch.cat, zip(*rows, strict=True)), torch.cat(returns)]


def improve(network, optimiser, rollout):
    for _ in range(EPOCHS):
        for chosen in torch.randperm(GAMES * STEPS).split(BATCH):
            seen, masks, actions, old_log, old_value, target = (part[chosen] for part in rollout)
            policy, value = network(seen, masks)
            advantage = target - old_value
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            ratio = (policy.log_prob(actions) - old_log).exp()
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            loss = (value - target).square() / 2 - gain - ENTROPY * policy.entropy()
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()


experiment = Experiment.from_command_line(__doc__)
game = experiment.game
games = hexenvs.vector_env(game.id, GAMES, dtype="float32", channels_first=True, **game.options)
network, step = ActorCritic(game), games.reset()
optimiser = torch.optim.Adam(network.parameters(), lr=2e-3)
while experiment.running():
    step, rollout = collect(network, games, step)
    improve(network, optimiser, rollout)
torch.save(network.state_dict(), experiment.out / "network.pt")

loaded = ActorCritic(game)
loaded.load_state_dict(torch.load(experiment.out / "network.pt"))
experiment.report(
    lambda seen, mask: loaded(torch.tensor(seen)[None], torch.tensor(mask)[None])[0].mode
)
