"""An encoder-decoder transformer, written on `SequenceModel` as any user could write it.

An encoder of `encoders` reads the first grid and the command. An ordinary transformer decoder then
writes the actions, and keeps the keys and values of its earlier steps while it does.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents import SequenceModel
from gscan_agents.layers import greedy
from gscan_agents.zoo.transformer.blocks import (
    MASKED,
    PUBLISHED_POSITIONS,
    Attention,
    BlockConfig,
    FeedForward,
    PublishedEmbeddingNorm,
    init_as_published,
    init_embeddings,
    padding_bias,
)
from gscan_agents.zoo.transformer.encoders import LightEncoder, PaperEncoder
from gscan_agents.zoo.transformer.recipes import RECIPES
from gscan_env import Action, GscanError, Insight, Task

_POSITIONS = 128
"""The number of the decoder's position embeddings. Later actions share the last one."""

_START = len(Action)
"""The symbol before the first action."""

_PUBLISHED_SYMBOLS = len(Action) + 2
"""Qiu et al.'s decoder also reads and scores symbols for padding and for the start."""


class _DecodingState(NamedTuple):
    """The keys and values here are `[batch, 2, head, position, head width]`, one for each layer."""

    memories: list[Tensor]
    """The keys and values of the encoder's output."""
    memory_bias: Tensor
    """Masks the padding in that output."""
    caches: list[Tensor | None]
    """The keys and values of the steps so far, or None before the first."""


class _DecoderLayer(nn.Module):
    """Causal self-attention, attention to the encoder's output, and a feed-forward block."""

    def __init__(self, config: BlockConfig) -> None:
        super().__init__()
        self.back = Attention(config)  # to the steps so far
        self.across = Attention(config)  # to the encoder's output
        self.feed_forward = FeedForward(config)

    def forward(
        self, x: Tensor, cache: Tensor | None, memory: Tensor, memory_bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the output for new steps `x`, `[batch, step, width]`, and the longer cache."""
        new_entries = self.back.keys_and_values(self.back.pre_norm(x))
        cache = new_entries if cache is None else torch.cat([cache, new_entries], 3)

        # The new steps are the last ones. Each may attend to itself and to all before it.
        new_steps, all_steps = x.shape[1], cache.shape[3]
        causal_bias = torch.full((new_steps, all_steps), MASKED, device=x.device)
        causal_bias = causal_bias.triu(all_steps - new_steps + 1)

        x = self.back(x, causal_bias, cache)
        x = self.across(x, memory_bias, memory)
        return self.feed_forward(x), cache


class Transformer(SequenceModel):
    """A transformer that reads the first grid and the command, and writes the actions.

    Args:
        task: Has the vocabulary and the grid's shape.
        design: "paper" is Qiu et al.'s, and "plain" is that with ordinary blocks. "light" is ours,
            and attends over the occupied cells only.
        width: The size of every item's vector.
        heads: The number of attention heads.
        feed_forward: The inner size of a feed-forward block.
        layers: The number of the encoder's layers.
        word_layers, relational, by_channel: For "light" alone. `LightEncoder` describes them.
        decoder_layers: The number of the decoder's layers.
        dropout: The dropout rate in every block.
    """

    recipes = RECIPES

    def __init__(
        self,
        task: Task,
        design: Literal["paper", "plain", "light"] = "light",
        width: int = 64,
        heads: int = 4,
        feed_forward: int = 128,
        layers: int = 3,
        word_layers: int = 0,
        decoder_layers: int = 2,
        dropout: float = 0.0,
        relational: bool = False,
        by_channel: bool = False,
    ) -> None:
        super().__init__()
        if min(width, heads, feed_forward, layers, decoder_layers) < 1 or width % heads:
            raise GscanError("every size must be at least 1, and width a multiple of heads")
        if not 0 <= dropout < 1 or word_layers < 0:
            raise GscanError("dropout must be at least 0 and below 1, and word_layers at least 0")
        if design != "light" and (word_layers or relational or by_channel):
            raise GscanError("word_layers, relational and by_channel are for design=light")
        self.built_in = _built_in(design, relational, by_channel)

        is_light, published = design == "light", design == "paper"
        config = BlockConfig(
            width, heads, feed_forward, dropout, norm_first=is_light, published=published
        )

        self.encoder: LightEncoder | PaperEncoder
        if is_light:
            self.encoder = LightEncoder(task, config, layers, word_layers, relational, by_channel)
        else:
            self.encoder = PaperEncoder(task, config, layers)

        # The decoder's input: an embedding of the last action, and one of its position.
        self.actions = nn.Embedding(_PUBLISHED_SYMBOLS if published else _START + 1, width)
        self.places = nn.Embedding(PUBLISHED_POSITIONS if published else _POSITIONS, width)
        self.entrance = PublishedEmbeddingNorm(config) if published else nn.Identity()
        init_embeddings(self.actions, self.places)

        self.decoder: Any = nn.ModuleList(_DecoderLayer(config) for _ in range(decoder_layers))

        self.to_actions: nn.Module
        if published:
            self.to_actions = nn.Linear(width, _PUBLISHED_SYMBOLS)
            init_as_published(self)
        else:
            self.to_actions = nn.Sequential(config.layer_norm(), nn.Linear(width, len(Action)))

    def forward(self, grid: Tensor, command: Tensor, previous: Tensor) -> Tensor:
        """Return the logits of each next action, `[batch, step, 7]`, under teacher forcing."""
        logits, _ = self._decode(self.start_decoding(grid, command), previous)
        return logits

    def start_decoding(self, grid: Tensor, command: Tensor, *support: Any) -> _DecodingState:
        """Run the encoder, and project its output for each layer of the decoder."""
        encoded, mask = self.encoder(grid, command)
        memories = [layer.across.keys_and_values(encoded) for layer in self.decoder]
        return _DecodingState(memories, padding_bias(mask), caches=[None] * len(self.decoder))

    def decode_step(self, state: Any, action: Tensor, grid: Any = None) -> tuple[Tensor, Any]:
        """Return the logits that follow each row's last action, `[batch, 7]`, and a new state."""
        logits, state = self._decode(state, action[:, None])
        return logits[:, 0], state

    def _decode(self, state: _DecodingState, previous: Tensor) -> tuple[Tensor, _DecodingState]:
        """Go on for as many steps as `previous`, `[batch, step]`, has actions."""
        first_cache = state.caches[0]
        steps_so_far = 0 if first_cache is None else first_cache.shape[3]
        positions = steps_so_far + torch.arange(previous.shape[1], device=previous.device)
        position_embeddings = self.places(positions.clamp(max=self.places.num_embeddings - 1))
        x = self.entrance(self.actions(previous) + position_embeddings)  # [batch, step, width]

        caches = []
        for layer, cache, memory in zip(self.decoder, state.caches, state.memories, strict=True):
            x, cache = layer(x, cache, memory, state.memory_bias)
            caches.append(cache)

        # The published design's two further symbols are never an answer.
        logits = self.to_actions(x)[..., : len(Action)]
        return logits, state._replace(caches=caches)

    def inspect(self, observation: Any) -> Insight:
        """Return the decoder's attention over cells and words at each step, for the first row."""
        grid = observation["grid"][0]
        weights = self._cross_attention(grid, observation["command"][0])  # [step, item]

        if isinstance(self.encoder, PaperEncoder):
            is_attended = np.ones(grid.shape[:2], bool)
        else:
            is_attended = grid.any(2)

        # The encoder's items are the cells, and after them any words.
        on_cells, on_words = np.split(weights, [is_attended.sum()], axis=1)
        on_grid = np.zeros((len(weights), *is_attended.shape))  # [step, row, column]
        on_grid[:, is_attended] = on_cells
        return Insight(on_grid, on_words if on_words.size else None)

    def _cross_attention(self, grid: np.ndarray, command: np.ndarray) -> np.ndarray:
        """Decode one example. Return the attention, `[step, item]`, over all heads and layers."""
        recorded: list[Tensor] = []  # for each step and each layer, [1, head, 1, item]

        def record(_module: nn.Module, _inputs: Any, weights: Tensor) -> None:
            recorded.append(weights)

        grids = self.places.weight.new_tensor(grid[None])
        commands = torch.tensor(command[None], device=grids.device).long()
        state = self.start_decoding(grids, commands)

        hooks = [layer.across.softmax.register_forward_hook(record) for layer in self.decoder]
        try:
            greedy(self.decode_step, state, commands.new_full((1,), _START), _POSITIONS)
        finally:
            for hook in hooks:
                hook.remove()

        by_step = torch.cat(recorded).unflatten(0, (-1, len(self.decoder)))
        return by_step.mean((1, 2, 3)).cpu().numpy()


def _built_in(design: str, relational: bool, by_channel: bool) -> str:
    """Return the note beside the scores, which says how this design departs from the paper's."""
    if design == "paper":
        return ""
    if design == "plain":
        return "Qiu et al.'s encoder and decoder, with ordinary blocks in place of theirs."

    sentences = [
        "Our design, not Qiu et al.'s: it attends over the occupied cells alone, and has each "
        "one's row and column, and a learned bias for each offset between two."
    ]
    if relational:
        sentences.append(
            "Each cell also scores those offsets itself, and first attends to cells like it."
        )
    if by_channel:
        sentences.append("The command acts on each channel of the grid apart from the others.")
    return " ".join(sentences)
