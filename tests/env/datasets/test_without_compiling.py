"""The generators are plain Python too, and draw the same scenes with `NUMBA_DISABLE_JIT=1`."""

import os
import subprocess
import sys

import numpy as np
import pytest

from gscan_env import load
from gscan_env.data.benchmark import Request
from gscan_env.datasets.gscan.generator import generate
from gscan_env.datasets.reascan.examples import examples_for
from gscan_env.language.commands import Language

SMALL = {"compositional": 1, "spatial": 1, "reascan": 4}


def drawn_from(name):
    """Run every compiled function of a benchmark on a few examples, and return the results."""
    data = load(name, resampling=SMALL[name])
    like = data["C1" if name == "reascan" else "train"].sample(8)
    grammar, commands = data.benchmark.grammar, like.commands.outlines

    scenes, succeeded = data.benchmark.redraw(like, np.arange(len(like), dtype=np.uint64))
    scenes = scenes.take(succeeded)
    arrays = [*scenes, *grammar.resolve(commands, scenes), grammar.bind(commands, scenes)]
    results = [array.tolist() for array in arrays]

    if name == "compositional":
        request = Request(seed=0, grid_size=3, resampling=1, language=Language(), held_out={})
        results.append(generate(request, name, adverbs=(), test_percent=10).fingerprint)
    if name == "reascan":
        with_few_clauses = [commands[i] for i in data["train"].sample(12).command_ids]
        results.append(examples_for(with_few_clauses).table.digests.tolist())
    return results


@pytest.mark.parametrize("name", SMALL)
def test_plain_python_draws_what_compiled_code_draws(name):
    compiled = drawn_from(name)
    assert compiled[0], "some draws succeed"
    plain = subprocess.check_output(
        [sys.executable, "-W", "error::RuntimeWarning", __file__, name],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        text=True,
    )
    assert plain.strip() == str(compiled)


if __name__ == "__main__":
    print(drawn_from(sys.argv[1]))
