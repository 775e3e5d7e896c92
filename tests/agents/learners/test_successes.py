"""The memory of the self-imitation learner."""

import numpy as np
import pytest

from gscan_agents.learners.successes import Successes
from gscan_env import Action


def remember(memory, commands, first=0):
    indices = first + np.arange(len(commands))
    memory.add(indices, np.array(commands), indices[:, None])


def test_a_new_episode_replaces_the_oldest():
    memory = Successes(capacity=3, max_steps=1, command_length=1)
    remember(memory, [[1], [1]])
    remember(memory, [[1], [1]], first=2)
    assert len(memory) == 3
    assert sorted(memory.indices) == sorted(memory.actions[:, 0]) == [1, 2, 3]


def test_a_rare_word_is_replayed_as_often_as_a_common_one():
    memory = Successes(capacity=200, max_steps=1, command_length=1)
    memory.add(np.arange(100), np.array([[2]] + 99 * [[1]]), np.full((100, 1), Action.WALK))
    assert memory.cumulative_chances()[0] == pytest.approx(0.5)


def test_a_known_word_with_a_new_action_is_rare_too():
    memory = Successes(capacity=200, max_steps=1, command_length=1)
    actions = [[Action.PUSH]] + 99 * [[Action.WALK]]
    memory.add(np.arange(100), np.ones((100, 1), int), np.array(actions))
    assert memory.cumulative_chances()[0] == pytest.approx(0.5)
