import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from shared import ROOT

from gscan_agents import compare
from gscan_agents.experiments.comparison import intervals
from gscan_agents.experiments.groups import grouped
from gscan_env import GscanError, Oracle, evaluate, load
from gscan_env.data.ragged import Ragged
from gscan_env.evaluation.policy import Replay

V1 = ROOT / "tests/fixtures/v1"


def result_with(data, right, **about):
    examples = data["A"][: len(right)]
    wrong = np.flatnonzero(~np.array(right, bool))
    answers = examples.actions.replace(wrong, Ragged.of([b""] * len(wrong)))
    return evaluate(Replay(answers), examples, **about)


def test_one_run_a_side_is_mcnemars_exact_test(data):
    a, b = [1] * 9 + [0] + [1] * 30, [0] * 9 + [1] + [1] * 30
    found = compare(result_with(data, a), result_with(data, b))["splits"]["random"]
    assert (found["difference"], found["p"]) == (20, pytest.approx(2 * 11 / 2**10))
    assert 0 < found["interval"][0] < 20 < found["interval"][1] < 40


def test_seeds_are_the_unit(data, here):
    for side, shares in {"a": (90, 60, 30), "b": (70, 40, 10)}.items():
        for seed, share in enumerate(shares):
            right = np.arange(1000) % 100 < share
            result_with(data, right, label=side, training_seed=seed).save(f"runs/{side}{seed}.json")
    assert compare("runs/a0.json", "runs/b0.json")["splits"]["random"]["p"] < 1e-9
    found = compare("runs/a", "runs/b")["splits"]["random"]
    assert (found["difference"], found["p"] > 0.3) == (20, True)
    assert "too few seeds" in found["notes"][0]
    with pytest.raises(GscanError, match="several agents"):
        compare("runs", "runs/b")


@pytest.mark.parametrize(("seeds", "spread"), [(1, 0), (2, 1), (3, 0), (3, 1)])
def test_intervals_cover(seeds, spread):
    rng, covered = np.random.default_rng(0), []

    def chances(count, examples):
        hardness = rng.normal(size=examples)
        skills = (mean + spread * rng.normal(size=(count, 1)) for mean in (1, 0))
        return [1 / (1 + np.exp(hardness - skill)) for skill in skills]

    truth = 100 * np.mean(np.subtract(*chances(4000, 1000)))
    for _ in range(200):
        found = intervals.of_outcomes(*(rng.random(p.shape) < p for p in chances(seeds, 150)))
        covered.append(found.low <= truth <= found.high)
    assert 0.92 <= np.mean(covered) <= (0.98 if seeds == 1 else 1)


def test_released_results_are_unpaired_and_other_data_is_refused(data):
    old = compare(V1 / "result.json", V1 / "result.json")
    assert (old["splits"]["random"]["paired"], "unpaired" in old["notes"][1]) == (False, True)
    results = [
        evaluate(Oracle(), d, "A", limit=9, seed=s)
        for d, s in ((data, 0), (data, 1), (load(k=2), 0))
    ]
    for other in results[1:]:
        with pytest.raises(GscanError, match="different data"):
            compare(results[0], other)


def test_the_command_plays_an_example_on_which_they_differ(gscan, here):
    for agent in ("imitation", "seq2seq"):
        gscan("evaluate", agent, "--split", "E", "--limit", 60, "--json", f"{agent}.json")
    out = gscan("compare", "imitation.json", "seq2seq.json", "--json", "c.json")
    assert json.loads(Path("c.json").read_text())["splits"]["relativity"]["difference"] > 20
    command = shlex.split(out[out.index("gscan watch") :].splitlines()[0], comments=True)
    assert ": exact match" in gscan(*command[1:], "--save", "a.svg")
    assert "seq2seq: exact match" not in Path("a.svg").read_text("utf-8")


def test_welchs_test_is_scipys():
    a, b = np.array([0.80, 0.86, 0.83]), np.array([0.70, 0.78, 0.75, 0.66])
    ours, theirs = intervals.of_scores(a, b, 500), stats.ttest_ind(a, b, equal_var=False)
    assert ours.p == pytest.approx(theirs.pvalue)
    assert (ours.low / 100, ours.high / 100) == pytest.approx(theirs.confidence_interval())


def test_an_interval_leaves_out_0_just_where_p_is_small():
    rng = np.random.default_rng(0)
    found = [intervals.paired(a, b, n) for a in range(16) for b in range(5) for n in (20, 2000)]
    found += [intervals.unpaired(a, b, 30) for a in range(14) for b in (0, 3)]
    for seeds in rng.integers(1, 4, (60, 2)):
        a, b = (
            rng.random((n, 60)) < rng.normal(p, 0.05, (n, 1))
            for n, p in zip(seeds, (0.7, 0.45), strict=True)
        )
        found += [intervals.of_outcomes(a, b), intervals.of_scores(a.mean(1), b.mean(1), 60)]
    assert [each for each in found if (each.low > 0 or each.high < 0) != (each.p < 0.05)] == []


def test_compare_names_two_sides_of_one_label_by_what_differs(data):
    clean, leaky = (
        result_with(data, [1] * 200, label="mine", trained_on=data[s]) for s in ("train", "A")
    )
    gap = compare(clean, leaky)
    assert gap.a.label != gap.b.label
    assert any(
        each.startswith(f"{gap.b.label}: Caveat: The agent's train")
        for each in gap.splits["random"].caveats
    )


def test_a_comparison_is_outdated_by_other_outcomes_but_not_by_a_new_entry(data):
    a, b = result_with(data, [1, 1, 0], label="a"), result_with(data, [1, 0, 0], label="b")
    comparison = compare(a, b)

    a.splits["random"]["added_by_a_later_release"] = None
    assert comparison.outdated_by(grouped([a, b])) is None
    same_score = result_with(data, [0, 1, 0], label="b")
    assert comparison.outdated_by(grouped([a, same_score])) == "b"
