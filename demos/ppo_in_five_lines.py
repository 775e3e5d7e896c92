"""PPO learns to walk to the object that a command names, from reward alone."""

import argparse

from stable_baselines3 import PPO

import gscan_env
from gscan_agents.sb3 import POLICY_KWARGS, GscanVecEnv, SB3Policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("actions", nargs="?", type=int, default=2_000_000)
arguments = parser.parse_args()

walks = {"verb": "walk", "adverb": None}
env = GscanVecEnv(256, reward="dense", filter=walks)
settings = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "learning_rate": 2e-3, "gamma": 0.9}
model = PPO("MultiInputPolicy", env, policy_kwargs=POLICY_KWARGS, ent_coef=0.02, seed=0, **settings)
model.learn(arguments.actions)

scores = gscan_env.evaluate(SB3Policy(model), gscan_env.load()["A"].filter(**walks))
print("exact match on plain walks in A:", scores["splits"]["random"]["exact_match"])
