import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common import env_checker

from gscan_env import Action, Example, GscanError
from gscan_env.wrappers import (
    CaptionObservation,
    FlatObservation,
    PixelObservation,
    TextObservation,
)

LEFT, RIGHT, WALK, PUSH, PULL, STAY, DONE = Action
SCENE = Example("push a circle", (0, 0), [("circle", "red", 1, 0, 3), ("square", "blue", 1, 1, 0)])
ANSWER = [WALK, WALK, WALK, PUSH, PUSH]


def play(actions, **arguments):
    env = gym.make("gSCAN-v0", **arguments)
    env.reset(options={"example": SCENE})
    return [env.step(action) for action in actions]


def finish_as_expert(env):
    total, ended = 0, False
    while not ended:
        _, reward, terminated, truncated, info = env.step(env.unwrapped.expert_action())
        total, ended = total + reward, terminated or truncated
    return total, info


@pytest.mark.parametrize("reward", ["exact", "goal", "dense", "command"])
def test_the_checkers_are_silent(reward):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "there is no display")
        check_env(gym.make("gSCAN-v0", reward=reward).unwrapped)
        env_checker.check_env(gym.make("gSCAN-v0", reward=reward))


def test_ppo_trains_with_no_wrapper():
    model = PPO("MultiInputPolicy", gym.make("gSCAN-v0"), n_steps=64, n_epochs=1).learn(128)
    assert model.num_timesteps == 128


@pytest.mark.parametrize(
    ("actions", "exact", "goal"),
    [
        (ANSWER, 1, 1),
        ([STAY, *ANSWER, LEFT], 0, 1),
        (ANSWER[:-1], 0, 0),
        ([WALK] * 5, 0, 0),
        ([RIGHT, WALK, PUSH, LEFT, LEFT, WALK, WALK, RIGHT, *ANSWER], 0, 0),
    ],
)
def test_exact_and_goal_rewards(actions, exact, goal):
    for mode, expected in (("exact", exact), ("goal", goal)):
        *steps, (_, reward, terminated, _, info) = play([*actions, DONE], reward=mode)
        assert (reward, terminated, info["is_success"]) == (expected, True, bool(expected))
        assert (info["exact_match"], info["goal_reached"], info["index"]) == (exact, goal, -1)
        assert not any(step[1] or step[4]["goal_reached"] for step in steps)


def test_dense_reward():
    assert [step[1] for step in play([*ANSWER, DONE], reward="dense")] == [1 / 6] * 6
    assert [step[1:3] for step in play([WALK, STAY], reward="dense")] == [(1 / 6, False), (0, True)]


def test_truncation_and_history():
    steps = play([LEFT, *[STAY] * 119])
    assert [step[3] for step in steps] == [False] * 119 + [True]
    assert steps[1][0]["history"].tolist() == [7] * 6 + [LEFT, STAY]
    assert play([*ANSWER, DONE], max_steps=6)[-1][1:4] == (1, True, False)


def test_bad_use_changes_nothing():
    env = gym.make("gSCAN-v0").unwrapped
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset(options={"example": SCENE})
    for action in (7, -1, 1.0, "walk", None, [1, 2]):
        with pytest.raises(GscanError, match="unknown action"):
            env.step(action)
    other_size = Example("push a circle", (0, 0), SCENE.objects, grid_size=5)
    unknown_word = Example("go", (0, 0), SCENE.objects, target=(0, 3), actions=[])
    for options in (
        {"index": 10**7},
        {"example": "x"},
        {"example": other_size},
        {"example": unknown_word},
    ):
        with pytest.raises(GscanError):
            env.reset(options=options)
    assert finish_as_expert(env)[0] == 1
    with pytest.raises(GscanError, match="has ended"):
        env.step(np.array(0))


@pytest.mark.parametrize(
    "arguments",
    [
        {"split": "Z"},
        {"reward": "sparse"},
        {"max_steps": 0},
        {"filter": "walk"},
        {"split": "I", "dataset": "compositional"},
    ],
)
def test_bad_arguments(arguments):
    with pytest.raises(GscanError):
        gym.make("gSCAN-v0", **arguments)


def test_observations_show_the_chosen_example(data):
    env = gym.make("gscan_env:gSCAN-v0", split="c")
    observation, info = env.reset(options={"index": 7, "minari_autoseed": True})
    example = data["C"][7]
    assert (env.unwrapped.example, env.unwrapped.mission) == (example, " ".join(example.command))
    assert np.array_equal(observation["grid"], example.grid)
    assert data.vocabulary.decode(observation["command"]) == example.command
    verdicts = dict.fromkeys(["exact_match", "goal_reached", "obeyed", "is_success"], False)
    assert info == {"index": 7, "mission": example.mission, **verdicts}
    assert gym.make("gSCAN-v0", split="I").observation_space["grid"].shape == (12, 12, 16)


def test_nothing_survives_a_seed():
    used, fresh = gym.make("gSCAN-v0"), gym.make("gSCAN-v0")
    used.reset(options={"example": SCENE})
    used.step(STAY)
    draws = [[env.reset(seed=2**64 - 1), env.reset(), env.reset()] for env in (used, fresh)]
    assert data_equivalence(*draws)
    assert len({info["index"] for _, info in draws[0]}) == 3


def test_the_expert_recovers_from_any_detour():
    env, rng = (
        gym.make("gSCAN-v0", filter={"verb": "walk"}, max_steps=300),
        np.random.default_rng(0),
    )
    for seed in range(100):
        env.reset(seed=seed)
        for action in rng.choice([LEFT, RIGHT, WALK, STAY], 6):
            env.step(action)
            env.step(env.unwrapped.expert_action() % DONE)
        assert finish_as_expert(env)[1]["goal_reached"]


def test_the_expert_follows_a_moved_target_and_counts_spent_effort():
    env = gym.make("gSCAN-v0")
    env.reset(options={"example": Example("push a circle", (0, 1), [("circle", "red", 4, 0, 2)])})
    for action in (STAY, WALK, PUSH, PUSH, PUSH):
        env.step(action)
    finish_as_expert(env)
    assert env.unwrapped.frame().actions[5:] == (PUSH, PUSH, PUSH, DONE)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("options", [None, {"example": SCENE}])
def test_copies_go_on_from_mid_episode(duplicate, options):
    env = gym.make("gSCAN-v0", render_mode="human")
    env.reset(seed=3, options=options)
    env.step(RIGHT)
    twin = duplicate(env)
    runs = [
        [each.step(WALK), each.step(each.unwrapped.expert_action()), each.reset()]
        for each in (env, twin)
    ]
    assert data_equivalence(*runs)
    assert len(pickle.dumps(env)) < 50_000
    env.close()


@pytest.mark.parametrize(
    "wrapper", [FlatObservation, PixelObservation, CaptionObservation, TextObservation]
)
def test_wrappers_pass_the_checker(wrapper):
    env = wrapper(gym.make("gSCAN-v0"))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*different from the unwrapped")
        check_env(env, skip_render_check=True)
        if wrapper is not TextObservation:
            env_checker.check_env(env)
    assert data_equivalence(gym.make(env.spec).reset(seed=1), env.reset(seed=1))


def test_text_and_captions():
    env = TextObservation(gym.make("gSCAN-v0"))
    env.reset(options={"example": SCENE})
    text = env.step(" Turn right.")[0]
    assert "agent facing south, 1st row, column 1. tiny red circle, 1st row, column 4" in text
    assert "Last actions: turn right." in text
    with pytest.raises(GscanError, match="unknown action"):
        env.step("jump")
    levels = [
        env.unwrapped.caption(level).split(". ")[2] for level in ("shapes", "colors", "sizes")
    ]
    assert levels == [f"{words}square, 2nd row, column 1" for words in ("", "blue ", "tiny ")]

    env = CaptionObservation(gym.make("gSCAN-v0"), "colors", blind=True)
    observation, _ = env.reset(options={"example": SCENE})
    assert "grid" not in observation
    assert (
        " ".join(env.vocabulary.decode(observation["caption"][7:14]))
        == "red circle 1st row column 4"
    )
