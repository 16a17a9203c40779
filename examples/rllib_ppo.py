"""RLlib's multi-agent PPO, with one masked policy that plays both seats."""

import torch

from hexzero.integrations.experiment import Experiment
from hexzero.integrations.local_ray import local_ray

experiment = Experiment.from_command_line(__doc__)
settings = {"game": experiment.game.id, "options": experiment.game.options}

with local_ray():
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module import RLModule, RLModuleSpec
    from ray.tune import register_env

    from hexzero.integrations.rllib import MaskedModule, make_env

    register_env("hexenvs", make_env)
    algorithm = (
        PPOConfig()
        .environment("hexenvs", env_config=settings, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule, model_config=settings))
        .training(train_batch_size_per_learner=1024, minibatch_size=128, num_epochs=3)
        .training(lr=2e-3, gamma=1.0, lambda_=0.8, clip_param=0.2, use_kl_loss=False)
        .build_algo()
    )
    while experiment.running():
        algorithm.train()
    algorithm.get_module("shared").save_to_path(experiment.out / "module")
    algorithm.stop()
    loaded = RLModule.from_checkpoint(experiment.out / "module")


def policy(seen, mask):
    observation = {"observation": torch.tensor(seen)[None], "action_mask": torch.tensor(mask)[None]}
    return loaded.forward_inference({"obs": observation})["action_dist_inputs"].argmax()


experiment.report(policy)
