"""Which examples the self-imitation learner spends its episodes on."""

import pytest
import torch
from torch import nn

from gscan_agents.learners import SelfImitationConfig, SelfImitationLearner, StepModel
from gscan_env import Action, Dataset, Example

ON_THE_TARGET = Example("walk to a circle", (0, 0), [("circle", "red", 1, 0, 0)])
BESIDE_THE_TARGET = Example("walk to a circle", (0, 0), [("circle", "red", 1, 0, 1)])


class StopsAtOnce(StepModel):
    """It is right where it starts on the target, and it cannot learn anything else."""

    def __init__(self):
        super().__init__()
        self.unused = nn.Parameter(torch.zeros(1))

    def policy(self, task):
        raise NotImplementedError

    def forward(self, observations):
        logits = 50 * torch.eye(len(Action))[Action.DONE] + 0 * self.unused
        logits = logits.repeat(len(observations["history"]), 1)
        return logits, logits[:, 0]


@pytest.mark.parametrize(("retries", "share_of_failures"), [(0, 0.5), (30, 0.95)])
def test_it_retries_the_examples_on_which_its_best_actions_fail(retries, share_of_failures):
    train = Dataset.from_examples({"train": [ON_THE_TARGET, BESIDE_THE_TARGET]})["train"]
    config = SelfImitationConfig(envs=64, rollout=100, updates=1, batch_size=2, retries=retries)
    progress = SelfImitationLearner(config, StopsAtOnce(), train).step(0, spent=0.0)
    # Random actions spoil some episodes, so it fails a little more often than half the time.
    assert 1 - progress["episode_reward"] == pytest.approx(share_of_failures + 0.05, abs=0.07)
