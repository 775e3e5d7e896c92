"""Stable-Baselines3's PPO on stacked `box` observations. Autoreset: SameStep."""

import stable_baselines3 as sb3
import torch
from common import POINTER, WALKS, WIDTH, main
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecFrameStack
from torch.nn.functional import one_hot

from gscan_agents.layers import GroundedFeatures
from gscan_agents.sb3 import GscanVecEnv, SB3Policy

FRAMES = 2


class EachFrame(BaseFeaturesExtractor):
    """One network on each frame. They are stacked along the last axis, and ids are numbers."""

    def __init__(self, space, words):
        super().__init__(space, FRAMES * WIDTH)
        self.features, self.words = GroundedFeatures(words, WIDTH), words

    def read(self, grid, command, history):
        return self.features(
            grid, one_hot(command.long(), self.words).float(), one_hot(history.long(), 8)
        )

    def forward(self, seen):
        parts = (seen[key].chunk(FRAMES, -1) for key in ("grid", "command", "history"))
        return torch.cat([*map(self.read, *parts)], 1)


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    env = GscanVecEnv(256, dataset=train_split, filter=WALKS, reward="dense", observation="box")
    settings = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "gamma": 0.9, "ent_coef": 0.02}
    settings["policy_kwargs"] = {
        "features_extractor_class": EachFrame,
        "features_extractor_kwargs": {"words": len(task.vocabulary)},
        "net_arch": [],
    }
    model = sb3.PPO("MultiInputPolicy", VecFrameStack(env, FRAMES), 2e-3, seed=seed, **settings)
    policy = SB3Policy(model.learn(actions), observation="box", frames=FRAMES)
    library = f"stable-baselines3 {sb3.__version__}"
    policy.result_entries = {"library": library, "budget": f"{actions:,} actions"}
    policy.report_sections = lambda result: [POINTER]
    return policy


if __name__ == "__main__":
    main(trained)
