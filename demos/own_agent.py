"""Your own agent in ten lines. It reads the grid and the command, and only ever walks east.

Run this file, or:  gscan evaluate demos/own_agent.py:WalkEast --limit 1000
"""

import numpy as np

import gscan_env
from gscan_env import Action


class WalkEast:
    def __init__(self, task):
        self.shapes = [task.vocabulary.ids[word] for word in ("square", "cylinder", "circle")]

    def act(self, observation):
        named = (observation["command"][:, :, None] == self.shapes).any(1)  # [batch, shape]
        grid = observation["grid"]  # [batch, row, column, 16]; shapes are 4 to 6, the agent is 11
        under_agent = (grid[..., 4:7] * grid[..., 11:12]).sum((1, 2))
        stop = (named * under_agent).any(1) | grid[:, :, -1, 11].any(1)
        return np.where(stop, Action.DONE, Action.WALK)


if __name__ == "__main__":
    data = gscan_env.load()
    result = gscan_env.evaluate(WalkEast(gscan_env.Task.of(data)), data, limit=1000)
    for split, scores in result["splits"].items():
        print(f"{split:16} exact match {scores['exact_match']:5.1f}")
