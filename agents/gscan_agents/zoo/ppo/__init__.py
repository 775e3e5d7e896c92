"""Reinforcement learning with Stable-Baselines3's PPO."""

KINDS = {"ppo": "agent:AGENT"}
