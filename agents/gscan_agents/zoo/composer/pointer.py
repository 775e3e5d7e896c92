"""The pointer finds the target, by attention over the objects that each word updates in turn.

It keeps a score for each object, and the attention is the softmax of the scores. It reads the
command from the last word to the first, because a phrase's reference object comes after the object
that it describes. Each word can learn three operations:

- Ask: add to the scores of the objects that have certain attributes. This is dot-product attention,
  with the word's weights as the query and an object's attributes as the key.
- Hop: move the attention to the objects that stand in some relation to the attended ones.
- Keep: set the scores aside, to be added back at the end, and start again from even attention.

In "the circle in the same row as a square and in the same column as a box", reading backwards,
"box" asks for boxes and "same column" hops to the objects in a box's column. Then "and" keeps those
scores, "square" and "same row" do the like for the other clause, and "circle" asks for circles.
The sum of the scores is highest for the object that meets all three conditions.

gSCAN's own commands have no relations, so their words only ask.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.zoo.composer.features import Objects
from gscan_env.toolkit import PAD

MAX_OFFSET = 4
"""Two objects that are more rows or columns apart than this count as this far apart."""
OFFSET_COUNT = 2 * MAX_OFFSET + 1
_AXIS_COUNT = 2
"""An offset is measured in rows and in columns."""
_WINDOW_RADIUS = 2
"""The words within this many positions of a hopping word define its relation together."""

HOP, KEEP = range(2)
"""The two gates of a word, as indices."""
_CLOSED_LOGIT, _OPEN_LOGIT = -9.0, 9.0
"""The logits of a gate that is not being learned."""
_FIRST_LEARNING_LOGIT, _LOWEST_LEARNING_LOGIT = -2.5, -4.0
"""A gate that is being learned stays a little open, since a closed one gets no gradient."""

_MASKED = -1e3
"""The score of an impossible object. It is finite because scores are subtracted from each other."""


class _Hops(NamedTuple):
    """The hops that the commands of a batch make at one position."""

    commands: Tensor
    """`[hop]`: the indices of the commands that hop."""
    relation: Tensor
    """`[hop, object, reference]`: the score of each object in relation to each reference."""


class Pointer(nn.Module):
    """Scores each object of a scene as the target of a command.

    Attributes:
        queries: `[word, attribute + layer]`, what each word asks for.
        gate_logits: `[word, 2]`, whether each word hops and whether it keeps.
        relation_weights: `[word, 2 * OFFSET_COUNT + 1, attribute + 1]`, what each word adds to a
            relation. There is a row for each offset in rows and each offset in columns, and a
            last row for attributes that the two objects share. The columns are the reference
            object's attributes and a constant, so that "inside of" can depend on a box's size.
        offset_bias: `[2 * OFFSET_COUNT, 1]`, the score of each offset in every relation.
        layers: `[layer, attribute]`, which is 1 where the attribute belongs to the layer.
    """

    layers: Tensor

    def __init__(self, vocabulary_size: int, layers: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("layers", torch.tensor(layers).float(), persistent=False)
        layer_count, attribute_count = layers.shape
        offset_rows = _AXIS_COUNT * OFFSET_COUNT
        self.queries = nn.Parameter(torch.zeros(vocabulary_size, attribute_count + layer_count))
        self.gate_logits = nn.Parameter(torch.full((vocabulary_size, 2), _CLOSED_LOGIT))
        self.relation_weights = nn.Parameter(
            torch.zeros(vocabulary_size, offset_rows + 1, attribute_count + 1)
        )
        self.offset_bias = nn.Parameter(torch.zeros(offset_rows, 1))

    def gate_values(self) -> Tensor:
        """Return `[word, 2]`: how far each word's `HOP` and `KEEP` gates are open, from 0 to 1.

        A closed gate is exactly 0, so that its operation can be skipped.
        """
        return torch.where(self.gate_logits > _CLOSED_LOGIT, self.gate_logits.sigmoid(), 0.0)

    @torch.no_grad()
    def constrain_gates(self, learning: Collection[int]) -> None:
        """Keep the kinds of gate in `learning` soft, and round the others to open or closed."""
        for gate in (HOP, KEEP):
            logits = self.gate_logits[:, gate]
            if gate in learning:
                logits.masked_fill_(logits == _CLOSED_LOGIT, _FIRST_LEARNING_LOGIT)
                logits.clamp_(_LOWEST_LEARNING_LOGIT, _OPEN_LOGIT)
            else:
                logits.copy_(torch.where(logits > 0, _OPEN_LOGIT, _CLOSED_LOGIT))

    def forward(self, tokens: np.ndarray, objects: Objects) -> Tensor:
        """Return the final scores, `[batch, object]`, for the `[batch, position]` commands."""
        return self.scores_after_each_word(tokens, objects)[-1]

    def scores_after_each_word(self, tokens: np.ndarray, objects: Objects) -> list[Tensor]:
        """Return the `[batch, object]` scores after each position, from the last to the first."""
        device = self.queries.device
        attributes = self.queries.new_tensor(objects.attributes)  # [batch, object, attribute]
        cells = torch.tensor(objects.cells, device=device)  # [batch, object, 2]
        length = int((tokens != PAD).sum(1).max())
        words = torch.tensor(tokens[:, :length], device=device)  # [batch, position]

        # What each word does is independent of the attention, so it is computed for all at once.
        is_word = (words != PAD)[..., None]
        asks = self.ask_scores(words, attributes) * is_word  # [batch, position, object]
        gates = self.gate_values()[words] * is_word  # [batch, position, 2]
        hop_gates, keep_gates = gates.unbind(2)
        hop_gates = _one_hop_for_each_relation(hop_gates)
        hops_at = self._hops_by_position(words, hop_gates, attributes, cells)
        asks_at, hop_gates_at, keep_gates_at = asks.unbind(1), hop_gates.T, keep_gates.T

        padding = torch.where(attributes.sum(2) == 0, _MASKED, 0.0)  # [batch, object]
        scores = padding
        kept = torch.zeros_like(scores)
        history = []
        for position in reversed(range(length)):
            scores = scores + asks_at[position]
            if len(hops_at[position].commands) > 0:
                scores = _hop(scores, padding, hops_at[position], hop_gates_at[position])
            if keep_gates_at[position].any():
                set_aside = keep_gates_at[position, :, None] * (scores - padding)
                kept = kept + set_aside
                scores = scores - set_aside
            history.append(scores)
        history[-1] = scores + kept
        return history

    def ask_scores(self, words: Tensor, attributes: Tensor) -> Tensor:
        """Return `[batch, position, object]`: the dot product of each word with each object.

        Args:
            words: `[batch, position]`.
            attributes: `[batch, object, attribute]`.
        """
        layer_count, attribute_count = self.layers.shape
        for_attribute, for_layer = self.queries.split([attribute_count, layer_count], 1)
        # "red" asks for both red objects and red boxes, and must not favour either layer. So its
        # largest weight in a layer is subtracted from that whole layer: an object that fits stays
        # at 0, and the others of its layer go down.
        largest = (for_attribute[:, None] * self.layers).amax(2)  # [word, layer]
        for_layer = for_layer - largest

        in_layer = (attributes @ self.layers.T).sign()  # [batch, object, layer]
        keys = torch.cat([attributes, in_layer], 2)  # [batch, object, attribute + layer]
        queries = torch.cat([for_attribute, for_layer], 1)[words]
        return queries @ keys.mT

    def _hops_by_position(
        self, words: Tensor, hop_gates: Tensor, attributes: Tensor, cells: Tensor
    ) -> list[_Hops]:
        """Score the relation of every hop in a batch, and group the hops by their position.

        Args:
            words: `[batch, position]`.
            hop_gates: `[batch, position]`.
            attributes: `[batch, object, attribute]`.
            cells: `[batch, object, 2]`.
        """
        positions, commands = hop_gates.T.nonzero().T  # [hop] each, sorted by position

        # A relation's weights are the sum over the words around the hop. That is how "north" and
        # "west" combine, even if training never showed them together.
        padded = nn.functional.pad(words, (_WINDOW_RADIUS, _WINDOW_RADIUS), value=PAD)
        windows = padded.unfold(1, 2 * _WINDOW_RADIUS + 1, 1)[commands, positions]  # [hop, window]
        word_counts = nn.functional.one_hot(windows, len(self.queries)).sum(1).float()
        real_words = slice(PAD + 1, None)
        weights = torch.tensordot(word_counts[:, real_words], self.relation_weights[real_words], 1)
        relations = self._relation_scores(weights, attributes[commands], cells[commands])

        counts = positions.bincount(minlength=words.shape[1]).tolist()
        by_position = zip(commands.split(counts), relations.split(counts), strict=True)
        return [_Hops(*hops) for hops in by_position]

    def _relation_scores(self, weights: Tensor, attributes: Tensor, cells: Tensor) -> Tensor:
        """Return `[hop, object, reference]`: how well each object relates to each reference.

        The score is the sum of three terms: for the offset in rows, for the offset in columns, and
        for the attributes that the two share.

        Args:
            weights: `[hop, 2 * OFFSET_COUNT + 1, attribute + 1]`, laid out as `relation_weights`.
            attributes: `[hop, object, attribute]`.
            cells: `[hop, object, 2]`.
        """
        with_constant = nn.functional.pad(attributes, (0, 1), value=1.0)

        by_offset = weights[:, :-1] @ with_constant.mT + self.offset_bias
        by_offset = by_offset.unflatten(1, (_AXIS_COUNT, OFFSET_COUNT))
        # The best offset scores 0 for every reference. The weights then say where to look from a
        # reference, and cannot prefer one reference to another.
        by_offset = by_offset - by_offset.amax(2, keepdim=True)  # [hop, axis, offset, reference]

        offsets = cells[:, :, None] - cells[:, None]  # [hop, object, reference, axis]
        offset_indices = offsets.clamp(-MAX_OFFSET, MAX_OFFSET) + MAX_OFFSET
        for_rows = by_offset[:, 0].gather(1, offset_indices[..., 0])
        for_columns = by_offset[:, 1].gather(1, offset_indices[..., 1])

        for_shared = (with_constant * weights[:, -1:]) @ with_constant.mT
        not_itself = _MASKED * torch.eye(cells.shape[1], device=cells.device)
        return for_rows + for_columns + for_shared + not_itself


def _one_hop_for_each_relation(hop_gates: Tensor) -> Tensor:
    """Close each of the `[batch, position]` hop gates as far as one just after it is open.

    A relation such as "north west of" has several words, and must move the attention only once.
    """
    # The zeros that pad the end also close the gates at the batch's last positions.
    closed = nn.functional.pad(1 - hop_gates[:, 1:], (0, _WINDOW_RADIUS))
    following_are_closed = closed.unfold(1, _WINDOW_RADIUS, 1).prod(2)
    return hop_gates * following_are_closed


def _hop(scores: Tensor, padding: Tensor, hops: _Hops, gates: Tensor) -> Tensor:
    """Move the attention along a relation, and return the new `[batch, object]` scores.

        new score of x = log of the sum over y of attention(y) * exp(relation(x, y))

    A gate that is partly open interpolates between the old score and the new one.

    Args:
        scores: `[batch, object]`.
        padding: `[batch, object]`, which masks the objects that only pad the batch.
        hops: The commands that hop, with their relations.
        gates: `[batch]`, how far each command's hop gate is open.
    """
    before = scores[hops.commands]  # [hop, object]
    log_attention = before.log_softmax(1)[:, None]  # [hop, 1, reference]
    after = (hops.relation + log_attention).logsumexp(2) + padding[hops.commands]
    gated = before.lerp(after, gates[hops.commands, None])
    return scores.index_put((hops.commands,), gated)
