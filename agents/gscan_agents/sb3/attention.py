"""The general attention network, as a features extractor for Stable-Baselines3."""

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor

from gscan_agents.layers.attention.network import AttentionFeatures
from gscan_env.utils.errors import GscanError


class AttentionExtractor(BaseFeaturesExtractor):
    """Lets an SB3 algorithm train `AttentionFeatures`, in either view and in any world.

    Args:
        observation_space: that of the `grid`, `box` or `pixels` observation.
        features_dim: the number of features.
        heads: the number of heads of attention.

    Example:
        >>> model = PPO("MultiInputPolicy", envs, policy_kwargs=ATTENTION_KWARGS)
    """

    def __init__(
        self, observation_space: spaces.Dict, features_dim: int = 128, heads: int = 4
    ) -> None:
        super().__init__(observation_space, features_dim)
        self.features = AttentionFeatures(observation_space, features_dim, heads)
        self._parts = observation_space.spaces

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        """Return the features of a batch of observations, `[batch, features_dim]`."""
        return self.features(
            {key: _as_observed(batch, self._parts[key]) for key, batch in observations.items()}
        )


def _as_observed(batch: Tensor, space: spaces.Space[np.ndarray]) -> np.ndarray:
    """Undo what SB3 has done to one part of the observations."""
    if isinstance(space, spaces.MultiDiscrete):  # It has made ids one-hot.
        return batch.reshape(len(batch), len(space.nvec), -1).cpu().numpy().argmax(2)
    if isinstance(space, spaces.Discrete):
        return batch.reshape(len(batch), -1).cpu().numpy().argmax(1)

    if space.dtype == np.uint8:  # It has put a picture's channels first, and may have scaled it.
        if batch[0].max() <= 1:
            batch = (255 * batch).round_()
        return batch.to(torch.uint8).permute(0, 2, 3, 1).cpu().numpy()
    if batch.ndim == 2 and batch.frac().any():  # These are ids in the form `box`.
        raise GscanError("AttentionExtractor needs whole ids; give VecNormalize norm_obs=False")
    return batch.cpu().numpy()
