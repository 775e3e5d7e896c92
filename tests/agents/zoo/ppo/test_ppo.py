"""The `ppo` agent, and its learner with another network."""

import warnings

import pytest
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.vec_env import VecTransposeImage

import gscan_env
from gscan_agents import train
from gscan_agents.sb3 import GscanVecEnv, SB3Policy
from gscan_agents.zoo.ppo.agent import make_learner
from gscan_agents.zoo.ppo.config import PpoConfig, PpoLearnerConfig
from gscan_agents.zoo.ppo.learner import PpoLearner, PpoModel
from gscan_agents.zoo.ppo.model import ActorCritic
from gscan_env import Action, GscanError, Task
from gscan_env.step_limit import ShortStepLimitWarning

TINY = {"envs": 8, "rollout": 4, "batch_size": 32}


def learner_and_model(examples, **settings):
    torch.manual_seed(0)
    config = PpoConfig(width=8, **TINY, **settings)
    model = ActorCritic(config, Task.of(examples))
    return make_learner(config, model, examples), model


@pytest.mark.parametrize(("max_steps", "expected"), [(None, 0), (5, 1)])
def test_only_a_short_step_limit_warns_and_only_once(data, max_steps, expected):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        learner, _ = learner_and_model(data["dev"], max_steps=max_steps, curriculum=1.0)
        for number, spent in enumerate([0.0, 0.5, 0.9]):
            learner.step(number, spent)
    assert [each.category for each in said].count(ShortStepLimitWarning) == expected


@pytest.mark.filterwarnings("ignore:max_steps=1 is too few")
def test_a_limit_that_leaves_no_reward_is_refused(data):
    with pytest.raises(GscanError, match="no reward to learn from"):
        learner_and_model(data["dev"], reward="exact", max_steps=1)


@pytest.mark.filterwarnings("ignore:max_steps=2 is too few")
def test_the_episode_reward_leaves_out_the_critics_value_of_a_truncated_episode(data):
    learner, model = learner_and_model(data["dev"], reward="exact", max_steps=2)
    model.network.action_net.bias.data[Action.STAY] = 100
    model.network.value_net.bias.data[:] = 5
    logged = learner.step(0, 0.0)
    assert logged["episode_reward"] == 0 < logged["return"]


@pytest.mark.parametrize("reward", ["goal", "command"])
def test_where_any_route_is_paid_the_reward_picks_the_weights(reward, small_file, tmp_path):
    settings = {"steps": 2, "evaluations": 2, "width": 8, **TINY}
    run = train("ppo", tmp_path / "run", data={"dataset": small_file}, reward=reward, **settings)
    assert all("dev network" in point for point in run.progress.curve)


class PlainNetwork(PpoModel):
    """SB3's own network, which reads any dictionary of arrays."""

    def __init__(self, observed_as):
        super().__init__()
        self.observed_as = observed_as
        env = GscanVecEnv(2, **observed_as)
        if observed_as["observation"] == "pixels":
            env = VecTransposeImage(env)
        actions = spaces.Discrete(len(Action))
        self.network = MultiInputActorCriticPolicy(env.observation_space, actions, lambda _: 1e-3)

    def policy(self, task):
        return SB3Policy(self.network, **self.observed_as)


@pytest.mark.parametrize("observation", ["grid", "pixels"])
def test_the_learner_trains_another_network_in_another_view(data, observation):
    observed_as = {"observation": observation, "view": "egocentric", "view_size": 3}
    model, examples = PlainNetwork(observed_as), data["dev"][:4]
    before = model.network.action_net.weight.clone()
    config = PpoLearnerConfig(reward="command", **TINY)
    learner = PpoLearner(config, model, examples, **observed_as)
    learner.step(0, 0.0)
    assert not torch.equal(model.network.action_net.weight, before)

    rewards = gscan_env.roll_out(model.policy(None), examples).command_reward
    assert learner.part_scores(examples) == {"network": pytest.approx(100 * rewards.mean())}
