"""Stable-Baselines3's PPO on stacked `box` observations."""

import stable_baselines3 as sb3
import torch
from common import BUILT_IN, ENVIRONMENT, WIDTH, main
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack

from gscan_agents.sb3 import AttentionExtractor, GscanVecEnv, SB3Policy

FRAMES = 2


class EachFrame(BaseFeaturesExtractor):
    """Applies one network to each frame, and joins the results."""

    def __init__(self, space, frame_space):
        super().__init__(space, FRAMES * WIDTH)
        self.extractor = AttentionExtractor(frame_space, WIDTH)

    def forward(self, observation):
        """Return `[batch, FRAMES x WIDTH]`. SB3 stacks the frames along the last axis."""
        features = []
        for frame in range(FRAMES):
            one = {key: part.chunk(FRAMES, -1)[frame] for key, part in observation.items()}
            features.append(self.extractor(one))
        return torch.cat(features, 1)


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    """Return a policy that has learned plain walks from the dense reward."""
    env = GscanVecEnv(256, dataset=train_split, reward="dense", observation="box", **ENVIRONMENT)
    model = sb3.PPO(
        "MultiInputPolicy",
        VecFrameStack(env, FRAMES),
        learning_rate=2e-3,
        n_steps=16,
        batch_size=1024,
        n_epochs=2,
        gamma=0.9,
        ent_coef=0.02,
        seed=seed,
        policy_kwargs={
            "features_extractor_class": EachFrame,
            "features_extractor_kwargs": {"frame_space": env.observation_space},
            "net_arch": [],
            "ortho_init": False,
        },
    )
    model.learn(actions)

    policy = SB3Policy(model, observation="box", frames=FRAMES, view="egocentric")
    library = f"stable-baselines3 {sb3.__version__}"
    policy.result_entries = {"library": library, "budget": f"{actions:,} actions"}
    policy.report_sections = lambda result: [BUILT_IN]
    return policy


if __name__ == "__main__":
    main(trained)
