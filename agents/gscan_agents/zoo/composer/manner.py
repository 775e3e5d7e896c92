"""The actor and the manner turn a move into actions.

The actor is a table. Given the bearing of the next move, it proposes a gesture or `GO`, and it
learns to turn toward the move and then make it. It sees no word and no scene.

The manner can insert a run of gestures before any action that the actor proposes. Each word learns
at which `MOMENTS` its run begins, and which gestures the run has. "cautiously" inserts "turn left,
turn right, turn right, turn left" before a move, and "hesitantly" inserts "stay" after one. The
manner sees neither the scene nor whether the move is a walk, push or pull, so an adverb that was
learned with one verb applies to all.

A demonstration does not show whether a turn was the actor's or was inserted. So the two form a
hidden Markov model, which emits the gestures that lead up to one move, and starts anew after it.
From every state there are two kinds of arc:

    state                  pass the actor's proposal on    insert a gesture
    0: no action yet       to state 1                      to state 2
    1: the actor turned    to state 1                      to state 2
    1 + n: n inserted      to state 1, ending the run      to state 2 + n

The last state leads to itself, so runs are told apart only up to a fixed length.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.zoo.composer.hmm import Arc, HiddenMarkovModel
from gscan_agents.zoo.composer.labels import GestureLabels
from gscan_agents.zoo.composer.symbols import (
    AT_END,
    BEARING_COUNT,
    GESTURE_COUNT,
    GESTURE_SYMBOL_COUNT,
    GO,
)

# A run begins between two actions. One moment describes the first of them, and one the second.
_PAST_MOMENTS = ("at the start", "after a move", "after a turn")
_NEXT_MOMENTS = ("before a turn", "before a move", "before the end")
MOMENTS = (*_PAST_MOMENTS, *_NEXT_MOMENTS)
_AT_THE_START, _AFTER_A_MOVE, _AFTER_A_TURN = range(len(_PAST_MOMENTS))
_BEFORE_A_TURN, _BEFORE_A_MOVE, _BEFORE_THE_END = range(len(_NEXT_MOMENTS))

STOP = GESTURE_COUNT
"""In a run, the choice that comes after the three gestures ends the run."""
_RUN_CHOICE_COUNT = GESTURE_COUNT + 1

_INITIAL_BEGIN_BIAS = -3.0
"""An untrained manner begins a run one time in twenty."""

_ACTOR_TURNED, _ONE_INSERTED = 1, 2
"""Two of the states."""
PASSED_ON, INSERTED = range(2)
"""The tags of the two kinds of arc."""


class CommandManner(NamedTuple):
    """The manner that each command asks for, under each candidate for the word weights."""

    begin: Tensor
    """`[batch, candidate, past moment, next moment]`: the probability that a run begins."""
    run: Tensor
    """`[batch, candidate, gestures so far, choice]`: the probability of each gesture and `STOP`."""

    def take(self, rows: np.ndarray) -> "CommandManner":
        """Select rows of the batch."""
        return CommandManner(self.begin[rows], self.run[rows])


def split_word_weights(weights: Tensor) -> tuple[Tensor, Tensor]:
    """Split `[..., weight]` into `[..., moment]` and `[..., gestures so far * choice]`."""
    for_moments, for_run = weights.split([len(MOMENTS), weights.shape[-1] - len(MOMENTS)], -1)
    return for_moments, for_run


def by_run_position(run_logits: Tensor) -> Tensor:
    """Reshape `[..., gestures so far * choice]` to `[..., gestures so far, choice]`."""
    return run_logits.unflatten(-1, (-1, _RUN_CHOICE_COUNT))


def _arcs(longest_run: int) -> list[Arc]:
    """List the arcs, in the order in which `Manner.forward` gives their probabilities."""
    last_state = _ACTOR_TURNED + longest_run
    arcs = []
    for state in range(last_state + 1):
        for proposal in range(GESTURE_SYMBOL_COUNT):
            arcs.append(Arc(state, proposal, _ACTOR_TURNED, PASSED_ON))
        after_inserting = _ONE_INSERTED if state < _ONE_INSERTED else min(state + 1, last_state)
        for gesture in range(GESTURE_COUNT):
            arcs.append(Arc(state, gesture, after_inserting, INSERTED))
    return arcs


class Manner(nn.Module):
    """Gives the probabilities of the arcs of an HMM over gestures.

    The methods take several candidates for `word_weights` at once, so that `manner_search.py` can
    try many in parallel. Everywhere else there is one candidate, the weights themselves.

    Attributes:
        actor: `[bearing, gesture or GO]`, the logits of the actor's proposal.
        begin_bias: A scalar, the logit of beginning a run when no word asks for one.
        word_weights: `[word, weight]`. A word has a weight for each of the `MOMENTS`, and then
            the logits of each choice in its run, after 0, 1, ... `longest_run` gestures.
    """

    def __init__(self, vocabulary_size: int, longest_run: int) -> None:
        super().__init__()
        weight_count = len(MOMENTS) + (longest_run + 1) * _RUN_CHOICE_COUNT
        self.actor = nn.Parameter(torch.zeros(BEARING_COUNT, GESTURE_SYMBOL_COUNT))
        self.begin_bias = nn.Parameter(torch.tensor(_INITIAL_BEGIN_BIAS))
        self.word_weights = nn.Parameter(torch.zeros(vocabulary_size, weight_count))
        self.hmm = HiddenMarkovModel(_arcs(longest_run))

    def of_commands(self, bags: Tensor, candidates: Tensor | None = None) -> CommandManner:
        """Combine the weights of each command's words.

        Args:
            bags: `[batch, word]`.
            candidates: `[candidate, word, weight]`, to use in place of `word_weights`.
        """
        if candidates is None:
            candidates = self.word_weights[None]
        for_moments, for_run = split_word_weights(candidates)
        for_past, for_next = for_moments.split(len(_PAST_MOMENTS), 2)

        # A word's vote for beginning a run is never negative. Otherwise "pull" could learn to
        # suppress "while spinning", which it never occurs with in training.
        votes = for_past[..., None] + for_next[..., None, :]  # [candidate, word, past, next]
        votes = votes.clamp(min=0)
        begin = (self.begin_bias + torch.tensordot(bags, votes, ([1], [1]))).sigmoid()

        # The run comes from attention over the command's words, which favours the word with the
        # largest weight for a moment. So the word that begins a run also holds all its gestures.
        # The log of a bag is minus infinity for an absent word, which masks that word.
        word_scores = for_moments.amax(2)[:, None] + bags.log()  # [candidate, batch, word]
        run_logits = by_run_position((word_scores.softmax(2) @ for_run).transpose(0, 1))

        no_empty_run = torch.zeros_like(run_logits[0, 0])  # [gestures so far, choice]
        no_empty_run[0, STOP] = -torch.inf
        return CommandManner(begin, (run_logits + no_empty_run).softmax(-1))

    def forward(self, manner: CommandManner, bearings: np.ndarray, at_start: np.ndarray) -> Tensor:
        """Return the probability of each arc given its source state, `[batch, candidate, arc]`.

        Args:
            manner: The manner of each row's command.
            bearings: `[batch]`, the bearing of the next move.
            at_start: `[batch]`, whether no move has been made yet.
        """
        proposal = self.actor.softmax(1)[bearings][:, None, None]  # [batch, 1, 1, proposal]

        # In states 0 and 1, a run either begins before the actor's proposal or does not.
        # Each of these is [batch, candidate, state, proposal or gesture].
        interrupted = proposal * _begin_probabilities(manner, bearings, at_start)
        pass_on = proposal - interrupted
        insert_first = interrupted.sum(3, keepdim=True) * manner.run[:, :, :1, :STOP]
        outside_a_run = torch.cat([pass_on, insert_first], 3)

        # In the other states, the run either stops, which passes the proposal on, or goes on.
        stop = proposal * manner.run[:, :, 1:, STOP:]
        insert_next = manner.run[:, :, 1:, :STOP]
        within_a_run = torch.cat([stop, insert_next], 3)
        return torch.cat([outside_a_run, within_a_run], 2).flatten(2)

    def nll(self, bags: Tensor, labels: GestureLabels, candidates: Tensor | None = None) -> Tensor:
        """Return `[move, candidate]`: the negative log-likelihood of the gestures up to each move.

        `bags` and `candidates` are as for `of_commands`.
        """
        manner = self.of_commands(bags, candidates).take(labels.example)
        arc_probabilities = self(manner, labels.bearing, labels.at_start)
        return self.hmm.nll(arc_probabilities, labels.gesture, labels.move_index)


def _begin_probabilities(
    manner: CommandManner, bearings: np.ndarray, at_start: np.ndarray
) -> Tensor:
    """Return `[batch, candidate, state 0 or 1, proposal]`: the probability that a run begins.

    The state gives the past moment, and the actor's proposal gives the next one.
    """
    batch = len(bearings)
    past_moment = np.full((batch, 2), _AFTER_A_TURN)
    past_moment[:, 0] = np.where(at_start, _AT_THE_START, _AFTER_A_MOVE)
    next_moment = np.full((batch, GESTURE_SYMBOL_COUNT), _BEFORE_A_TURN)
    next_moment[:, GO] = np.where(bearings == AT_END, _BEFORE_THE_END, _BEFORE_A_MOVE)

    rows = np.arange(batch)[:, None, None]
    begin = manner.begin[rows, :, past_moment[:, :, None], next_moment[:, None]]
    return begin.permute(0, 3, 1, 2)  # indexing has put the candidates last
