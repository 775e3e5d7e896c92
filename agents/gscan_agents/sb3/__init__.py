"""Stable-Baselines3 support: a native `VecEnv`, a features extractor, and scoring.

Example:
    >>> envs = GscanVecEnv(256, reward="dense")
    >>> model = PPO("MultiInputPolicy", envs, policy_kwargs=POLICY_KWARGS).learn(100_000)
    >>> result = gscan_env.evaluate(SB3Policy(model), gscan_env.load(), limit=100)
"""

from gscan_env.utils.extras import require_extra

require_extra("agents", "gscan_agents.sb3")
# ruff: noqa: E402
from gscan_agents.sb3.extractor import POLICY_KWARGS, GscanExtractor
from gscan_agents.sb3.policy import SB3Policy
from gscan_agents.sb3.vec_env import GscanVecEnv

__all__ = ["POLICY_KWARGS", "GscanExtractor", "GscanVecEnv", "SB3Policy"]
