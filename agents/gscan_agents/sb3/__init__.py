"""Stable-Baselines3 support: a native `VecEnv`, two features extractors, and scoring.

Example:
    >>> envs = GscanVecEnv(256, reward="command", view="egocentric")
    >>> model = PPO("MultiInputPolicy", envs, policy_kwargs=ATTENTION_KWARGS).learn(100_000)
    >>> result = gscan_env.evaluate(SB3Policy(model, view="egocentric"), gscan_env.load())
"""

from gscan_env.utils.extras import require_extra

require_extra("agents", "gscan_agents.sb3")
# ruff: noqa: E402
from gscan_agents.sb3.arguments import ATTENTION_KWARGS, POLICY_KWARGS
from gscan_agents.sb3.attention import AttentionExtractor
from gscan_agents.sb3.extractor import GscanExtractor
from gscan_agents.sb3.policy import SB3Policy
from gscan_agents.sb3.vec_env import GscanVecEnv

__all__ = [
    "ATTENTION_KWARGS",
    "POLICY_KWARGS",
    "AttentionExtractor",
    "GscanExtractor",
    "GscanVecEnv",
    "SB3Policy",
]
