"""DAgger with the `imitation` package, and the environment's expert as the teacher.

Install that package first and gscan-env after it, since it pins a Gymnasium that is too old for us.
It works with the newer one, although pip warns of the conflict.
"""

import tempfile
from importlib.metadata import version

import numpy as np
import torch
from common import ENVIRONMENT, WIDTH, FlatFeatures, Greedy, main
from imitation.algorithms.bc import BC
from imitation.algorithms.dagger import DAggerTrainer, LinearBetaSchedule
from imitation.util import logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from gscan_agents.sb3 import GscanVecEnv

ENVS = 8
ROUNDS = 4


class Extractor(BaseFeaturesExtractor):
    """Our features in the form that an SB3 policy takes."""

    def __init__(self, observation_space, task):
        super().__init__(observation_space, WIDTH)
        self.body = FlatFeatures(task)

    def forward(self, flat):
        return self.body(flat)


def trained(task, train_split, seed: int = 0, actions: int = 16_000):
    """Return a policy that has learned plain walks from the expert's labels."""
    # The package's DAgger takes no dictionary as an observation.
    env = GscanVecEnv(ENVS, dataset=train_split, observation="flat", **ENVIRONMENT)
    env.seed(seed)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    policy = ActorCriticPolicy(
        **spaces,
        lr_schedule=lambda _: 0.0,  # BC brings its own optimiser.
        net_arch=[],
        ortho_init=False,
        features_extractor_class=Extractor,
        features_extractor_kwargs={"task": task},
    )

    with tempfile.TemporaryDirectory() as folder:
        quiet = logger.configure(folder, format_strs=[])
        cloning = BC(
            **spaces,
            policy=policy,
            rng=rng,
            batch_size=128,
            optimizer_kwargs={"lr": 3e-3},
            custom_logger=quiet,
        )
        dagger = DAggerTrainer(
            venv=env,
            scratch_dir=folder,
            bc_trainer=cloning,
            beta_schedule=LinearBetaSchedule(ROUNDS),  # The expert's share of the actions falls.
            rng=rng,
            custom_logger=quiet,
        )
        for _ in range(ROUNDS):
            # The collector records the expert's action, and takes either that or the policy's.
            collector = dagger.create_trajectory_collector()
            collector.reset()
            for _ in range(actions // (ROUNDS * ENVS)):
                collector.step(env.expert_actions())
            dagger.extend_and_update({"n_epochs": 8, "progress_bar": False})

    def logits(flat):
        return policy.get_distribution(flat.to(policy.device)).distribution.logits.cpu()

    return Greedy(logits, f"imitation {version('imitation')}", actions)


if __name__ == "__main__":
    main(trained)
