"""The attention network: the command attends to the scene, and two layers combine what it finds."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn.functional import embedding

from gscan_agents.layers.attention import eye
from gscan_agents.layers.attention.frames import NEAR_OFFSETS, SIGNS, EgocentricFrame, WorldFrame
from gscan_agents.layers.attention.looks import Looks
from gscan_agents.layers.attention.tokens import Tokens, tokens_of
from gscan_agents.layers.reactive import HISTORY_SYMBOLS, vocabulary_size_of
from gscan_env.core.episode import HISTORY
from gscan_env.core.world import HEADINGS
from gscan_env.language.vocabulary import PAD
from gscan_env.rendering.tiles import TILE
from gscan_env.task import Observation
from gscan_env.utils.errors import GscanError

_WORD_SIZE = 32
_VALUE_SIZE = 8
_QUERY_GAIN = 5.0
"""Lets attention become sharp at the learning rate that suits the other layers."""


class AttentionFeatures(nn.Module):
    """A general network for any view, world and benchmark, from the grid or from pixels.

    Each word has a query for each head of attention, and a command's query is the sum of its
    words'. A head attends over the scene, and reads on which side of the agent its token lies. Two
    layers combine that with the sum of the words' embeddings, the cells beside the agent, the last
    actions and the compass. Word order is ignored.

    Args:
        space: The observation space of one environment, for the form `grid`, `box` or `pixels`.
        width: The size of the two layers, and so of the output.
        heads: The number of heads of attention.
        dropout: The share of the first layer's outputs that are dropped in training.
        word_noise: The standard deviation of noise on the command's embedding in training.
        history_dropout: The share of the last actions that are hidden in training.

    Example:
        >>> import gymnasium
        >>> envs = gymnasium.make_vec("gSCAN-Interact-v0", 2)
        >>> features = AttentionFeatures(envs.single_observation_space, width=64)
        >>> observations, _ = envs.reset(seed=0)
        >>> features(observations).shape
        torch.Size([2, 64])
    """

    def __init__(
        self,
        space: spaces.Space[Any],
        width: int = 128,
        heads: int = 4,
        dropout: float = 0.0,
        word_noise: float = 0.0,
        history_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        parts = _checked_parts(space)
        self.vocabulary_size = int(vocabulary_size_of(parts["command"]))
        self._heads = heads
        self._word_noise = word_noise
        self._history_dropout = history_dropout

        self.eye: eye.Eye | None = None
        if "image" in parts:
            self.scene_key, self.cell_shape = "image", (TILE, TILE, 3)
            self.eye = eye.Eye()
            features = eye.FEATURES
        else:
            features = parts["grid"].shape[-1]
            self.scene_key, self.cell_shape = "grid", (1, 1, features)

        self.queries = nn.Embedding(self.vocabulary_size, heads * features)
        self.words = nn.Embedding(self.vocabulary_size, _WORD_SIZE)
        nn.init.normal_(self.queries.weight, std=0.02)
        nn.init.normal_(self.words.weight, std=0.3)
        self.values = nn.Linear(features, _VALUE_SIZE)
        self.frame = EgocentricFrame() if "heading" in parts else WorldFrame(features)

        of_scene = heads * 2 * SIGNS + len(NEAR_OFFSETS) * _VALUE_SIZE
        of_agent = HISTORY * HISTORY_SYMBOLS
        if "heading" in parts:
            of_agent += len(HEADINGS)
        self.layers = nn.Sequential(
            nn.Linear(of_scene + _WORD_SIZE + of_agent, width),
            nn.LayerNorm(width),
            nn.ReLU(inplace=True),
            nn.Dropout(dropout),
            nn.Linear(width, width),
            nn.ReLU(inplace=True),
        )

    def forward(self, observations: Observation) -> Tensor:
        """Return the features of a batch of observations, `[batch, width]`.

        The observations are arrays, as the environment gives them, or as `numbered` does.
        """
        observations = self._with_looks(observations)
        counts = self._word_counts(observations["command"])  # [batch, word]

        # 1. The command attends to the scene.
        features, tokens, keys, attention = self._attend(observations, counts)
        signs, near = self.frame(
            attention @ tokens.places, observations["cells"], self.values(features), tokens, keys
        )

        # 2. Two layers combine what it has found with the command and the agent's own state.
        command = counts @ self.words.weight  # [batch, _WORD_SIZE]
        if self.training and self._word_noise:
            command = command + self._word_noise * torch.randn_like(command)
        history = self._one_hot(observations["history"], HISTORY_SYMBOLS)  # [batch, step, action]
        if self.training and self._history_dropout:
            history = history * (torch.rand_like(history[..., :1]) >= self._history_dropout)
        inputs = [signs, near, command, history]
        if "heading" in observations:
            inputs.append(self._one_hot(observations["heading"], len(HEADINGS)))
        return self.layers(torch.cat([each.flatten(1) for each in inputs], 1))

    def numbered(self, observations: Observation, looks: Looks) -> Observation:
        """Return observations with `cells`, the number of each cell's look, in place of the scene.

        They are far smaller. `forward` takes them together with `{"looks": looks.table}`.
        """
        others = dict(observations)
        scenes = others.pop(self.scene_key)
        if scenes.itemsize > 1:  # The form `box` has floats.
            scenes = scenes.astype(np.uint8)
        return others | {"cells": looks.number(scenes)}

    def off_pathway_weight(self) -> Tensor:
        """Return how much the words' queries use other pathways of the eye than their main one."""
        return eye.off_pathway_weight(self.queries.weight.unflatten(1, (self._heads, -1)))

    @torch.no_grad()
    def cell_attention(self, observations: Observation) -> np.ndarray:
        """Return the most attention that any head gives each cell, `[batch, row, column]`."""
        observations = self._with_looks(observations)
        counts = self._word_counts(observations["command"])
        _, tokens, _, attention = self._attend(observations, counts)

        # The cells of one token share its attention.
        cells = self._tensor(observations["cells"])
        belongs = (cells[:, None] == tokens.looks[..., None, None]).float()  # [b, token, row, col]
        shares = belongs / belongs.sum((2, 3), keepdim=True).clamp(min=1)
        return torch.einsum("bht,btrc->bhrc", attention, shares).amax(1).cpu().numpy()

    def _with_looks(self, observations: Observation) -> Observation:
        if "looks" in observations:
            return observations
        looks = Looks(self.cell_shape)
        return self.numbered(observations, looks) | {"looks": looks.table}

    def _attend(
        self, observations: Observation, counts: Tensor
    ) -> tuple[Tensor, Tokens, Tensor, Tensor]:
        """Return the looks' features, the tokens, their keys, and each head's weights on them."""
        looks, cells = self._tensor(observations["looks"]), observations["cells"]
        features = self.eye(looks) if self.eye else looks.flatten(1).float()  # [look, feature]
        tokens = tokens_of(cells, len(looks), self.frame.bins(cells.shape[1]), looks.device)
        keys = embedding(tokens.looks, features)  # [batch, token, feature]

        queries = counts @ (_QUERY_GAIN * self.queries.weight)
        queries = queries.unflatten(1, (self._heads, -1))  # [batch, head, feature]
        logits = torch.baddbmm(tokens.padding[:, None], queries, keys.mT)
        return features, tokens, keys, logits.softmax(2)

    def _word_counts(self, commands: np.ndarray) -> Tensor:
        """Return how often each word occurs in each command, `[batch, word]`."""
        ids = self._tensor(commands).long()
        counts = torch.zeros(len(ids), self.vocabulary_size, device=ids.device)
        return counts.scatter_add_(1, ids, (ids != PAD).float())

    def _one_hot(self, ids: np.ndarray, count: int) -> Tensor:
        identity = torch.eye(count, device=self.words.weight.device)
        return embedding(self._tensor(ids).long(), identity)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.words.weight.device)


def _checked_parts(space: spaces.Space[Any]) -> dict[str, Any]:
    """Return the parts of an observation space, or refuse one that the network cannot read."""
    parts = dict(getattr(space, "spaces", {}))
    if not ({"command", "history"} <= set(parts) and {"grid", "image"} & set(parts)):
        raise GscanError(
            "the attention network reads observation='grid', 'box' or 'pixels'. Choose one of "
            "those, and remove any wrapper that changes its keys"
        )
    if parts["history"].shape != (HISTORY,):
        raise GscanError("the attention network takes one frame at a time, and these are stacked")
    if "image" in parts:
        _check_pictures(parts["image"], is_egocentric="heading" in parts)
    if not np.isfinite(vocabulary_size_of(parts["command"])):
        raise GscanError("the attention network needs whole ids, so do not normalise observations")
    return parts


def _check_pictures(space: spaces.Box, is_egocentric: bool) -> None:
    """Refuse pictures that were resized or rescaled, as far as their space shows it."""
    cells, spare_pixels = divmod(max(space.shape), TILE)
    if spare_pixels or (is_egocentric and cells % 2 == 0):
        raise GscanError(
            f"the attention network reads pictures with {TILE} pixels a cell, which is their "
            "default size. Leave the size out"
        )
    if space.dtype != np.uint8:
        raise GscanError("the attention network reads pictures as bytes, so do not rescale them")
