"""The network in the closed loop: point once, then pick each move and the gestures up to it."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from gscan_agents.zoo.composer import senses
from gscan_agents.zoo.composer.senses import END, GO, MOVING, STILL
from gscan_env import Action, Insight
from gscan_env.toolkit import HEADINGS, Observation

if TYPE_CHECKING:
    from gscan_agents.zoo.composer.network import Composer


class ComposerPolicy:
    episodes_at_once = 6144

    def __init__(self, network: "Composer") -> None:
        self._network = network
        self._story: list[tuple[int, int, bool]] = []
        """Of the first row's actions: the way's proposal, the move, and whether it was inserted."""

    @torch.no_grad()
    def reset(self, observation: Observation) -> None:
        network, tokens = self._network, observation["command"]
        count, things = len(tokens), senses.things_in(observation["grid"])
        scores = network.pointer.beliefs(tokens, things)[-1]
        self._targets = things.cells[np.arange(count), scores.argmax(1).cpu().numpy()]
        self._bags = network.bags(tokens)
        self._begins, self._run = network.manner.read(self._bags, network.manner.words[None])
        self._route, self._manner = (
            m.machine.start(count) for m in (network.route, network.manner)
        )
        self._last, self._next = np.full(count, END), np.full(count, -1)
        self._proposed = np.full(count, END)
        self._story = []

    def _pick_moves(self, rows: np.ndarray, grids: np.ndarray) -> None:
        network, bags = self._network, self._bags[rows]
        seen = senses.situation(grids, self._targets[rows], self._last[rows])
        chances = network.route(bags, seen, network.way(bags, seen))
        moves, self._route[rows], arcs = network.route.machine.choose(self._route[rows], chances)
        self._next[rows], proposed = moves, network.route.proposals[arcs]
        self._proposed[rows] = np.where(proposed < 0, self._proposed[rows], proposed)
        self._manner[rows] = network.manner.machine.start(1)

    @torch.no_grad()
    def act(self, observation: Observation) -> np.ndarray:
        manner, actions = self._network.manner, np.full(len(self._next), Action.DONE)
        rows = np.flatnonzero(observation["history"][:, -1] != Action.DONE)
        if not len(rows):
            return actions
        grids = observation["grid"][rows]
        if (undecided := self._next[rows] < 0).any():
            self._pick_moves(rows[undecided], grids[undecided])

        moves = self._next[rows]
        bearing, first = senses.bearing(moves, senses.poses_in(grids)[1]), self._last[rows] == END
        chances = manner(self._begins[rows], self._run[rows], bearing, first)[:, 0]
        gestures, self._manner[rows], arcs = manner.machine.choose(self._manner[rows], chances)
        if rows[0] == 0:
            self._story.append((self._proposed[0], moves[0], arcs[0] % (2 * GO + 1) > GO))
        actions[rows] = np.where(gestures == GO, MOVING[moves // 4], STILL[gestures % GO])
        moved = rows[gestures == GO]
        self._last[moved], self._next[moved] = self._next[moved], -1
        return actions

    @torch.no_grad()
    def inspect(self, observation: Observation) -> Insight:
        """Its reading of the first row's command, and the steps of that row's last episode."""
        tokens, grids = observation["command"][:1], observation["grid"][:1]
        things = senses.things_in(grids)
        beliefs = torch.cat(self._network.pointer.beliefs(tokens, things)).softmax(1).cpu().numpy()
        reading = np.zeros((len(beliefs), *grids.shape[1:3]))
        for (row, column), belief in zip(things.cells[0], beliefs.T, strict=True):
            reading[:, row, column] += belief
        row, column = things.cells[0, beliefs[-1].argmax()] + 1
        steps = [
            {
                "proposal": _name(proposed) + f", by way of {_name(move)}" * int(move != proposed),
                "action": "inserted by the manner" if inserted else "the actor's",
            }
            for proposed, move, inserted in self._story
        ]
        return Insight(
            notes={"pointer": f"row {row}, column {column}"},
            reading=dict(zip(range(len(reading))[::-1], reading, strict=True)),
            step_notes=steps,
            marked=[i for i, (_, _, inserted) in enumerate(self._story) if inserted],
        )


def _name(move: int) -> str:
    action = Action(MOVING[move // 4])
    return action.text if move == END else f"{action.text} facing {HEADINGS[move % 4]}"
