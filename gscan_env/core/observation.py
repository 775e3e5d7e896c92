"""What the agent is shown."""

HISTORY = 8
