"""Sorts failed episodes by the first thing that went wrong, in the order of `FAILURE_KINDS`."""

import numpy as np

from gscan_env.evaluation.rollout import Rollouts
from gscan_env.evaluation.traces import trace

FAILURE_KINDS = ("never stopped", "wrong object", "wrong route", "wrong push count", "wrong manner")


def failure_kinds(rollouts: Rollouts) -> np.ndarray:
    """For each episode, its position in `FAILURE_KINDS`, or -1 for an exact match."""
    failed = np.flatnonzero(~rollouts.exact_match)
    examples = rollouts.examples[failed]
    did, should = rollouts.traces[failed], trace(examples, examples.actions)
    elsewhere = (did["row"] != should["row"]) | (did["column"] != should["column"])
    on_object = examples.table.cells[examples.rows, did["row"], did["column"]] != 0
    tests = [
        ~rollouts.stopped[failed],
        elsewhere & on_object,
        did["route"] != should["route"],
        (did["pushes"] != should["pushes"]) | (did["pulls"] != should["pulls"]),
    ]
    kinds = np.full(len(rollouts), -1)
    kinds[failed] = np.select(tests, list(range(len(tests))), default=len(tests))
    return kinds
