"""Stable-Baselines3's PPO learns to walk, push and pull from reward alone."""

import sys

import gymnasium as gym
from stable_baselines3 import PPO

import gscan_env
from gscan_agents.sb3 import ATTENTION_KWARGS, GscanVecEnv, SB3Policy

actions, tests = map(int, sys.argv[1:] or [2_000_000, 1000])
level = gym.spec("gSCAN-Interact-v0").kwargs
settings = {"n_steps": 16, "batch_size": 512, "n_epochs": 1, "gamma": 0.95, "gae_lambda": 0.8}
settings |= {"learning_rate": 5e-3, "ent_coef": 0.05, "policy_kwargs": ATTENTION_KWARGS, "seed": 0}
model = PPO("MultiInputPolicy", GscanVecEnv(512, **level), **settings).learn(actions)

policy, data = SB3Policy(model, view="egocentric"), gscan_env.load()
for split in ["random", "yellow_squares", "red_squares", "novel_direction", "relativity"]:
    rollouts = gscan_env.roll_out(policy, data[split].filter(adverb=None).sample(tests))
    print(f"{split}: {rollouts.obeyed.mean():.0%} of the commands obeyed")

env = gym.make("gSCAN-Interact-v0", split="red_squares", render_mode="human")
observation, ended = env.reset(seed=0)[0], False
while not ended:
    observation, _, done, cut, _ = env.step(model.predict(observation, deterministic=True)[0])
    ended = done or cut
