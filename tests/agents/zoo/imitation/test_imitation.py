"""The learner of the `imitation` agent, with another network."""

import numpy as np
import pytest
import torch
from torch import nn

from gscan_agents.zoo.imitation.learner import (
    ImitationLearner,
    ImitationLearnerConfig,
    ImitationModel,
)
from gscan_env import Action, Dataset, Example

EAST_TWICE = Example("walk to a circle", (0, 0), [("circle", "red", 1, 0, 2)])


class TurnsLeft(ImitationModel):
    """It always turns left, and keeps the batch that it was last given."""

    def __init__(self):
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(len(Action)))

    def policy(self, task):
        return self

    def act(self, observation):
        return np.full(len(observation["history"]), Action.TURN_LEFT)

    def loss(self, observations, labels, examples):
        self.observations, self.labels = observations, labels.tolist()
        return -self.logits.log_softmax(0)[self.tensor(labels)].mean()


def after_one_step(dagger=0.0, **observed_as):
    model, train = TurnsLeft(), Dataset.from_examples({"train": [EAST_TWICE]})["train"]
    config = ImitationLearnerConfig(batch_size=1, dagger=dagger)
    ImitationLearner(config, model, train, **observed_as).step(0, spent=1.0)
    return model


@pytest.mark.parametrize(("observation", "key"), [("grid", "grid"), ("pixels", "image")])
def test_cloning_shows_the_demonstration_in_the_view_that_is_asked_for(observation, key):
    model = after_one_step(observation=observation, view="egocentric", view_size=3)
    assert model.labels == [Action.WALK, Action.WALK, Action.DONE]
    assert set(model.observations) == {key, "command", "history", "heading"}
    assert len(model.observations[key]) == len(model.labels)


def test_dagger_labels_the_states_that_the_policy_reaches():
    facing_east, facing_north = after_one_step(dagger=1.0).labels[:2]
    assert (facing_east, facing_north) == (Action.WALK, Action.TURN_RIGHT)
