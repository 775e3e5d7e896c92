"""How much of an adverb's split one of the extra adverbs answers as it is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gscan_agents.zoo.pipeline.stages import steps_in
from gscan_env import Examples, Program
from gscan_env.toolkit import WRAPPING_TYPES, combine_hashes


def overlap(programs: Sequence[Program], examples: Examples) -> dict[str, Any]:
    """The program that gives the most right answers, for a split in which one adverb is tested."""
    adverbs, which = examples.attribute("adverb")
    wrapping = [program for program in programs if program.type in WRAPPING_TYPES]
    if not wrapping or which.min() != which.max() or adverbs[which[0]] == "none":
        return {}
    answers, headings = examples.actions, examples.poses[:, 2]
    keys = combine_hashes(answers.hashes(), headings)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    right, half_turn = np.zeros(len(wrapping)), examples.table.language.half_turn
    for i, count in zip(first, counts, strict=True):
        answer, heading = answers[i].tolist(), int(headings[i])
        steps = steps_in(answer, heading)
        right += count * np.array(
            [p.perform(steps, heading, half_turn) == answer for p in wrapping]
        )
    percent = round(100 * float(right.max()) / len(examples), 2)
    return {"overlap": {"percent": percent, "program": str(wrapping[right.argmax()])}}
