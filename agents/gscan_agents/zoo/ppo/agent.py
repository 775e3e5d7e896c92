"""The `ppo` agent: the pointer network, trained from reward by PPO."""

from typing import Any

import numpy as np

from gscan_agents import Agent
from gscan_agents.learners import PpoLearner
from gscan_agents.zoo.ppo.model import ActorCritic, PointerPpoConfig
from gscan_env import Examples, Task

_FIRST_LENGTHS = 2
"""A curriculum starts with this many of the demonstrations' lengths, the shortest ones."""


class CurriculumLearner(PpoLearner):
    """PPO that may start from an imitation run, and may meet short demonstrations first."""

    def __init__(self, config: PointerPpoConfig, model: ActorCritic, train: Examples) -> None:
        if config.start_from:
            model.start_from(config.start_from, Task.of(train))
        super().__init__(config, model, train)
        self._curriculum = config.curriculum

        # Each length that a demonstration has, shortest first, and how many of them are let in.
        self._lengths = np.unique(self.envs.episodes.examples.lengths).tolist()
        self._open_lengths = len(self._lengths)
        if config.curriculum:
            self._follow_curriculum(0.0)
            self.envs.start(np.arange(config.envs))

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Take a step of PPO, on the examples that are due."""
        if self._curriculum:
            self._follow_curriculum(spent)
        return super().step(number, spent)

    def _follow_curriculum(self, spent: float) -> None:
        """Let in the demonstrations' lengths that are due when this share of the budget is gone."""
        # The square keeps the agent on short episodes for longer, where rewards are found.
        progress = (spent / self._curriculum) ** 2
        count = min(_FIRST_LENGTHS + int(len(self._lengths) * progress), len(self._lengths))
        if count != self._open_lengths:
            self._open_lengths = count
            self.envs.episodes.set_filter(self._filter | {"length": self._lengths[:count]})


RECIPES: dict[str, dict[str, Any]] = {
    "cpu": {"steps": 300, "evaluations": 20},
    # This reward comes only at DONE, up to a hundred actions later, so it is discounted far less.
    "command": {
        "reward": "command",
        "gamma": 0.99,
        "gae_lambda": 0.9,
        "steps": 1200,
        "evaluations": 10,
        "dev_examples": 1000,
    },
}
AGENT = Agent(PointerPpoConfig, RECIPES, ActorCritic, CurriculumLearner, benchmarks=["gscan"])
