import pickle
import re
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import TransformObservation
from gymnasium.wrappers.vector import VectorizeTransformObservation

import gscan_env
from gscan_env import GscanError, GscanVectorEnv


def same(first, second):
    if isinstance(first, dict):
        # Only a single environment tells its mission.
        keys, others = (each.keys() - {"mission", "_mission"} for each in (first, second))
        return keys == others and all(same(first[key], second[key]) for key in keys)
    if isinstance(first, list | tuple) or getattr(first, "dtype", None) == np.dtype(object):
        return all(same(a, b) for a, b in zip(first, second, strict=True))
    return np.array_equal(first, second)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("reward", ["exact", "goal", "dense", "command"])
def test_the_batch_equals_single_environments(mode, reward):
    view = "egocentric" if reward == "command" else "world"
    arguments = {"split": "A", "reward": reward, "max_steps": 14, "view": view}
    native = gym.make_vec("gSCAN-v0", 6, autoreset_mode=mode, **arguments)
    singles = gym.make_vec("gSCAN-v0", 6, "sync", {"autoreset_mode": mode}, **arguments)
    assert isinstance(native, GscanVectorEnv)
    assert native.observation_space == singles.observation_space
    assert same(native.reset(seed=5), singles.reset(seed=5))
    rng, totals = np.random.default_rng(0), np.zeros(3)
    for _ in range(300):
        expert = native.expert_actions()
        assert expert.tolist() == [env.unwrapped.expert_action() for env in singles.envs]
        actions = np.where(rng.random(6) < 0.85, expert, rng.integers(7, size=6))
        step = native.step(actions)
        assert same(step, singles.step(actions))
        totals += [part.sum() for part in step[1:4]]
        if mode is AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            assert same(*(env.reset(options={"reset_mask": ended}) for env in (native, singles)))
    assert totals.all()


def test_bad_input_leaves_the_batch_as_it_was():
    env = gym.make_vec("gSCAN-v0", 3, autoreset_mode="Disabled")
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    for actions in ([2, 2], [[2, 2, 2]], 2, [2, 2, 7], [2, -1, 2], [2.0, 2, 2], [2, [2], 2]):
        with pytest.raises(GscanError):
            env.step(actions)
    for options in ({"index": [0, 1]}, {"index": [0, 1, -1]}, {"reset_mask": [1, 0, 1]}):
        with pytest.raises(GscanError):
            env.reset(seed=9, options=options)
    assert same(env.step([2, 6, 0]), twin.step([2, 6, 0]))
    with pytest.raises(GscanError, match="environment 1 has ended"):
        env.step([2, 2, 2])
    assert same(env.reset(), twin.reset())


def test_rendering_and_the_step_limit():
    env = gym.make_vec("gSCAN-v0", 2, render_mode="rgb_array", max_episode_steps=1)
    assert env.reset(options={"index": [4, 9]})[1]["index"].tolist() == [4, 9]
    assert env.step([0, 0])[3].all()
    first, second = env.render()
    assert first.shape == second.shape
    assert not np.array_equal(first, second)


def test_spawned_workers_map_one_copy_of_the_data():
    env = gym.make_vec("gscan_env:gSCAN-v0", 2, "async", {"context": "spawn"}, split="B")
    assert same(env.reset(seed=1), gym.make_vec("gSCAN-v0", 2, split="B").reset(seed=1))
    if sys.platform == "linux":
        maps = [Path(f"/proc/{worker.pid}/maps").read_text() for worker in env.processes]
        assert len({re.search(r"r--s .*\.gscan", text)[0] for text in maps}) == 1
    env.close()


def test_exported_arrays_replay(data, tmp_path):
    examples = data["H"].sample(1100)
    gscan_env.export_arrays(examples, tmp_path / "h.npz", reward="dense")
    arrays = dict(np.load(tmp_path / "h.npz"))
    assert len(arrays["grid"]) == len(arrays["actions"]) + 1100
    env, step = gym.make("gSCAN-v0", dataset=examples, reward="dense"), 0
    for i in range(1100):
        observations = [env.reset(options={"index": i})[0]]
        for t in range(step, step + arrays["lengths"][i]):
            observation, reward, terminated, _, _ = env.step(arrays["actions"][t])
            assert (np.float32(reward), terminated) == (
                arrays["rewards"][t],
                arrays["terminations"][t],
            )
            observations.append(observation)
        for key in observation:
            assert np.array_equal([o[key] for o in observations], arrays[key][step + i : t + i + 2])
        step = t + 1


def test_exported_captions(gscan, tmp_path):
    gscan("export", "--out", tmp_path / "a.npz", "--limit", 3, "--captions", "full")
    arrays = np.load(tmp_path / "a.npz")
    assert len(arrays["caption"]) == len(arrays["grid"])
    assert arrays["caption"][0].startswith(b"agent facing east")


def test_minari_round_trip(gscan, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    command = "export", "--minari", "gscan/red-v0", "--split", "C", "--limit", 5, "--k", 2
    gscan(*command)
    assert "Minari refused" in gscan(*command, fails=True)
    stored = minari.load_dataset("gscan/red-v0")
    env = stored.recover_environment()
    assert stored.total_episodes == 5
    for episode, about in zip(stored, stored.storage.get_episode_metadata(range(5)), strict=True):
        observation, _ = env.reset(options=about["options"])
        for t, action in enumerate(episode.actions):
            assert data_equivalence(observation, {k: v[t] for k, v in episode.observations.items()})
            observation, reward, *_ = env.step(action)
        assert reward == episode.rewards[-1] == 1
        assert len(episode.observations["grid"]) == len(episode.actions) + 1


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "more", [{}, {"endless": True}, {"view": "egocentric"}, {"dataset": "reascan", "resampling": 1}]
)
def test_without_copies_the_observations_are_the_same(mode, more):
    usual, lean = (
        gym.make_vec("gSCAN-v0", 16, autoreset_mode=mode, copy=c, **more) for c in (True, False)
    )
    first = lean.reset(seed=1)
    assert same(usual.reset(seed=1), first)
    rng = np.random.default_rng(0)
    for _ in range(150):
        actions = np.where(rng.random(16) < 0.8, usual.expert_actions(), rng.integers(7, size=16))
        step, last = usual.step(actions), lean.step(actions)
        assert same(step, last)
        ended = (step[2] | step[3] | (rng.random(16) < 0.01)) & (mode is AutoresetMode.DISABLED)
        assert same(*(env.reset(options={"reset_mask": ended}) for env in (usual, lean)))
    assert np.shares_memory(first[0]["grid"], last[0]["grid"])
    with pytest.raises(ValueError, match="read-only"):
        last[0]["grid"][0] = 0


def test_a_wrapper_may_write_into_arrays_that_are_not_copied():
    def inverted(observation):
        return observation | {"grid": 1 - observation["grid"]}

    usual, lean = (
        VectorizeTransformObservation(
            gym.make_vec("gSCAN-v0", 4, copy=copy),
            TransformObservation,
            func=inverted,
            observation_space=None,
        )
        for copy in (True, False)
    )
    assert same(usual.reset(seed=0), lean.reset(seed=0))
    for actions in np.random.default_rng(0).integers(7, size=(20, 4)):
        assert same(usual.step(actions), lean.step(actions))


def test_text_in_an_async_batch(small_file):
    options = {"observation": "text", "dataset": small_file}
    found = []
    for mode in ("async", "sync"):
        envs = gym.make_vec("gSCAN-v0", 2, mode, **options)
        found.append([envs.reset(seed=0)[0], envs.step([0, 2])[0]])
        envs.close()
    assert found[0] == found[1]


@pytest.mark.parametrize("limit", [3, 200])
def test_the_native_batch_is_a_sync_one(small_file, limit):
    options = {"dataset": small_file, "max_episode_steps": limit}
    native, sync = (gym.make_vec("gSCAN-v0", 3, mode, **options) for mode in (None, "sync"))
    assert np.array_equal(native.reset(seed=0)[1]["index"], sync.reset(seed=0)[1]["index"])
    native.np_random = np.random.default_rng(5)
    sync.set_attr("np_random", np.random.default_rng(5))
    drawn = [envs.reset()[1]["index"].tolist() for envs in (native, sync)]
    native.np_random = np.random.default_rng(5)
    assert drawn[0] == drawn[1] == native.reset()[1]["index"].tolist()
    for step in range(125):
        actions = np.array([0, 6 * (step % 4 == 2), 6])
        assert np.array_equal(native.step(actions)[2:4], sync.step(actions)[2:4])
