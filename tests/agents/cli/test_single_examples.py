"""Looking at single examples: their outcomes, an agent's failures, and its attention."""

from pathlib import Path

import numpy as np
import pytest

import gscan_env
from gscan_agents import load_agent
from gscan_env import Oracle, evaluate
from gscan_env.evaluation.rollout import insight_into


def test_a_row_for_each_example(data, here):
    result = evaluate(load_agent("seq2seq", data), data, ["E", "H"], limit=40)
    result.save("r.json")
    frame = gscan_env.Result.read("r.json").to_frame(by="example")
    assert frame.equals(result.to_frame(by="example"))
    rows, scores = frame.query("split == 'pull_spinning'"), result.splits["pull_spinning"]
    assert 100 * rows["exact_match"].mean() == pytest.approx(scores["exact_match"])
    kinds = {kind: found["examples"] for kind, found in scores["failures"].items()}
    assert rows["failure"].value_counts().to_dict() == {k: n for k, n in kinds.items() if n}
    assert [data["H"][i].mission for i in rows["index"]] == rows["command"].tolist()
    assert len(evaluate(Oracle(), list(data["H"][:3])).to_frame(by="example")) == 3


def test_watching_failures(gscan, here):
    watch = "watch", "seq2seq", "--split", "E", "--save", "f.gif", "--episodes", 2, "--fps", 50
    assert "exact match\n" not in gscan(*watch, "--failures", "wrong object").replace(
        "no exact", ""
    )
    assert "Did you mean 'wrong route'" in gscan(*watch, "--failures", "wrong rout", fails=True)
    assert "no failure" in gscan("watch", "oracle", "--split", "F", "--failures", fails=True)


def test_the_transformers_attention_goes_into_a_strip(data, gscan, here):
    one = data["A"][:1]
    insight = insight_into(load_agent("transformer", data), one)
    assert len(insight.grid_attention) == len(one[0].actions) + 1
    assert np.allclose(insight.grid_attention.sum((1, 2)) + insight.word_attention.sum(1), 1)
    assert not insight.grid_attention[:, ~one.grids[0].any(2)].any()
    for flags in ([], ["--attention"]):
        gscan("watch", "transformer", "--save", "s.svg", *flags)
        assert ("#ff9d2e" in Path("s.svg").read_text("utf-8")) == bool(flags)
