"""A features extractor for Stable-Baselines3 that reads the command."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor
from torch.nn.functional import one_hot

from gscan_agents.layers.reactive import HISTORY_SYMBOLS, GroundedFeatures, vocabulary_size_of
from gscan_env.core.episode import HISTORY
from gscan_env.core.world import OFFICIAL, World
from gscan_env.data.benchmark import benchmark_named
from gscan_env.utils.errors import GscanError

_LONGEST_GSCAN_COMMAND = 7
"""In tokens. An own verb or adverb is one token, so it makes no command longer."""


class GscanExtractor(BaseFeaturesExtractor):
    """Points at the object that the command names, and describes where it lies.

    Args:
        observation_space: that of the `grid` or `box` observation, in the world view.
        features_dim: the number of features.
        blind: hide the command, as a control.
        world: `task.world`. Only a world with more colours or shapes, or with walls, needs it.

    Example:
        >>> arguments = {"features_extractor_class": GscanExtractor}
        >>> model = PPO("MultiInputPolicy", envs, policy_kwargs=arguments)
    """

    def __init__(
        self,
        observation_space: spaces.Dict,
        features_dim: int = 128,
        blind: bool = False,
        world: World | None = None,
    ) -> None:
        super().__init__(observation_space, int(features_dim))
        parts = getattr(observation_space, "spaces", {})
        if "heading" in parts:
            raise GscanError("GscanExtractor cannot read view='egocentric'; give view='world'")
        if not {"grid", "command", "history"} <= set(parts):
            raise GscanError("GscanExtractor needs gSCAN-v0's own observation; remove the wrapper")

        ids = parts["command"]
        self._boxed = isinstance(ids, spaces.Box)
        vocabulary_size = vocabulary_size_of(ids)
        if parts["history"].shape != (HISTORY,) or not np.isfinite(vocabulary_size):
            raise GscanError("GscanExtractor takes neither stacked nor normalised observations")
        self._vocabulary_size = int(vocabulary_size)

        world = world or _official_world(parts)
        channels = parts["grid"].shape[-1]
        if channels != len(world.channels):
            raise GscanError(
                f"GscanExtractor expects grids of {len(world.channels)} channels, and these have "
                f"{channels}. Tell it the environment's world, with policy_kwargs=POLICY_KWARGS | "
                "{'features_extractor_kwargs': {'world': env.get_attr('task')[0].world}}"
            )
        self.features = GroundedFeatures(self._vocabulary_size, self.features_dim, blind, world)

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        """Return the features of a batch of observations, `[batch, features_dim]`."""
        grid, command, history = (observations[key] for key in ("grid", "command", "history"))
        if self._boxed:  # SB3 makes ids one-hot only if their space is a MultiDiscrete.
            if command.frac().any():
                raise GscanError("GscanExtractor needs whole ids; give VecNormalize norm_obs=False")
            command = one_hot(command.long(), self._vocabulary_size).float()
            history = one_hot(history.long(), HISTORY_SYMBOLS).float()
        return self.features(grid, command, history)


def _official_world(parts: Mapping[str, Any]) -> World:
    """Return the world of the benchmark that has these spaces.

    ReaSCAN has as many channels as some own worlds. Those have gSCAN's short commands.
    """
    reascan = benchmark_named("reascan").world
    has_its_channels = parts["grid"].shape[-1] == len(reascan.channels)
    if has_its_channels and parts["command"].shape[0] > _LONGEST_GSCAN_COMMAND:
        return reascan
    return OFFICIAL
