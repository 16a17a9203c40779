"""Tianshou's PPO, on the single-seat environment."""

import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import ProbabilisticActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.torch_utils import policy_within_training_step

from hexzero.integrations.experiment import Experiment
from hexzero.integrations.tianshou import Critic, MaskedActor, wrap

STEPS, ENVS = 1024, 16

experiment = Experiment.from_command_line(__doc__)
envs = DummyVectorEnv([lambda: wrap(experiment.make_env())] * ENVS)
policy = ProbabilisticActorPolicy(
    actor=MaskedActor(experiment.game),
    dist_fn=lambda logits: torch.distributions.Categorical(logits=logits),
    action_space=envs.action_space[0],
    action_scaling=False,
)
algorithm = PPO(
    policy=policy,
    critic=Critic(experiment.game),
    optim=AdamOptimizerFactory(lr=2e-3),
    gamma=1.0,
    gae_lambda=0.8,
)
collector = Collector(algorithm, envs, VectorReplayBuffer(STEPS, ENVS))
collector.reset()
while experiment.running():
    with policy_within_training_step(policy):
        collector.collect(n_step=STEPS)
        algorithm.update(collector.buffer, batch_size=128, repeat=3)
    collector.reset_buffer(keep_statistics=True)
torch.save(policy.actor.state_dict(), experiment.out / "actor.pt")

loaded = MaskedActor(experiment.game)
loaded.load_state_dict(torch.load(experiment.out / "actor.pt"))
experiment.report(lambda seen, mask: loaded({"obs": seen, "mask": mask})[0].argmax())
