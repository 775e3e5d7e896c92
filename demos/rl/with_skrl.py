"""skrl's PPO on the native batch. skrl expects the autoreset mode SameStep."""

import gymnasium as gym
import skrl
from common import ACTIONS, ENVIRONMENT, Greedy, Network, main
from skrl.agents.torch.ppo import PPO
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.trainers.torch import SequentialTrainer

ENVS = 256
STEPS = 16
"""The number of actions that each environment takes between updates."""


class Actor(CategoricalMixin, Model):
    """A network of logits, in the form that skrl takes."""

    def __init__(self, network, **spaces):
        Model.__init__(self, **spaces)
        CategoricalMixin.__init__(self)
        self.network = network

    def compute(self, inputs, role):
        return self.network(inputs["observations"]), {}


class Critic(DeterministicMixin, Model):
    """A network of values, in the form that skrl takes."""

    def __init__(self, network, **spaces):
        Model.__init__(self, **spaces)
        DeterministicMixin.__init__(self)
        self.network = network

    def compute(self, inputs, role):
        return self.network(inputs["observations"]), {}


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    """Return a policy that has learned plain walks from the dense reward."""
    skrl.utils.set_seed(seed)
    options = {"dataset": train_split, "reward": "dense", "observation": "flat"} | ENVIRONMENT
    env = wrap_env(gym.make_vec("gSCAN-v0", ENVS, autoreset_mode="SameStep", **options))

    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    logits = Network(task, ACTIONS)
    models = {"policy": Actor(logits, **spaces), "value": Critic(Network(task, 1), **spaces)}
    settings = {
        "rollouts": STEPS,
        "learning_epochs": 2,
        "mini_batches": 4,
        "learning_rate": 3e-3,
        "discount_factor": 0.9,
        "gae_lambda": 0.8,
        "entropy_loss_scale": 0.02,
        "experiment": {"write_interval": 0, "checkpoint_interval": 0},  # It writes no files.
    }
    memory = RandomMemory(memory_size=STEPS, num_envs=ENVS)
    agent = PPO(models=models, memory=memory, cfg=settings, **spaces)

    plan = {"timesteps": actions // ENVS, "headless": True, "disable_progressbar": True}
    SequentialTrainer(env=env, agents=agent, cfg=plan).train()
    return Greedy(logits.cpu(), f"skrl {skrl.__version__}", actions)


if __name__ == "__main__":
    main(trained)
