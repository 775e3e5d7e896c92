"""What a report shows: published scores, marks, curves, samples and the scores of obedience."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gscan_agents import compare, write_report
from gscan_agents.experiments.groups import Group, grouped, read_results
from gscan_agents.experiments.report import curves, marks
from gscan_agents.experiments.report.published import published_beside
from gscan_agents.experiments.report.tables import obedience_tables
from gscan_env import GscanError, Oracle, evaluate, load
from gscan_env.data.ragged import Ragged
from gscan_env.evaluation.policy import Replay


def scored(data, wrong, label, **about):
    """Return a result on 200 examples of split A, of which the first `wrong` are failures."""
    examples = data["A"].sample(200)
    answers = examples.actions.replace(np.arange(wrong), Ragged.of([b""] * wrong))
    return evaluate(Replay(answers), examples, label=label, **about)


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
    assert "54.50 ± 0.71 ↓" in text
    assert "(t-curve.png)" in text
    assert "random" not in text  # A report calls each split by its letter.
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


def test_a_curve_keeps_a_label_that_starts_with_an_underscore():
    results = []
    for fraction in (0.1, 1):
        data = load(train_fraction=fraction)
        results.append(scored(data, 0, "_mine", trained_on=data))

    figure = curves.score_curves(grouped(results), "train_fraction")

    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_mine"]


def with_obedience(result, obeyed, command_reward):
    result.splits["random"] |= {"obeyed": obeyed, "command_reward": command_reward}
    return result


def test_obedience_is_shown_for_the_results_that_have_it(data, here):
    for seed, obeyed in enumerate((60, 70)):
        new = scored(data, 100 + seed, "new", training_seed=seed)
        with_obedience(new, obeyed, 42.5).save(f"results/new{seed}.json")
    with_obedience(scored(data, 0, "old"), None, None).save("results/old.json")

    write_report("results", ["r.md", "r.csv", "r.html"])

    exact_match, obeyed, reward = Path("r.md").read_text("utf-8").split("**Command")
    assert "| old | 100.00" in exact_match
    assert "| new | 65.00 ± 7.07" in obeyed
    assert "| new | 42.50 ± 0.00" in reward
    assert "| old |" not in obeyed + reward
    assert "65.00 ± 7.07" in Path("r.html").read_text("utf-8")
    rows = list(csv.DictReader(Path("r.csv").read_text("utf-8").splitlines()))
    assert [row["obeyed"] for row in rows[:3]] == ["60.0", "70.0", ""]


def test_a_mean_of_obedience_is_never_over_only_some_seeds(data):
    seeds = [scored(data, seed, "mine", training_seed=seed) for seed in (0, 1)]
    results = [with_obedience(seeds[0], 90, 90), with_obedience(seeds[1], None, None)]
    assert obedience_tables(grouped(results)) == []
