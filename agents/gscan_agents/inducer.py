"""Teaching the inducer new adverbs, from Python."""

from gscan_agents.zoo.inducer.agent import teach
from gscan_agents.zoo.inducer.rules import Rules

__all__ = ["Rules", "teach"]
