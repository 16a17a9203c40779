"""AgileRL's PPO, on the batched single-seat environment."""

import gymnasium
from agilerl.algorithms import PPO
from agilerl.rollouts import collect_rollouts

from hexenvs.wrappers import FlatObservations
from hexzero.integrations.experiment import Experiment

experiment = Experiment.from_command_line(__doc__)
# AgileRL takes an image's smallest axis for its channels, which is wrong on a small board.
envs = FlatObservations(
    gymnasium.make_vec(experiment.env_id, 16, illegal="raise", **experiment.game.options)
)
agent = PPO(
    envs.single_observation_space,
    envs.single_action_space,
    num_envs=envs.num_envs,
    net_config={"latent_dim": 128, "encoder_config": {"hidden_size": [128]}},
    learn_step=1024,
    batch_size=128,
    update_epochs=3,
    lr=1e-3,
    gamma=1.0,
    gae_lambda=0.8,
)
carried = {}
while experiment.running():
    # It takes the mask from info["action_mask"], and nowhere else.
    _, *state = collect_rollouts(agent, envs, **carried)
    carried = dict(zip(("last_obs", "last_done", "last_scores", "last_info"), state, strict=True))
    agent.learn()
agent.save_checkpoint(str(experiment.out / "agent.pt"))

loaded = PPO.load(str(experiment.out / "agent.pt"))
experiment.report(lambda seen, mask: loaded.get_action(seen.reshape(1, -1), mask[None])[0][0])
