"""TorchRL's PPO, on the single-seat environment."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, SerialEnv
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from hexenvs.wrappers import MaskInObservation
from hexzero.integrations.experiment import Experiment
from hexzero.integrations.networks import PolicyNetwork, ValueNetwork, masked

experiment = Experiment.from_command_line(__doc__)
envs = SerialEnv(
    16,
    lambda: GymWrapper(MaskInObservation(experiment.make_env()), categorical_action_encoding=True),
)
network = PolicyNetwork(experiment.game)
actor = ProbabilisticActor(
    TensorDictModule(network, in_keys=["observation"], out_keys=["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(ValueNetwork(experiment.game))
advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
objective = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimiser = torch.optim.Adam(objective.parameters(), lr=2e-3)

for rollout in Collector(envs, actor, frames_per_batch=1024):
    if not experiment.running():
        break
    with torch.no_grad():
        steps = advantage(rollout).reshape(-1)
    for _ in range(3):
        for chosen in torch.randperm(len(steps)).split(128):
            losses = objective(steps[chosen])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
torch.save(network.state_dict(), experiment.out / "actor.pt")

loaded = PolicyNetwork(experiment.game)
loaded.load_state_dict(torch.load(experiment.out / "actor.pt"))
experiment.report(
    lambda seen, mask: masked(loaded(torch.tensor(seen)), torch.tensor(mask)).argmax()
)
