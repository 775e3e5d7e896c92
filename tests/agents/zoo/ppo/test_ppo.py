"""The `ppo` agent: its step limit, its curriculum, and how its weights are picked."""

import warnings

import pytest
import torch

import gscan_env
from gscan_agents import load_agent, train
from gscan_agents.zoo.ppo.agent import CurriculumLearner
from gscan_agents.zoo.ppo.model import ActorCritic, PointerPpoConfig
from gscan_env import GscanError, Task
from gscan_env.step_limit import ShortStepLimitWarning

TINY = {"width": 8, "envs": 8, "rollout": 4, "batch_size": 32}


def learner_of(examples, **settings):
    torch.manual_seed(0)
    config = PointerPpoConfig(**TINY, **settings)
    return CurriculumLearner(config, ActorCritic(config, Task.of(examples)), examples)


@pytest.mark.parametrize(("max_steps", "expected"), [(None, 0), (5, 1)])
def test_only_a_short_step_limit_warns_and_only_once(data, max_steps, expected):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        learner = learner_of(data["dev"], max_steps=max_steps, curriculum=1.0)
        for number, spent in enumerate([0.0, 0.5, 0.9]):
            learner.step(number, spent)
    assert [each.category for each in said].count(ShortStepLimitWarning) == expected


@pytest.mark.filterwarnings("ignore:max_steps=1 is too few")
def test_a_limit_that_leaves_no_reward_is_refused(data):
    with pytest.raises(GscanError, match="no reward to learn from"):
        learner_of(data["dev"], reward="exact", max_steps=1)


def test_the_curriculum_starts_with_short_demonstrations_and_ends_with_all(data):
    learner = learner_of(data["dev"], curriculum=0.5)
    assert learner.envs.episodes.current.lengths.max() <= 2
    learner.step(0, spent=0.5)
    assert len(learner.envs.episodes.examples) == len(data["dev"])


def test_where_any_route_is_paid_the_reward_picks_the_weights(small_file, tmp_path):
    settings = {"steps": 2, "evaluations": 2, "start_from": "imitation", **TINY, "width": 128}
    run = train("ppo", tmp_path, data={"dataset": small_file}, reward="command", **settings)
    data = gscan_env.load(small_file)
    reward = gscan_env.roll_out(load_agent(tmp_path, data), data["dev"]).command_reward.mean()
    best = max(point["dev reward"] for point in run.progress.curve)
    assert 0 < best == pytest.approx(100 * reward, abs=1e-3)
