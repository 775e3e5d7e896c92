"""Sorts failed episodes by what went wrong."""

import numpy as np

from gscan_env.evaluation.rollout import Rollouts
from gscan_env.evaluation.traces import trace

FAILURE_KINDS = ("never stopped", "wrong object", "wrong route", "wrong push count", "wrong manner")
"""A failure counts as the first of these that fits. Results store a kind by its position here."""

NO_FAILURE = -1


def failure_kinds(rollouts: Rollouts) -> np.ndarray:
    """Return `[episode]`: the position in `FAILURE_KINDS`, or `NO_FAILURE` for an exact match."""
    failed = np.flatnonzero(~rollouts.exact_match)
    examples = rollouts.examples[failed]
    agent = rollouts.traces[failed]
    expert = trace(examples, examples.actions)

    walked_elsewhere = (agent["row"] != expert["row"]) | (agent["column"] != expert["column"])
    walked_to_object = examples.table.cells[examples.rows, agent["row"], agent["column"]] != 0
    fits = {
        "never stopped": ~rollouts.stopped[failed],
        "wrong object": walked_elsewhere & walked_to_object,
        "wrong route": agent["route"] != expert["route"],
        "wrong push count": (
            (agent["pushes"] != expert["pushes"]) | (agent["pulls"] != expert["pulls"])
        ),
        # If nothing else differs, then the turns or the stays do.
        "wrong manner": np.ones(len(failed), bool),
    }

    kinds = np.full(len(rollouts), NO_FAILURE)
    # Of booleans, `argmax` gives the first that is true.
    kinds[failed] = np.argmax([fits[kind] for kind in FAILURE_KINDS], axis=0)
    return kinds
