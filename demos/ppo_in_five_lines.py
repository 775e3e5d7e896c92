"""PPO learns to walk to the object that a command names, from reward alone.

Usage: python demos/ppo_in_five_lines.py [ACTIONS]
"""

import sys

from stable_baselines3 import PPO

import gscan_env
from gscan_agents.sb3 import POLICY_KWARGS, GscanVecEnv, SB3Policy

actions = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000

walks = {"verb": "walk", "adverb": None}
env = GscanVecEnv(256, reward="dense", filter=walks)
settings = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "learning_rate": 2e-3, "gamma": 0.9}
model = PPO("MultiInputPolicy", env, policy_kwargs=POLICY_KWARGS, ent_coef=0.02, seed=0, **settings)
model.learn(actions)

scores = gscan_env.evaluate(SB3Policy(model), gscan_env.load()["A"].filter(**walks))
print("exact match on plain walks in A:", scores["splits"]["random"]["exact_match"])
