"""What a sequence of actions amounts to, apart from its manner."""

from typing import Any

import numpy as np

from gscan_env.core.rules import act
from gscan_env.core.world import AGENT, PULL, PUSH, WALK
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.utils.jit import compiled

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
        agent.row, agent.column, agent.heading = poses[i, 0], poses[i, 1], poses[i, 2]
        agent.effort = 0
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
    """Replay actions in each example's scene, and sum up where they went, as `TRACE` records."""
    traces = np.zeros(len(actions), TRACE)
    _trace(
        traces, np.zeros(1, AGENT), examples.cells, examples.poses, actions.values, actions.starts
    )
    return traces
