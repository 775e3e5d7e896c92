"""Files in an own world, as they were first written. Never regenerate these fixtures.

They have version 3 of `rules` and of the demonstration arrays, and version 4 of the result.
"""

import gzip
from pathlib import Path

import numpy as np
import pytest
from shared import ROOT

import gscan_env

FOLDER = ROOT / "tests/fixtures/own-world"


@pytest.fixture(scope="module")
def stored():
    return gscan_env.load(FOLDER / "dataset.txt.gz")


def test_dataset(stored, here):
    assert stored.fingerprint == "b5a77e3031b0e663"
    assert gscan_env.audit(stored)["passed"]
    gscan_env.write_dataset(stored, "now.txt")
    assert Path("now.txt").read_bytes() == gzip.decompress((FOLDER / "dataset.txt.gz").read_bytes())


def test_result_and_predictions(stored):
    result = gscan_env.Result.read(FOLDER / "result.json")
    assert (result.world, result.fingerprint) == (stored.world, stored.fingerprint)
    scored = gscan_env.score_predictions(FOLDER / "predict.json")
    assert scored.splits["random"]["outcomes"] == result.splits["random"]["outcomes"]


def test_arrays(stored, here):
    gscan_env.export_arrays(stored["A"], "now.npz")
    with np.load(FOLDER / "arrays.npz") as then, np.load("now.npz") as now:
        for key in set(then) - {"version"}:
            assert np.array_equal(now[key], then[key]), key
