"""The network, as any user could write it on `SequenceModel`."""

from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents import SequenceModel
from gscan_agents.layers import greedy
from gscan_agents.zoo.transformer.blocks import (
    PUBLISHED_POSITIONS,
    Attention,
    Entrance,
    FeedForward,
    Sizes,
    mask_for,
    start_as_published,
)
from gscan_agents.zoo.transformer.encoders import LightEncoder, PaperEncoder
from gscan_env import Action, GscanError, Insight, Task

_POSITIONS = 128
"""Later actions share the last position."""

_BUILT_IN = (
    "Our design, not Qiu et al.'s: it attends over the occupied cells alone, and has each one's "
    "row and column, and a learned bias for each offset between two."
)
_PLAIN = "Qiu et al.'s encoder and decoder, with ordinary blocks in place of theirs."
_RELATIONAL = "Each cell also scores those offsets itself, and first attends to cells like it."
_BY_CHANNEL = "The command acts on each channel of the grid apart from the others."
_LIGHT = {
    "steps": 17_000,
    "evaluations": 20,
    "dev_examples": 2000,
    "weight_decay": 0.2,
    "embedding_decay": 0.1,
    "brevity": 1.0,
    "precision": "auto",
}
RECIPES: dict[str, dict[str, Any]] = {
    "cpu": _LIGHT | {"by_channel": True},
    "spatial": _LIGHT | {"relational": True, "word_layers": 1, "steps": 16_000},
    "reascan": _LIGHT | {"relational": True, "word_layers": 1, "layers": 4, "steps": 24_000},
    "paper": {
        "design": "paper",
        "width": 128,
        "heads": 8,
        "feed_forward": 256,
        "layers": 6,
        "decoder_layers": 6,
        "dropout": 0.1,
        "steps": 115_000,  # 40 passes over gSCAN's train
        "evaluations": 40,
        "dev_examples": 4000,
        "optimizer": "adamw",
        "learning_rate": 1.6e-3,
        "weight_decay": 0.01,
        "spare_vectors": True,
        "clip_norm": 0.5,
        "schedule": "staircase",
        "bucket": 1,
    },
}


class _DecoderLayer(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.back, self.across = Attention(sizes), Attention(sizes)
        self.feed_forward = FeedForward(sizes)

    def forward(
        self, x: Tensor, past: Tensor | None, memory: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`past` holds the keys and values of the steps before `x`; it is returned with these."""
        seen = self.back.remember(self.back.entering(x))
        seen = seen if past is None else torch.cat([past, seen], 3)
        steps, total = x.shape[1], seen.shape[3]
        later = torch.full((steps, total), -1e4, device=x.device).triu(total - steps + 1)
        return self.feed_forward(self.across(self.back(x, later, seen), mask, memory)), seen


class Transformer(SequenceModel):
    """It reads the first grid and the command, and writes the actions.

    Args:
        design: "paper" is Qiu et al.'s, and "plain" is that with ordinary blocks. "light" is ours,
            and attends over the occupied cells only.
        layers: of the encoder.
        word_layers: for "light": layers in which the words first attend to each other.
        relational: for "light": each cell chooses the offsets at which it looks for others, and
            starts by attending to cells like itself.
        by_channel: for "light": the grid's channels attend to the words, in place of the cells.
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
            raise GscanError("dropout is from 0 to below 1, and word_layers is at least 0")
        if design != "light" and (word_layers or relational or by_channel):
            raise GscanError("word_layers, relational and by_channel are for design=light")
        notes = [_BUILT_IN, *[_RELATIONAL] * relational, *[_BY_CHANNEL] * by_channel]
        self.built_in = {"light": " ".join(notes), "plain": _PLAIN, "paper": ""}[design]
        published = design == "paper"
        sizes = Sizes(width, heads, feed_forward, dropout, design == "light", published)
        self.encoder = (
            LightEncoder(task, sizes, layers, word_layers, relational, by_channel)
            if design == "light"
            else PaperEncoder(task, sizes, layers)
        )
        # Their tokens also have padding and a start, which are never an answer.
        self.actions = nn.Embedding(len(Action) + 1 + published, width)
        self.places = nn.Embedding(PUBLISHED_POSITIONS if published else _POSITIONS, width)
        self.entrance = Entrance(sizes) if published else nn.Identity()
        for table in (self.actions, self.places):
            nn.init.normal_(table.weight, 0, 0.3)
        self.decoder: Any = nn.ModuleList(_DecoderLayer(sizes) for _ in range(decoder_layers))
        last = nn.Linear(width, len(Action) + 2 * published)
        self.to_actions = last if published else nn.Sequential(sizes.norm(), last)
        if published:
            start_as_published(self)

    def start_decoding(self, grid: Tensor, command: Tensor, *support: Any) -> Any:
        encoded, real = self.encoder(grid, command)
        memories = [layer.across.remember(encoded) for layer in self.decoder]
        return memories, mask_for(real), [None] * len(memories)

    def _continue(self, state: Any, previous: Tensor) -> tuple[Tensor, Any]:
        memories, mask, pasts = state
        first = 0 if pasts[0] is None else pasts[0].shape[3]
        steps = torch.arange(first, first + previous.shape[1], device=previous.device)
        places = self.places(steps.clamp(max=self.places.num_embeddings - 1))
        x, seen = self.entrance(self.actions(previous) + places), []
        for layer, past, memory in zip(self.decoder, pasts, memories, strict=True):
            x, keys = layer(x, past, memory, mask)
            seen.append(keys)
        return self.to_actions(x)[..., : len(Action)], (memories, mask, seen)

    def decode_step(self, state: Any, action: Tensor, grid: Any = None) -> tuple[Tensor, Any]:
        logits, state = self._continue(state, action[:, None])
        return logits[:, 0], state

    def forward(self, grid: Tensor, command: Tensor, previous: Tensor) -> Tensor:
        return self._continue(self.start_decoding(grid, command), previous)[0]

    def inspect(self, observation: Any) -> Insight:
        """The decoder's attention at each step, as the mean over its heads and layers."""
        grid, command = (
            self.places.weight.new_tensor(observation[k][:1]) for k in ("grid", "command")
        )
        seen: list[Tensor] = []
        hooks = [
            layer.across.softmax.register_forward_hook(lambda *given: seen.append(given[2]))
            for layer in self.decoder
        ]
        first = command.new_full((1,), len(Action)).long()
        greedy(self.decode_step, self.start_decoding(grid, command.long()), first, _POSITIONS)
        for hook in hooks:
            hook.remove()
        weights = torch.cat(seen).unflatten(0, (-1, len(hooks))).mean((1, 2, 3)).cpu().numpy()
        shown = observation["grid"][0].any(2) | isinstance(self.encoder, PaperEncoder)
        cells = np.zeros((len(weights), *shown.shape))
        cells[:, shown], words = np.split(weights, [shown.sum()], 1)
        return Insight(cells, words if words.size else None)
