"""Tianshou's PPO. It batches single environments and resets them itself: no autoreset."""

import gymnasium as gym
import tianshou
import torch
from common import ACTIONS, WALKS, Greedy, Network, main
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams

ENVS = 256
STEPS = 16
"""The number of actions that each environment takes between updates."""


class Actor(Network):
    """Tianshou gives arrays, and expects a recurrent state beside the logits."""

    def forward(self, obs, state=None, info=None):
        return super().forward(torch.as_tensor(obs)), state


class Critic(Network):
    """Returns the values, `[batch, 1]`, of observations that come as an array."""

    def forward(self, obs):
        return super().forward(torch.as_tensor(obs))


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    """Return a policy that has learned plain walks from the dense reward."""
    options = {"dataset": train_split.filter(**WALKS), "reward": "dense", "observation": "flat"}
    envs = DummyVectorEnv([lambda: gym.make("gSCAN-v0", view="egocentric", **options)] * ENVS)
    envs.seed(seed)

    torch.manual_seed(seed)
    actor = Actor(task, ACTIONS)
    policy = DiscreteActorPolicy(actor=actor, action_space=envs.action_space[0])
    settings = {"gamma": 0.9, "gae_lambda": 0.8, "ent_coef": 0.02, "max_batchsize": ENVS * STEPS}
    ppo = PPO(policy=policy, critic=Critic(task, 1), optim=AdamOptimizerFactory(3e-3), **settings)

    plan = OnPolicyTrainerParams(
        training_collector=Collector(ppo, envs, VectorReplayBuffer(ENVS * STEPS, ENVS)),
        max_epochs=1,
        epoch_num_steps=actions,
        collection_step_num_env_steps=ENVS * STEPS,
        update_step_num_repetitions=2,
        batch_size=1024,
        show_progress=False,
        verbose=False,
    )
    ppo.run_training(plan)
    return Greedy(lambda flat: actor(flat)[0], f"tianshou {tianshou.__version__}", actions)


if __name__ == "__main__":
    main(trained)
