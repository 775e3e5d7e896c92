"""Behaviour cloning and DAgger, with a network that only records what it is given."""

import pytest
import torch
from torch import nn

from gscan_agents.learners import ImitationConfig, ImitationLearner, StepModel
from gscan_env import Action, Dataset, Example

EAST_TWICE = Example("walk to a circle", (0, 0), [("circle", "red", 1, 0, 2)])


class TurnsLeft(StepModel):
    """It always turns left. The gradient of its last logits tells which labels it was given."""

    def __init__(self):
        super().__init__()
        self.bias = nn.Parameter(torch.eye(len(Action))[Action.TURN_LEFT])

    def policy(self, task):
        raise NotImplementedError

    def forward(self, observations):
        self.observations = observations
        self.logits = self.bias.repeat(len(observations["history"]), 1)
        if self.logits.requires_grad:
            self.logits.retain_grad()
        return self.logits, self.logits[:, 0]

    @property
    def labels(self):
        return self.logits.grad.argmin(1).tolist()


def after_one_step(dagger=0.0, **observed_as):
    model, train = TurnsLeft(), Dataset.from_examples({"train": [EAST_TWICE]})["train"]
    vars(model).update(observed_as)
    config = ImitationConfig(batch_size=1, rollout=4, dagger=dagger)
    ImitationLearner(config, model, train).step(0, spent=1.0)
    return model


@pytest.mark.parametrize(("observation", "key"), [("grid", "grid"), ("pixels", "image")])
def test_cloning_shows_the_demonstration_in_the_view_that_is_asked_for(observation, key):
    model = after_one_step(observation=observation, view="egocentric", view_size=3)
    assert model.labels == [Action.WALK, Action.WALK, Action.DONE, Action.WALK]
    assert set(model.observations) == {key, "command", "history", "heading"}
    assert model.observations["history"][:, -1].tolist() == [7, Action.WALK, Action.WALK, 7]


def test_dagger_labels_the_states_that_the_policy_reaches():
    facing_east, facing_north = after_one_step(dagger=1.0).labels[:2]
    assert (facing_east, facing_north) == (Action.WALK, Action.TURN_RIGHT)
