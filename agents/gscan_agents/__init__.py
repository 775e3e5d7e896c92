"""Agents for gSCAN, their trainer, and the `gscan` command.

The names in `__all__`, here and in `gscan_agents.sb3`, are the public interface. Importing this
package does not import torch.
"""

from gscan_agents.loading import load_agent
from gscan_agents.training import train

__all__ = ["load_agent", "train"]
