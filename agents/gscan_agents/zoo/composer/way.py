"""The way proposes the next move, given where the target lies.

It is a log-linear model: a softmax over the moves, whose logits are linear in fixed features. Each
direction is described by the same features and scored by the same weights. So what training shows
for the east also holds for the west, and the model can reach a target in a direction that training
left out.
"""

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.zoo.composer.features import Situation
from gscan_agents.zoo.composer.symbols import (
    DIRECTED_ACTIONS,
    DIRECTION_STEPS,
    DIRECTIONS,
    HALF_TURN,
    MOVE_ACTIONS,
    NO_MOVE,
    direction_of,
    kind_of,
)

QUADRANTS = ("south-east", "south-west", "north-west", "north-east")
"""Quadrant i lies between the directions i and i + 1."""

_TARGET_SIGNS = (-1, 0, 1)
_FLAG_COUNT = 3
"""The features `off_axis`, `horizontal` and `as_before` of `_shared_features`."""
_WORD_FEATURE_COUNT = 2 + len(QUADRANTS)
"""A constant, a zigzag in any quadrant, and a zigzag in each one."""

_ANY_QUADRANT_SCALE = 0.75
"""The size of the feature for a zigzag in any quadrant, where that for one quadrant is 1.

A smaller feature needs a larger weight, so the sparsity penalty for zigzagging everywhere is more
than that for one quadrant, and less than that for two. Training shows "while zigzagging" in three
quadrants. The shared weight is then the cheapest fit, so the model also zigzags in the fourth.
"""


class Way(nn.Module):
    """Gives a distribution over the next move.

    Attributes:
        shared_weights: `[shared feature, action]`, which apply to every command.
        word_weights: `[word, word feature, action]`, which are summed over a command's words.
    """

    def __init__(self, vocabulary_size: int, attribute_count: int) -> None:
        super().__init__()
        cell_features = attribute_count + 1  # and whether the cell is a wall
        feature_count = len(_TARGET_SIGNS) + _FLAG_COUNT + len(MOVE_ACTIONS) + 2 * cell_features
        action_count = len(DIRECTED_ACTIONS)
        self.shared_weights = nn.Parameter(torch.zeros(feature_count, action_count))
        self.word_weights = nn.Parameter(
            torch.zeros(vocabulary_size, _WORD_FEATURE_COUNT, action_count)
        )

    def features(self, situation: Situation) -> tuple[np.ndarray, np.ndarray]:
        """Return the `[batch, direction, feature]` inputs to the shared and the word weights."""
        return _shared_features(situation), _word_features(situation)

    def forward(self, bags: Tensor, situation: Situation) -> Tensor:
        """Return the probability of each move, `[batch, move]`. `bags` is `[batch, word]`."""
        shared_features, word_features = map(bags.new_tensor, self.features(situation))
        shared_logits = shared_features @ self.shared_weights  # [batch, direction, action]
        command_weights = torch.tensordot(bags, self.word_weights, 1)  # [batch, feature, action]
        logits = shared_logits + word_features @ command_weights

        # Moves are numbered by action and then by direction. END comes last, with a logit of 0,
        # so the episode ends when no other move scores above that.
        by_move = logits.mT.flatten(1)
        return nn.functional.pad(by_move, (0, 1), value=0.0).softmax(1)


def _same_direction_as_before(situation: Situation) -> np.ndarray:
    """Return `[batch, direction, 1]`, which is true for the direction of the previous move."""
    previous = situation.previous_move[:, None, None]
    return (previous != NO_MOVE) & (direction_of(previous) == DIRECTIONS[:, None])


def _shared_features(situation: Situation) -> np.ndarray:
    """Return `[batch, direction, feature]`: what every command knows about each direction."""
    sign = situation.target_sign[..., None]  # [batch, direction, 1]
    behind_level_or_ahead = sign == _TARGET_SIGNS
    # Rolling the direction axis gives each direction the value of another: by 1, of the one at a
    # right angle to it, and by a half turn, of the opposite one.
    off_axis = np.roll(sign, 1, axis=1) != 0
    horizontal = np.broadcast_to(DIRECTION_STEPS[:, :1] == 0, sign.shape)
    as_before = _same_direction_as_before(situation)

    previous_kind = kind_of(situation.previous_move)[:, None, None] == np.arange(len(MOVE_ACTIONS))
    previous_kind = previous_kind.repeat(len(DIRECTIONS), axis=1)

    # A push is blocked by the cell in front, and a pull by the cell behind.
    in_front = situation.neighbours
    behind = np.roll(situation.neighbours, HALF_TURN, axis=1)

    flags = [off_axis, horizontal, as_before]
    return np.concatenate([behind_level_or_ahead, *flags, previous_kind, in_front, behind], axis=2)


def _word_features(situation: Situation) -> np.ndarray:
    """Return `[batch, direction, feature]`: the few things that a word can have a weight for.

    With the constant feature, a word such as "push" favours an action. With the others, it favours
    a zigzag: a move toward the target that is not in the direction of the previous move.
    """
    toward_target = situation.target_sign > 0  # [batch, direction]
    in_quadrant = toward_target & np.roll(toward_target, -1, axis=1)  # [batch, quadrant]
    has_moved = (situation.previous_move != NO_MOVE)[:, None, None]
    changes_direction = has_moved & ~_same_direction_as_before(situation)  # [batch, direction, 1]

    zigzag = in_quadrant[:, None] & changes_direction & toward_target[..., None]
    zigzag_anywhere = np.where(zigzag.any(2, keepdims=True), _ANY_QUADRANT_SCALE, 0.0)
    constant = np.ones_like(zigzag_anywhere)
    return np.concatenate([constant, zigzag_anywhere, zigzag], axis=2)
