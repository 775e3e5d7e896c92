"""Failures, attention, and the table of a paper."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import gscan_env
from gscan_agents import compare, load_agent, write_report
from gscan_agents.experiments.groups import Group, grouped, read_results
from gscan_agents.experiments.report import curves, marks
from gscan_agents.experiments.report.published import published_beside
from gscan_env import GscanError, Oracle, Planner, evaluate, load
from gscan_env.evaluation.rollout import insight_into


class Knows(Planner):
    """Answers all but the first `wrong` examples."""

    def __init__(self, examples, wrong):
        self.plans = [["stay"] if i < wrong else e.actions for i, e in enumerate(examples)]

    def plan(self, observation):
        return self.plans


def scored(data, wrong, label, **about):
    examples = data["A"].sample(200)
    return evaluate(Knows(examples, wrong), examples, label=label, **about)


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


@pytest.mark.parametrize(
    ("options", "splits"),
    [
        ({}, {"random", "cautiously"}),
        ({"held_out": {"tugs": {"verb": "pull", "target_color": "green"}}}, {"cautiously"}),
        ({"k": 2}, {"random"}),
        ({"grid_size": 4}, set()),
        ({"rewired": 2}, set()),
    ],
)
def test_published_scores_stand_beside_their_own_data(options, splits):
    beside = published_beside(Group("", [evaluate(Oracle(), load(**options), ["A", "G"], limit=1)]))
    assert {split for cells in beside.values() for split in cells} == splits
    assert not any("k = 5" in name for name in beside)


def test_marks_allow_for_the_number_of_tests(data):
    base, close, far = (Group(f"{n}", [scored(data, n, f"{n}")]) for n in (0, 6, 40))
    assert compare(base.first, close.first).splits["random"].p == pytest.approx(2 / 2**6)
    assert marks.marks_against("0", [base, close, far])[0] == {
        ("6", "random"): " ↓",
        ("40", "random"): " ↓",
    }
    twin = Group("twin", close.results)
    assert marks.marks_against("0", [base, close, twin, far])[0] == {("40", "random"): " ↓"}


def test_a_page_with_marks_and_a_curve(here, gscan):
    for fraction, wrong in ((0.01, 90), (0.1, 30), (1, 2)):
        data, label = load(train_fraction=fraction), f"a;=1+1 train_fraction={fraction}"
        for seed in (0, 1):
            result = scored(data, wrong + 2 * seed, label, training_seed=seed, trained_on=data)
            result.save(f"r/{fraction}-{seed}.json")
    compare("r/0.1-0.json", "r/1-0.json").save("r/gap.json")
    outs = [word for name in ("t.tex", "t.md", "t.csv") for word in ("--out", f"paper/{name}")]
    gscan("report", "r", *outs, "--against", label, "--curve", "train_fraction")
    text = Path("paper/t.md").read_text("utf-8")
    assert ("54.50 ± 0.71 ↓" in text, "random" in text, "(t-curve.png)" in text) == (
        True,
        False,
        True,
    )
    rows = list(csv.DictReader(Path("paper/t.csv").read_text("utf-8").splitlines()))
    assert max(float(row["exact_match"]) for row in rows) == 99.95
    assert not re.search(r"[;,]=", Path("paper/t.csv").read_text("utf-8"))

    figure = curves.score_curves(grouped(read_results(Path("r")).values()), "train_fraction")
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0.01, 54.5], [0.1, 84.5], [1, 98.5]]
    with pytest.raises(GscanError, match="Choose from: train_fraction"):
        write_report("r", "x.md", curve="width")
    write_report("r", "paper/t.md", published=False)
    assert "published" not in Path("paper/t.md").read_text("utf-8")

    if shutil.which("pdflatex"):
        body = r"\documentclass{article}\usepackage{graphicx}\begin{document}\input{paper/t}"
        Path("main.tex").write_text(body + r"\end{document}")
        for folder, name in ((".", "main"), (".", "paper/t"), ("paper", "t")):
            subprocess.run(["pdflatex", "-interaction=batchmode", name], cwd=folder, check=True)


def test_compare_names_two_sides_of_one_label_by_what_differs(data):
    clean, leaky = (scored(data, 0, "mine", trained_on=data[s]) for s in ("train", "A"))
    gap = compare(clean, leaky)
    assert gap.a.label != gap.b.label
    assert all(each.startswith(gap.b.label) for each in gap.splits["random"].caveats[:1] or [""])


@pytest.mark.parametrize(
    "arguments",
    [
        "export --split dev --out dev.csv",
        "generate --out data.jsonl",
        "evaluate oracle --json r.csv",
        "evaluate oracle --predictions p.jsonl",
        "stats --json s.json.gz",
    ],
)
def test_an_output_has_the_format_that_its_name_says(gscan, here, arguments):
    assert "end its name in" in gscan(*arguments.split(), fails=True)
    assert not list(here.iterdir())
