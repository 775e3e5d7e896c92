"""The pointer network of `imitation`, trained from reward by PPO."""

KINDS = {"ppo": "agent:AGENT"}
