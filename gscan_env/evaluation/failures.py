"""Sorts failed episodes by the first thing that went wrong, in the order of `FAILURE_KINDS`."""

from typing import Any

import numpy as np

from gscan_env.data.examples import Examples
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.jit import compiled
from gscan_env.ragged import Ragged
from gscan_env.world.rules import act
from gscan_env.world.state import AGENT, PULL, PUSH, WALK

FAILURE_KINDS = ("never stopped", "wrong object", "wrong route", "wrong push count", "wrong manner")

TRACE = np.dtype(
    [
        ("route", "u8"),
        ("row", "i4"),
        ("column", "i4"),
        ("pushes", "i4"),
        ("pulls", "i4"),
        ("bumps", "i4"),
    ]
)
"""A hash of the walks, the cell to which the last one led, and counts. A bump walks into a wall."""


@compiled
def _trace(
    traces: Any, agents: Any, cells: np.ndarray, poses: np.ndarray, actions: Any, starts: Any
) -> None:
    agent = agents[0]
    for i in range(len(traces)):
        trace = traces[i]
        agent.row, agent.column, agent.heading, agent.effort = (
            poses[i, 0],
            poses[i, 1],
            poses[i, 2],
            0,
        )
        trace.row, trace.column = agent.row, agent.column
        for action in actions[starts[i] : starts[i + 1]]:
            before = agent.row, agent.column
            act(cells[i], agent, action)
            trace.pushes += action == PUSH
            trace.pulls += action == PULL
            if action == WALK:
                trace.route = trace.route * np.uint64(1_000_003) + np.uint64(agent.heading + 1)
                trace.row, trace.column = agent.row, agent.column
                trace.bumps += before == (agent.row, agent.column)


def trace(examples: Examples, actions: Ragged) -> np.ndarray:
    traces = np.zeros(len(actions), TRACE)
    _trace(
        traces, np.zeros(1, AGENT), examples.cells, examples.poses, actions.values, actions.starts
    )
    return traces


def failure_kinds(rollouts: Rollouts) -> np.ndarray:
    """For each episode, its position in `FAILURE_KINDS`, or -1 for an exact match."""
    examples = rollouts.examples
    did, should = trace(examples, rollouts.actions), trace(examples, examples.actions)
    elsewhere = (did["row"] != should["row"]) | (did["column"] != should["column"])
    on_object = examples.table.cells[examples.rows, did["row"], did["column"]] != 0
    tests = [
        ~rollouts.stopped,
        elsewhere & on_object,
        did["route"] != should["route"],
        (did["pushes"] != should["pushes"]) | (did["pulls"] != should["pulls"]),
    ]
    kinds = np.select(tests, list(range(len(tests))), default=len(tests))
    return np.where(rollouts.exact_match, -1, kinds)
