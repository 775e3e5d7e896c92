import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import gscan_env
from gscan_env import evaluate, wrappers

WRAPPERS = {
    "grid": None,
    "box": None,
    "flat": wrappers.FlatObservation,
    "pixels": wrappers.PixelObservation,
    "captions": wrappers.CaptionObservation,
    "text": wrappers.TextObservation,
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_every_way_to_an_observation_agrees(name):
    options = {"split": "dev", "filter": {"max_length": 4}}
    native = gym.make_vec("gSCAN-v0", 3, observation=name, **options)
    others = [gym.make_vec("gSCAN-v0", 3, "sync", observation=name, **options)]
    if wrapper := WRAPPERS[name]:
        others += [gym.make_vec("gSCAN-v0", 3, "sync", wrappers=[wrapper], **options)]
        others += [wrapper(gym.make_vec("gSCAN-v0", 3, **options))]
    seen = native.reset(seed=1)[0]
    assert all(data_equivalence(seen, other.reset(seed=1)[0]) for other in others)
    for _ in range(8):
        actions = native.expert_actions()
        seen = native.step(actions)[0]
        assert seen in native.observation_space
        assert all(data_equivalence(seen, other.step(actions)[0]) for other in others)


@pytest.mark.parametrize("name", WRAPPERS)
def test_evaluate_and_the_export_show_what_the_environment_shows(name, data, tmp_path):
    class Looking:
        def act(self, observation):
            self.seen = observation
            return [6, 6]

    examples, policy = data["dev"][:2], Looking()
    evaluate(policy, examples, observation=name)
    policy.observation = name
    assert evaluate(policy, examples).get("observation", "grid") == name
    envs = gym.make_vec("gSCAN-v0", 2, dataset=examples, observation=name)
    first = envs.reset(options={"index": [0, 1]})[0]
    assert data_equivalence(policy.seen, first)
    gscan_env.export_arrays(examples, tmp_path / "a.npz", observation=name)
    arrays = np.load(tmp_path / "a.npz")
    for key, rows in first.items() if isinstance(first, dict) else [("observation", first)]:
        assert np.array_equal(arrays[key][0], rows[0].encode() if name == "text" else rows[0])


def test_a_users_own_wrapper_may_keep_state(data):
    class Counting(gym.ObservationWrapper):
        observation_space, steps = gym.spaces.Discrete(200), 0

        def observation(self, _):
            self.steps += 1
            return self.steps

    class TwoSteps:
        def act(self, steps):
            return np.where(steps <= 2, 2, 6)

    examples = data["A"].filter(verb="walk", adverb=None, direction="e")[:40]
    score = evaluate(TwoSteps(), examples, observation=Counting)["splits"]["random"]["exact_match"]
    assert score == 100 * np.mean(examples.lengths == 2) > 0
