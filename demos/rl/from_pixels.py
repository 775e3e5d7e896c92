"""Stable-Baselines3's PPO on pixels, with convolutions that the command scales, as in FiLM."""

import stable_baselines3 as sb3
import torch
from common import WALKS, WIDTH, main
from gymnasium.spaces import flatdim
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from gscan_agents.sb3 import GscanVecEnv, SB3Policy

CELL_PIXELS = 8
"""The side of a cell, once every second pixel has been dropped."""
FLOOR_BRIGHTNESS = 0.95
CONTRAST = 4


class PixelExtractor(BaseFeaturesExtractor):
    """Encodes each cell, lets the command scale the channels, and relates the cells."""

    def __init__(self, space, grid_size, channels=16):
        super().__init__(space, WIDTH)
        span = 2 * grid_size - 1  # The number of offsets between two rows, or two columns.
        self.cells = nn.Conv2d(3, channels, CELL_PIXELS, stride=CELL_PIXELS)
        self.film = nn.Linear(flatdim(space["command"]), channels)
        self.kernel = nn.Parameter(0.1 * torch.randn(channels, span * span))
        self.mix = nn.Linear(channels, 4 * channels)
        self.out = nn.Sequential(
            nn.Linear(4 * channels + flatdim(space["history"]), WIDTH), nn.ReLU()
        )

        # [cell, other cell]: which entry of the kernel stands for the offset between the two.
        places = (span * torch.arange(grid_size)[:, None] + torch.arange(grid_size)).flatten()
        kernel_centre = span * span // 2
        self.register_buffer("offsets", places[:, None] - places + kernel_centre)

    def forward(self, observation):
        """Return `[batch, WIDTH]`. SB3 has scaled the image to 1, and made the ids one-hot."""
        image = observation["image"][..., ::2, ::2]  # [batch, 3, height, width]
        ink = CONTRAST * (FLOOR_BRIGHTNESS - image)  # An empty cell is now about 0.
        cells = self.cells(ink).relu().flatten(2)  # [batch, channel, cell]

        scales = 1 + self.film(observation["command"])  # [batch, channel]
        named = (cells * scales[..., None]).relu()
        # This is a convolution of each channel, with a kernel that spans the whole grid.
        around = torch.einsum("bcp,cpq->bcq", named, self.kernel[:, self.offsets])

        pooled = self.mix((cells + around).mT).relu().amax(1)  # [batch, 4 x channel]
        return self.out(torch.cat([pooled, observation["history"]], 1))


def trained(task, train_split, seed: int = 0, actions: int = 2_000_000):
    """Return a policy that has been trained on plain walks, from the dense reward."""
    env = GscanVecEnv(128, dataset=train_split, filter=WALKS, reward="dense", observation="pixels")
    model = sb3.PPO(
        "MultiInputPolicy",
        env,
        learning_rate=2e-3,
        n_steps=16,
        batch_size=256,
        n_epochs=1,
        gamma=0.5,
        ent_coef=0.02,
        seed=seed,
        policy_kwargs={
            "features_extractor_class": PixelExtractor,
            "features_extractor_kwargs": {"grid_size": task.grid_size},
            "net_arch": [],
        },
    )
    model.learn(actions)

    policy = SB3Policy(model, observation="pixels")
    library = f"stable-baselines3 {sb3.__version__}"
    policy.result_entries = {"library": library, "budget": f"{actions:,} actions"}
    return policy


if __name__ == "__main__":
    main(trained)
