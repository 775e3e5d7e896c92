"""Teaching the inducer new adverbs, from Python."""

from gscan_agents.zoo.inducer.rules import Rules
from gscan_agents.zoo.inducer.teaching import teach

__all__ = ["Rules", "teach"]
