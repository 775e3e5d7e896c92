import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from scipy.stats import chi2_contingency

from gscan_agents.sb3 import GscanVecEnv
from gscan_env import GscanError, load


def drawn(count, **arguments):
    envs = gym.make_vec("gSCAN-v0", count, endless=True, **arguments)
    envs.reset(seed=0)
    return envs.episodes.current


@pytest.mark.parametrize("split", ["train", "C"])
def test_new_scenes_have_the_splits_distribution(data, split):
    new, stored = drawn(8000, split=split), data[split].sample(8000)
    assert np.isin(new.question_keys(), data[split].question_keys()).mean() < 0.01

    def measures(examples):
        names = ("verb", "adverb", "phrase", "direction", "distance", "target_size")
        yield from (examples.attribute(name)[1] for name in names)
        yield from ((examples.cells > 0).sum((1, 2)), examples.lengths // 10, examples.poses[:, 0])

    for pair in zip(measures(new), measures(stored), strict=True):
        counts = np.array([np.bincount(each, minlength=100) for each in pair])
        counts = counts[:, counts.sum(0) > 20]
        assert counts.shape[1] == 1 or chi2_contingency(counts).pvalue > 1e-4


def test_train_keeps_every_hold_out_and_stays_away_from_a():
    data = load(held_out={"long": {"min_length": 40, "verb": "push"}}, k=0)
    new = drawn(8000, dataset=data)
    assert not any(new.matches(condition).any() for condition in data.held_out.values())
    assert not np.isin(new.near_copy_keys(), data["A"].near_copy_keys()).any()
    assert np.array_equal(new.oracle_answers()[1].hashes(), new.actions.hashes())


def test_single_and_batched_agree_and_memory_stays_flat():
    arguments = {"split": "A", "endless": True, "filter": {"max_length": 3}}
    native = gym.make_vec("gSCAN-v0", 2, **arguments)
    apart = gym.make_vec("gSCAN-v0", 2, "sync", **arguments)
    assert data_equivalence(native.reset(seed=4)[0], apart.reset(seed=4)[0])
    sizes = []
    for step in range(1500):
        actions = native.expert_actions() if step % 3 else np.array([6, 6])
        assert data_equivalence(native.step(actions)[:4], apart.step(actions)[:4])
        sizes.append(len(native.episodes.current.table))
    assert max(sizes) == sizes[0]
    copy = pickle.loads(pickle.dumps(native))
    assert data_equivalence(copy.reset()[0], native.reset()[0])


@pytest.mark.parametrize("endless", [False, True])
def test_set_filter_acts_from_each_next_reset(endless):
    options = {"filter": {"verb": "walk"}, "endless": endless}
    single, batch = gym.make("gSCAN-v0", **options).unwrapped, GscanVecEnv(64, **options)
    single.reset(seed=0), batch.reset()
    single.set_filter({"verb": "pull"})
    batch.env_method("set_filter", {"verb": "pull"})
    assert single.example.command[0] == "walk"
    single.reset()
    assert single.example.command[0] == "pull"
    batch.step(np.array([6, 5] * 32))
    assert [mission[:4] for mission in batch.get_attr("mission")] == ["pull", "walk"] * 32
    batch.step(batch.expert_actions())
    with pytest.raises(GscanError, match="leaves none"):
        single.set_filter({"direction": "sw"})


def test_a_file_has_no_recipe(small_file):
    with pytest.raises(GscanError, match="needs generated data"):
        gym.make("gSCAN-v0", dataset=small_file, endless=True)
