import gymnasium as gym
import pytest

from gscan_env.levels import LEVELS


@pytest.mark.parametrize("level", LEVELS)
def test_the_expert_obeys_in_every_level(level):
    envs = gym.make_vec(level, 32, split="dev", resampling=1)
    observations, _ = envs.reset(seed=0)
    assert "heading" in observations

    rewards_at_the_end = []
    for _ in range(80):
        _, rewards, terminated, truncated, infos = envs.step(envs.expert_actions())
        assert not truncated.any()
        assert infos["obeyed"][terminated].all()
        rewards_at_the_end += rewards[terminated].tolist()
    assert set(rewards_at_the_end) == {1.0}


def test_each_level_adds_to_the_one_before():
    def words(level):
        examples = gym.make(level, split="A").unwrapped.examples.sample(300)
        return {word for example in examples for word in example.command}

    walk, interact, manner = (words(f"gSCAN-{name}-v0") for name in ("Walk", "Interact", "Manner"))
    assert interact - walk == {"push", "pull"}
    assert manner - interact == {"while spinning", "while zigzagging", "hesitantly"}
