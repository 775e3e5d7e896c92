"""`AttentionExtractor` gives its network the observations as the environment made them."""

import pytest
import torch
from stable_baselines3 import DQN, PPO

from gscan_agents.sb3 import ATTENTION_KWARGS, GscanVecEnv


@pytest.mark.parametrize("view", ["world", "egocentric"])
@pytest.mark.parametrize(
    ("observation", "scaled"),
    [("grid", False), ("box", False), ("pixels", False), ("pixels", True)],
)
def test_it_undoes_what_sb3_does_to_an_observation(observation, scaled, view):
    env = GscanVecEnv(3, observation=observation, view=view)
    arguments = ATTENTION_KWARGS | {"normalize_images": scaled}
    policy = PPO("MultiInputPolicy", env, n_steps=64, policy_kwargs=arguments).policy.eval()
    env.reset()
    batch, *_ = env.step([0, 1, 2])
    through_sb3 = policy.extract_features(policy.obs_to_tensor(batch)[0])
    assert torch.allclose(through_sb3, policy.features_extractor.features(batch))


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [(PPO, {"n_steps": 16, "n_epochs": 1}), (DQN, {"buffer_size": 200, "learning_starts": 16})],
)
def test_it_is_trained_saved_and_loaded(algorithm, settings, tmp_path):
    env = GscanVecEnv(4, reward="dense", view="egocentric")
    model = algorithm("MultiInputPolicy", env, policy_kwargs=ATTENTION_KWARGS, seed=0, **settings)

    def queries(of):
        return next(w for name, w in of.policy.named_parameters() if "queries" in name).clone()

    before = queries(model)
    model.learn(64).save(tmp_path / "model.zip")
    assert not torch.equal(queries(model), before)
    assert torch.equal(queries(algorithm.load(tmp_path / "model.zip")), queries(model))
