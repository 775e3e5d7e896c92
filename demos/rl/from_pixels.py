"""Stable-Baselines3's PPO on pixels, with convolutions that the command scales, as in FiLM."""

import stable_baselines3 as sb3
import torch
from common import WALKS, main
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from gscan_agents.sb3 import GscanVecEnv, SB3Policy


class Eyes(BaseFeaturesExtractor):
    def __init__(self, space, width=16):
        super().__init__(space, 128)
        self.cells = nn.Conv2d(3, width, 8, stride=8)  # at half the resolution, a cell a step
        self.film = nn.Linear(int(space["command"].nvec.sum()), width)
        self.kernel = nn.Parameter(0.1 * torch.randn(width, 11 * 11))
        self.mix = nn.Linear(width, 4 * width)
        self.out = nn.Sequential(nn.Linear(4 * width + 64, 128), nn.ReLU())
        places = (11 * torch.arange(6)[:, None] + torch.arange(6)).flatten()
        self.register_buffer("offsets", places[:, None] - places + 60)

    def forward(self, seen):
        ink = 4 * (0.95 - seen["image"][..., ::2, ::2])  # the floor is nearly white
        cells = self.cells(ink).relu().flatten(2)
        named = (cells * (1 + self.film(seen["command"]))[..., None]).relu()
        around = torch.einsum("bcp,cpq->bcq", named, self.kernel[:, self.offsets])  # 11 by 11
        pooled = self.mix((cells + around).mT).relu().amax(1)
        return self.out(torch.cat([pooled, seen["history"]], 1))


def trained(task, train_split, seed: int = 0, actions: int = 2_000_000):
    env = GscanVecEnv(128, dataset=train_split, filter=WALKS, reward="dense", observation="pixels")
    settings = {"n_steps": 16, "batch_size": 256, "n_epochs": 1, "gamma": 0.5, "ent_coef": 0.02}
    network = {"features_extractor_class": Eyes, "net_arch": []}
    model = sb3.PPO("MultiInputPolicy", env, 2e-3, seed=seed, policy_kwargs=network, **settings)
    policy = SB3Policy(model.learn(actions), observation="pixels")
    library = f"stable-baselines3 {sb3.__version__}"
    policy.result_entries = {"library": library, "budget": f"{actions:,} actions"}
    return policy


if __name__ == "__main__":
    main(trained)
