"""The route makes the move that the way proposes, or reaches the same cell by a detour.

The way may propose a walk east, and an adverb with the rule `East -> North East South` turns it
into three walks. A demonstration shows the walks and not the proposal, so the route is a hidden
Markov model that emits moves. Its state is the offset from the agent to the proposed cell:

- In state 0 the offset is zero, and the route takes a new proposal. A push, a pull or the end is
  emitted as it is. A walk is made straight, or begins with a step to the right or the left.
- In the other eight states a detour is under way, and the route walks on until it is complete.

None of gSCAN's own adverbs makes a detour, so on its data the route learns to go straight.
"""

import itertools

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.zoo.composer.features import Situation
from gscan_agents.zoo.composer.hmm import Arc, HiddenMarkovModel
from gscan_agents.zoo.composer.symbols import (
    DIRECTION_COUNT,
    DIRECTION_STEPS,
    DIRECTIONS,
    END,
    HALF_TURN,
)

_FIRST_STEP_TURNS = {"straight": 0, "right": 1, "left": 3}
"""The ways to begin a proposed walk, each with its quarter turns to the right."""
_FIRST_STEPS = np.add.outer(DIRECTIONS, list(_FIRST_STEP_TURNS.values())) % DIRECTION_COUNT
"""`[proposed direction, first step]`: the direction in which that first step goes."""
_INITIAL_FIRST_STEP_BIAS = (3.0, 0.0, 0.0)
"""An untrained route goes straight nine times in ten."""

_NO_DETOUR = 0
_DETOUR_OFFSETS = [offset for offset in itertools.product((-1, 0, 1), repeat=2) if offset != (0, 0)]
_STATE_OFFSETS = [(0, 0), *_DETOUR_OFFSETS]
"""For each state, the rows and the columns from the agent to the proposed cell."""

NO_NEW_PROPOSAL = -1
"""The tag of an arc that continues a detour. Any other arc is tagged with the proposed move."""


def _state_after(offset: np.ndarray, direction: int) -> int:
    """Return the state after one walk, when the proposed cell was at `offset` before it."""
    remaining = (offset - DIRECTION_STEPS[direction]).clip(-1, 1)
    return _STATE_OFFSETS.index(tuple(remaining))


def _arcs() -> list[Arc]:
    """List the arcs, in the order in which `Route.forward` gives their probabilities."""
    arcs = []
    for proposed in range(DIRECTION_COUNT):
        for walk in _FIRST_STEPS[proposed].tolist():
            destination = _state_after(DIRECTION_STEPS[proposed], walk)
            arcs.append(Arc(_NO_DETOUR, walk, destination, tag=proposed))
    for other_move in range(DIRECTION_COUNT, END + 1):
        arcs.append(Arc(_NO_DETOUR, other_move, _NO_DETOUR, tag=other_move))
    for state, offset in enumerate(_DETOUR_OFFSETS, start=1):
        for walk in range(DIRECTION_COUNT):
            arcs.append(Arc(state, walk, _state_after(np.array(offset), walk), NO_NEW_PROPOSAL))
    return arcs


class Route(nn.Module):
    """Gives the probabilities of the arcs of an HMM over moves.

    Attributes:
        first_step_bias: `[first step]`, the logits of straight, right and left for any command.
        word_weights: `[word, proposed direction, first step]`, what each word adds to them.
        wall_weight: A scalar that is added for a first step into a wall.
        closer_weight: A scalar logit, within a detour, for a walk toward the proposed cell.
        reverse_weight: A scalar logit, within a detour, for a walk that undoes the previous one.
    """

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.first_step_bias = nn.Parameter(torch.tensor(_INITIAL_FIRST_STEP_BIAS))
        self.word_weights = nn.Parameter(torch.zeros(vocabulary_size, *_FIRST_STEPS.shape))
        self.wall_weight = nn.Parameter(torch.zeros(()))
        self.closer_weight = nn.Parameter(torch.zeros(()))
        self.reverse_weight = nn.Parameter(torch.zeros(()))
        self.hmm = HiddenMarkovModel(_arcs())

    def forward(self, bags: Tensor, situation: Situation, proposal: Tensor) -> Tensor:
        """Return the probability of each arc given its source state, `[batch, arc]`.

        Args:
            bags: `[batch, word]`.
            situation: What the agent sees.
            proposal: `[batch, move]`, the way's distribution.
        """
        is_wall = situation.neighbours[..., -1]  # [batch, direction]
        into_wall = bags.new_tensor(is_wall[:, _FIRST_STEPS])
        logits = self.first_step_bias + self.wall_weight * into_wall
        logits = logits + torch.tensordot(bags, self.word_weights, 1)
        first_step = logits.softmax(2)  # [batch, proposed direction, first step]

        # No word has a say in the rest of a detour, so all adverbs share what is learned here.
        is_closer = bags.new_tensor(_DETOUR_OFFSETS @ DIRECTION_STEPS.T > 0)  # [state, direction]
        opposite_walks = (DIRECTIONS + HALF_TURN) % DIRECTION_COUNT
        reverses = bags.new_tensor(situation.previous_move[:, None, None] == opposite_walks)
        logits = self.closer_weight * is_closer + self.reverse_weight * reverses
        continue_detour = logits.softmax(2)  # [batch, detour state, direction]

        begin_walk = proposal[:, :DIRECTION_COUNT, None] * first_step
        other_move = proposal[:, DIRECTION_COUNT:]
        return torch.cat([begin_walk.flatten(1), other_move, continue_detour.flatten(1)], 1)
