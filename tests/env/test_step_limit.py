import itertools
import warnings

import gymnasium as gym
import numpy as np
import pytest

from gscan_env import Action, GscanError
from gscan_env.step_limit import ShortStepLimitWarning

pytestmark = pytest.mark.filterwarnings("ignore::gscan_env.step_limit.ShortStepLimitWarning")

MAKERS = {
    "single": lambda **arguments: gym.make("gSCAN-v0", **arguments),
    "native": lambda **arguments: gym.make_vec("gSCAN-v0", 2, **arguments),
    "sync": lambda **arguments: gym.make_vec("gSCAN-v0", 2, "sync", **arguments),
}


def steps_until_truncated(env):
    env.reset(seed=0)
    stay = np.full(env.action_space.shape, Action.STAY)
    return next(count for count in itertools.count(1) if np.all(env.step(stay)[3]))


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ({}, 120),
        ({"max_episode_steps": 500}, 500),
        ({"max_episode_steps": 7}, 7),
        ({"max_steps": 200}, 200),
        ({"max_steps": 200, "max_episode_steps": 150}, 150),
    ],
)
def test_either_name_sets_the_limit(make, arguments, limit):
    assert steps_until_truncated(make(**arguments)) == limit


@pytest.mark.parametrize("name", ["single", "native"])
def test_the_spec_tells_the_limit(name):
    assert MAKERS[name]().spec.max_episode_steps == 120
    assert MAKERS[name](max_steps=300).spec.max_episode_steps == 300
    assert MAKERS[name](split="I").spec.max_episode_steps >= 120


def test_an_environment_made_from_a_spec_has_the_same_limit():
    spec = gym.make("gSCAN-v0", max_episode_steps=300).spec
    assert steps_until_truncated(gym.make(spec)) == 300


@pytest.mark.parametrize("name", ["native", "sync"])
@pytest.mark.parametrize("limit", [5, 200])
def test_the_limit_of_a_batch_can_be_set(name, limit):
    envs = MAKERS[name]()
    envs.set_attr("max_steps", limit)
    assert envs.get_attr("max_steps") == (limit, limit)
    assert steps_until_truncated(envs) == limit


def test_a_batch_refuses_what_it_cannot_set():
    envs = MAKERS["native"]()
    with pytest.raises(GscanError, match="share one max_steps"):
        envs.set_attr("max_steps", [5, 6])
    with pytest.raises(GscanError, match="but not 'reward'"):
        envs.set_attr("reward", "goal")


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_limit_that_makes_examples_impossible_is_warned_of(make):
    with pytest.warns(ShortStepLimitWarning, match=r"\(72%\)"):
        make(split="H", max_steps=30)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        make(split="H", max_steps=30, filter={"max_length": 29})
