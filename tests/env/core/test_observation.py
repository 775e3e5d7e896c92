import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from gscan_env import Action, Example, GscanError

AHEAD = {0: (0, 1), 1: (1, 0), 2: (0, -1), 3: (-1, 0)}


def seen_from_the_agent(env, size):
    """Build the egocentric grid cell by cell, from the agent's pose and the list of objects."""
    channels, side = env.task.channels, env.task.grid_size
    ahead, right = (np.array(AHEAD[(env.agent.heading + turn) % 4]) for turn in (0, 1))
    grid = np.zeros((size, size, len(channels)), np.int8)
    for i, j in np.ndindex(size, size):
        row, column = env.agent[:2] + (size // 2 - i) * ahead + (j - size // 2) * right
        names = [] if 0 <= row < side and 0 <= column < side else ["wall"]
        for each in env.objects:
            if (each.row, each.column) == (row, column) and each.shape == "box":
                names += [f"box size {each.size}", f"box {each.color}"]
            elif (each.row, each.column) == (row, column):
                names += [f"size {each.size}", each.shape, each.color]
        grid[i, j] = [name in names for name in channels]
    return grid


@pytest.mark.parametrize("view_size", [None, 1, 5, 15])
@pytest.mark.parametrize("data", [{}, {"dataset": "reascan", "resampling": 1}])
def test_the_egocentric_view_turns_and_moves_with_the_agent(view_size, data):
    env = gym.make("gSCAN-v0", view="egocentric", view_size=view_size, **data).unwrapped
    rng = np.random.default_rng(0)
    for seed in range(4):
        env.reset(seed=seed)
        for action in rng.choice(5, 12, p=[0.2, 0.1, 0.4, 0.15, 0.15]):
            observation, *_ = env.step(action)
            assert observation in env.observation_space
            assert observation["heading"] == env.agent.heading
            assert np.array_equal(observation["grid"], seen_from_the_agent(env, view_size or 11))


@pytest.mark.parametrize("form", ["box", "flat", "pixels"])
def test_the_other_forms_follow_the_view(form):
    def first_observation(agent, cell):
        env = gym.make("gSCAN-v0", view="egocentric", view_size=3, observation=form)
        scene = Example("walk to a circle", agent, [("circle", "red", 2, *cell)])
        observation, _ = env.reset(options={"example": scene})
        assert observation in env.observation_space
        return observation

    one_ahead = first_observation((2, 2), (2, 3))
    assert data_equivalence(one_ahead, first_observation((3, 1), (3, 2)))
    assert not data_equivalence(one_ahead, first_observation((2, 2), (3, 2)))


def test_the_pose_and_the_objects_are_where_they_now_stand():
    env = gym.make("gSCAN-v0").unwrapped
    env.reset(options={"example": Example("push a circle", (0, 0), [("circle", "red", 1, 0, 1)])})
    for action in (Action.WALK, Action.TURN_RIGHT, Action.PUSH):
        env.step(action)
    assert env.agent == (1, 1, 1)
    assert env.objects == (("circle", "red", 1, 1, 1),)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"view": "first person"}, "unknown view"),
        ({"view_size": 5}, "needs view='egocentric'"),
        ({"view": "egocentric", "view_size": 4}, "must be odd"),
    ],
)
def test_a_view_that_cannot_be_is_refused(arguments, message):
    with pytest.raises(GscanError, match=message):
        gym.make("gSCAN-v0", **arguments)
