"""The memory of the self-imitation learner."""

import numpy as np
import pytest

from gscan_agents.learners.successes import Successes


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
    remember(memory, [[2]] + 99 * [[1]])
    assert memory.cumulative_chances()[0] == pytest.approx(0.5)
