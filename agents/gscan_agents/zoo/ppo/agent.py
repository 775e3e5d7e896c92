"""The `ppo` agent: the pointer network, trained from reward by Stable-Baselines3's PPO."""

from typing import Any

from gscan_agents import Agent
from gscan_agents.zoo.ppo.config import PpoConfig
from gscan_agents.zoo.ppo.learner import PpoLearner
from gscan_agents.zoo.ppo.model import ActorCritic
from gscan_env import Examples, Task


def make_learner(config: PpoConfig, model: ActorCritic, train: Examples) -> PpoLearner:
    """Return the learner, after giving the model the weights that `start_from` names."""
    if config.start_from:
        model.start_from(config.start_from, Task.of(train))
    return PpoLearner(config, model, train)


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
AGENT = Agent(PpoConfig, RECIPES, ActorCritic, make_learner, benchmarks=["gscan"])
