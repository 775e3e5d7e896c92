"""Stable-Baselines3's stock PPO on stacked `box` observations. Autoreset: SameStep."""

import stable_baselines3 as sb3
from common import WALKS, main
from stable_baselines3.common.vec_env import VecFrameStack

from gscan_agents.sb3 import GscanVecEnv, SB3Policy


def trained(task, train_split, seed: int = 0, actions: int = 3_000_000):
    env = GscanVecEnv(256, dataset=train_split, filter=WALKS, reward="dense", observation="box")
    settings = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "gamma": 0.5, "ent_coef": 0.02}
    model = sb3.PPO("MultiInputPolicy", VecFrameStack(env, 2), 2e-3, seed=seed, **settings)
    policy = SB3Policy(model.learn(actions), observation="box", frames=2)
    library = f"stable-baselines3 {sb3.__version__}"
    policy.result_entries = {"library": library, "budget": f"{actions:,} actions"}
    return policy


if __name__ == "__main__":
    main(trained)
