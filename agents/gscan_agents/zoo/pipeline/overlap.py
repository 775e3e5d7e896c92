"""The overlap: the share of a split's answers that one of the extra adverbs also gives.

Where it is high, training has shown the tested manner under another name.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gscan_agents.zoo.pipeline.stages import moves_in
from gscan_env import Examples, Program
from gscan_env.toolkit import WRAPPING_TYPES, combine_hashes


def overlap(programs: Sequence[Program], examples: Examples) -> dict[str, Any]:
    """Return the entry "overlap" of a split's scores, with the best program and its percentage.

    There is none unless all the examples have one adverb, as in splits G and H.
    """
    adverbs, adverb_ids = examples.attribute("adverb")
    # Only the programs that add gestures to a given route are tried.
    candidates = [program for program in programs if program.type in WRAPPING_TYPES]
    if not candidates or adverb_ids.min() != adverb_ids.max() or adverbs[adverb_ids[0]] == "none":
        return {}

    # Many examples have the same answer and heading, so try each distinct case once.
    answers, headings = examples.actions, examples.poses[:, 2]
    cases = combine_hashes(answers.hashes(), headings)
    _, one_of_each, case_sizes = np.unique(cases, return_index=True, return_counts=True)

    half_turn = examples.table.language.half_turn
    matches = np.zeros(len(candidates))
    for example, case_size in zip(one_of_each, case_sizes, strict=True):
        answer = answers[example].tolist()
        heading = int(headings[example])
        moves = moves_in(answer, heading)
        for i, program in enumerate(candidates):
            if program.perform(moves, heading, half_turn) == answer:
                matches[i] += case_size

    percent = round(100 * float(matches.max()) / len(examples), 2)
    return {"overlap": {"percent": percent, "program": str(candidates[matches.argmax()])}}
