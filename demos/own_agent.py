"""Your own agent, with no learning. It reads the grid and the command, and only ever walks east.

Run this file, or:  gscan evaluate demos/own_agent.py:WalkEast --limit 1000
"""

import numpy as np

import gscan_env
from gscan_env import Action


class WalkEast:
    """Walks until it stands on the shape that the command names, or at the grid's edge."""

    def __init__(self, task):
        self.shape_words = [task.vocabulary.ids[shape] for shape in task.world.shapes]
        self.shape_channels = [task.channels.index(shape) for shape in task.world.shapes]
        self.agent_channel = task.channels.index("agent")

    def act(self, observation):
        """Return one action for each observation of a batch."""
        grid = observation["grid"]  # [batch, row, column, channel]
        agent = grid[..., self.agent_channel] == 1  # [batch, row, column]
        under_agent = grid[agent][:, self.shape_channels] == 1  # [batch, shape]
        named = (observation["command"][:, :, None] == self.shape_words).any(1)  # [batch, shape]

        has_arrived = (named & under_agent).any(1)
        in_last_column = agent[:, :, -1].any(1)
        return np.where(has_arrived | in_last_column, Action.DONE, Action.WALK)


if __name__ == "__main__":
    data = gscan_env.load()
    result = gscan_env.evaluate(WalkEast(gscan_env.Task.of(data)), data, limit=1000)
    for split, scores in result["splits"].items():
        print(f"{split:16} exact match {scores['exact_match']:5.1f}")
