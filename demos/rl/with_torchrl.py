"""TorchRL's PPO on the native batch. TorchRL takes a batch with the autoreset mode SameStep."""

import math

import gymnasium as gym
import torch
import torchrl
from common import ACTIONS, ENVIRONMENT, Greedy, Network, main
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

ENVS = 256
STEPS = 16
"""The number of actions that each environment takes between updates."""
EPOCHS = 2
BATCH_SIZE = 1024


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    """Return a policy that has learned plain walks from the dense reward."""
    options = {"dataset": train_split, "reward": "dense", "observation": "flat"} | ENVIRONMENT
    batch = gym.make_vec("gSCAN-v0", ENVS, autoreset_mode="SameStep", **options)
    env = GymWrapper(batch, categorical_action_encoding=True)
    env.set_seed(seed)

    torch.manual_seed(seed)
    logits = Network(task, ACTIONS)
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
        default_interaction_type="random",
    )
    critic = ValueOperator(Network(task, 1))
    advantage = GAE(gamma=0.9, lmbda=0.8, value_network=critic, deactivate_vmap=True)
    objective = ClipPPOLoss(actor, critic, entropy_coeff=0.02, normalize_advantage=True)
    optimizer = torch.optim.Adam(objective.parameters(), 3e-3)

    rollout_size = ENVS * STEPS
    total = math.ceil(actions / rollout_size) * rollout_size  # TorchRL wants whole rollouts.
    for rollout in Collector(env, actor, frames_per_batch=rollout_size, total_frames=total):
        with torch.no_grad():
            steps = advantage(rollout).reshape(-1)
        order = torch.cat([torch.randperm(len(steps)) for _ in range(EPOCHS)])
        for rows in order.split(BATCH_SIZE):
            losses = objective(steps[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            torch.nn.utils.clip_grad_norm_(objective.parameters(), 0.5)
            optimizer.step()
    return Greedy(logits, f"torchrl {torchrl.__version__}", actions)


if __name__ == "__main__":
    main(trained)
