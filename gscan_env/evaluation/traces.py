"""A trace sums up what a sequence of actions did, leaving out its manner (turns and stays)."""

from typing import Any

import numpy as np

from gscan_env.core.actions import PULL, PUSH, WALK
from gscan_env.core.rules import AGENT, act
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.utils.jit import compiled

TRACE = np.dtype(
    [
        ("route", "i8"),  # a hash of the directions of all walks, in order
        ("row", "i4"),  # the cell to which the last walk led
        ("column", "i4"),
        ("pushes", "i4"),
        ("pulls", "i4"),
        ("bumps", "i4"),  # the walks that a wall stopped
    ]
)

# A route is read as a number in base 5, with a digit from 1 to 4 for each walk's heading. It is
# kept below a prime that is small enough for the next digit to fit into 64 bits.
_ROUTE_BASE = 5
_ROUTE_MODULUS = 2**60 - 93


@compiled
def _fill_traces(
    traces: Any,
    agents: Any,
    cells: np.ndarray,
    poses: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Replay each example's actions, and fill in its trace.

    Args:
        traces: `[example]`, zeroed records of the type `TRACE`.
        agents: one record of the type `AGENT` to work in.
        cells: `[example, row, column]`, the objects, which are moved in place.
        poses: `[example, 3]`, the agent's first row, column and heading.
        actions: the actions of all examples, one example after another.
        starts: `[example + 1]`, where each example's actions begin.
    """
    agent = agents[0]
    for i in range(len(traces)):
        agent.row = poses[i, 0]
        agent.column = poses[i, 1]
        agent.heading = poses[i, 2]
        agent.effort = 0
        trace = traces[i]
        trace.row, trace.column = agent.row, agent.column

        for action in actions[starts[i] : starts[i + 1]]:
            row, column = agent.row, agent.column
            act(cells[i], agent, action)
            if action == PUSH:
                trace.pushes += 1
            elif action == PULL:
                trace.pulls += 1
            elif action == WALK:
                digit = int(agent.heading) + 1
                trace.route = (trace.route * _ROUTE_BASE + digit) % _ROUTE_MODULUS
                trace.row, trace.column = agent.row, agent.column
                if agent.row == row and agent.column == column:
                    trace.bumps += 1


def trace(examples: Examples, actions: Ragged) -> np.ndarray:
    """Replay actions in each example's scene, and sum up what they did.

    Args:
        examples: the scenes.
        actions: one sequence of actions for each example.

    Returns:
        `[example]` records. `route` is equal for equal sequences of walks, `row` and `column` are
        the cell to which the last walk led, and `pushes`, `pulls` and `bumps` count actions. A
        bump is a walk into a wall.

    Example:
        >>> examples = gscan_env.load()["dev"]
        >>> int(trace(examples, examples.actions)["bumps"].sum())
        0
    """
    traces = np.zeros(len(actions), TRACE)
    # As `recarray`s, the records have their fields as attributes in plain Python too.
    agents = np.zeros(1, AGENT).view(np.recarray)
    records = traces.view(np.recarray)
    _fill_traces(records, agents, examples.cells, examples.poses, actions.values, actions.starts)
    return traces
