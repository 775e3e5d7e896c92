"""Acting with the composer, by greedy decoding in a closed loop.

The pointer picks the target once, from the first grid. After that, the way and the route choose a
move, the actor and the manner emit gestures until they emit `GO`, and the agent makes the move.
Then the next move is chosen from the new grid.
"""

from typing import NamedTuple

import numpy as np
import torch

from gscan_agents.zoo.composer import features
from gscan_agents.zoo.composer.manner import INSERTED, Manner
from gscan_agents.zoo.composer.pointer import Pointer
from gscan_agents.zoo.composer.route import NO_NEW_PROPOSAL, Route
from gscan_agents.zoo.composer.symbols import GO, NO_MOVE, bearings_of, move_name, to_actions
from gscan_agents.zoo.composer.way import Way
from gscan_env import Action, Insight
from gscan_env.toolkit import Observation

_UNDECIDED = -1
"""The next move of an episode that has just made one."""


class _TracedAction(NamedTuple):
    """How one action came about, for `gscan watch`."""

    proposal: int
    """The move that the way proposed."""
    move: int
    """The move that the route chose. It differs from the proposal in a detour."""
    inserted: bool
    """Whether the manner inserted the action."""

    def notes(self) -> dict[str, str]:
        """Describe the action in words."""
        proposal = move_name(self.proposal)
        if self.move != self.proposal:
            proposal += f", by way of {move_name(self.move)}"
        source = "inserted by the manner" if self.inserted else "the actor's"
        return {"proposal": proposal, "action": source}


class ComposerPolicy:
    """Runs the composer's parts on a batch of episodes."""

    has_fixed_input = True
    episodes_at_once = 6144
    """The network is small, so large batches are needed to outweigh the overhead of each call."""

    def __init__(
        self, reader: features.GridReader, pointer: Pointer, way: Way, route: Route, manner: Manner
    ) -> None:
        self._reader = reader
        self._pointer = pointer
        self._way = way
        self._route = route
        self._manner = manner
        self._trace: list[_TracedAction] = []
        """The actions of the batch's first episode."""

    @torch.no_grad()
    def reset(self, observation: Observation) -> None:
        """Read the commands, and pick the target of each episode."""
        tokens = observation["command"]
        batch = len(tokens)
        objects = self._reader.objects(observation["grid"])
        chosen = self._pointer(tokens, objects).argmax(1).cpu().numpy()
        self._targets = objects.cells[np.arange(batch), chosen]  # [batch, 2]

        word_weights = self._manner.word_weights
        bags = features.bags_of_words(tokens, vocabulary_size=len(word_weights))
        self._bags = word_weights.new_tensor(bags)  # [batch, word]
        self._command_manner = self._manner.of_commands(self._bags)

        self._route_belief = self._route.hmm.initial_belief(batch)  # [batch, state]
        self._manner_belief = self._manner.hmm.initial_belief(batch)  # [batch, state]
        self._previous_move = np.full(batch, NO_MOVE)
        self._next_move = np.full(batch, _UNDECIDED)
        self._proposal = np.full(batch, NO_MOVE)
        self._trace = []

    @torch.no_grad()
    def act(self, observation: Observation) -> np.ndarray:
        """Return the next action of each episode, `[batch]`."""
        actions = np.full(len(self._next_move), Action.DONE)
        running = np.flatnonzero(observation["history"][:, -1] != Action.DONE)
        if len(running) == 0:
            return actions
        grids = observation["grid"][running]

        undecided = self._next_move[running] == _UNDECIDED
        if undecided.any():
            self._choose_moves(running[undecided], grids[undecided])
        gestures = self._choose_gestures(running, grids)
        actions[running] = to_actions(gestures, self._next_move[running])

        moving = running[gestures == GO]
        self._previous_move[moving] = self._next_move[moving]
        self._next_move[moving] = _UNDECIDED
        return actions

    def _choose_moves(self, episodes: np.ndarray, grids: np.ndarray) -> None:
        """Set the next move of some episodes, given their indices and their grids."""
        bags = self._bags[episodes]
        targets, previous_moves = self._targets[episodes], self._previous_move[episodes]
        situation = self._reader.situation(grids, targets, previous_moves)
        arc_probabilities = self._route(bags, situation, self._way(bags, situation))
        decoded = self._route.hmm.decode_step(self._route_belief[episodes], arc_probabilities)
        self._next_move[episodes] = decoded.symbols
        self._route_belief[episodes] = decoded.belief

        is_new = decoded.tags != NO_NEW_PROPOSAL
        self._proposal[episodes[is_new]] = decoded.tags[is_new]
        # The manner's HMM covers the gestures of one move, so it starts anew.
        self._manner_belief[episodes] = self._manner.hmm.initial_belief(len(episodes))

    def _choose_gestures(self, episodes: np.ndarray, grids: np.ndarray) -> np.ndarray:
        """Return the next gesture or `GO` of some episodes, given their indices and their grids."""
        _, headings = self._reader.agent_poses(grids)
        bearings = bearings_of(self._next_move[episodes], headings)
        at_start = self._previous_move[episodes] == NO_MOVE
        by_candidate = self._manner(self._command_manner.take(episodes), bearings, at_start)
        decoded = self._manner.hmm.decode_step(self._manner_belief[episodes], by_candidate[:, 0])
        self._manner_belief[episodes] = decoded.belief

        if episodes[0] == 0:
            inserted = decoded.tags[0] == INSERTED
            self._trace.append(_TracedAction(self._proposal[0], self._next_move[0], inserted))
        return decoded.symbols

    @torch.no_grad()
    def inspect(self, observation: Observation) -> Insight:
        """Show the first episode: the attention after each word, and the source of each action."""
        tokens, grids = observation["command"][:1], observation["grid"][:1]
        objects = self._reader.objects(grids)
        cells = objects.cells[0]  # [object, 2]
        scores = torch.cat(self._pointer.scores_after_each_word(tokens, objects))
        attention = scores.softmax(1).cpu().numpy()  # [word read, object]

        on_grid = np.zeros((len(attention), *grids.shape[1:3]))  # [word read, row, column]
        for index, (row, column) in enumerate(cells):
            on_grid[:, row, column] += attention[:, index]
        positions_as_read = reversed(range(len(attention)))

        row, column = cells[attention[-1].argmax()]
        return Insight(
            notes={"pointer": f"row {row + 1}, column {column + 1}"},
            reading=dict(zip(positions_as_read, on_grid, strict=True)),
            step_notes=[action.notes() for action in self._trace],
            marked=[step for step, action in enumerate(self._trace) if action.inserted],
        )
