"""The tables in docs/results/attention.md."""

from doc_tables.exam_tables import EXAM_SPLITS, mean_and_range
from doc_tables.sources import LETTERS, SPLITS_A_TO_H, group, groups
from gscan_env.utils.tables import TextTable, noted
from perturbed_pixels import PERTURBATIONS

WAYS = {
    "demonstrations": "demonstrations",
    "exact reward": "the exact reward",
    "pixels and demonstrations": "pixels and demonstrations",
    "pixels and exact reward": "pixels and the exact reward",
    "larger vocabulary": "demonstrations, with a larger vocabulary",
}
"""What the tables call the runs with each label."""
DROPPED = {
    "compass": "demonstrations, with more weight on the heading",
    "words": "the exact reward, with no retries, replayed by rare words",
    "pairs": "the exact reward, with no retries",
    "entropy": "the command reward, with a larger entropy bonus",
}


def _table(first_heading, rows):
    header = [first_heading, *(LETTERS[split] for split in SPLITS_A_TO_H), "runs", "budget"]
    return TextTable("", header, rows)


def _row(name, runs, splits=SPLITS_A_TO_H, metric="exact_match"):
    cells = [
        noted(mean_and_range(runs.scores(split, metric)), runs.remarks(split)) for split in splits
    ]
    return [noted(name, runs.notes), *cells, len(runs.results), runs.budget]


def _on_exams(label):
    """Return the runs of one way of learning on all exams, as one group."""
    labels = [each.label for each in groups("attention-exams") if each.label.startswith(label)]
    return group("attention-exams", *labels)


def attention():
    """Show every way of learning on the authors' splits."""
    rows = [_row(name, group("attention", label)) for label, name in WAYS.items()]
    return _table("learned from", rows)


def attention_lengths():
    """Show the runs on the length set."""
    rows = []
    for label in ("demonstrations", "larger vocabulary"):
        runs = group("attention", f"{label}, length set")
        rows.append(_row(WAYS[label], runs, ["length"]))
    return TextTable("", ["learned from", "I", "runs", "budget"], rows)


def attention_exams():
    """Show the same agents on the exams that were drawn after their design was frozen."""
    rows = [_row(name, _on_exams(label), EXAM_SPLITS) for label, name in WAYS.items()]
    return _table("learned from", rows)


def attention_dropped():
    """Show the designs that were scored on the authors' splits, and then dropped."""
    rows = []
    for folder, name in DROPPED.items():
        (runs,) = groups(f"attention-dropped/{folder}")
        rows.append(_row(name, runs))
    return _table("learned from", rows)


def attention_ppo():
    """Show PPO's scores on A under the command reward, for each adverb."""
    runs = group("attention", "command reward")
    on_a = [result.splits["random"] for result in runs.results]
    by_seed = [{**scores["breakdowns"]["adverb"], "all of A": scores} for scores in on_a]

    rows = []
    for adverb in by_seed[0]:
        metrics = ("command_reward", "obeyed", "exact_match")
        cells = [mean_and_range([seed[adverb][key] for seed in by_seed]) for key in metrics]
        rows.append([adverb, *cells])
    remark = f"{len(on_a)} seeds of {runs.budget}."
    header = [noted("adverb", runs.notes), "command reward", "obeyed", "exact match"]
    return TextTable("", header, rows, [remark])


def attention_ppo_splits():
    """Show the command reward that PPO earns on every split, and on the new exams."""
    label, metric = "command reward", "command_reward"
    rows = [
        _row("the authors'", group("attention", label), SPLITS_A_TO_H, metric),
        _row("new exams", _on_exams(label), EXAM_SPLITS, metric),
    ]
    return _table("splits", rows)


def perturbed_pixels():
    """Show the pixel agents on changed pictures."""
    rows = []
    for label in ("pixels and demonstrations", "pixels and exact reward"):
        prefix = label.replace(" ", "-")
        all_runs = [group("perturbed-pixels", f"{prefix}: {name}") for name in PERTURBATIONS]
        cells = [mean_and_range(runs.scores("random")) for runs in all_runs]
        rows.append([noted(WAYS[label], all_runs[0].notes), *cells])
    return TextTable("", ["learned from", *PERTURBATIONS], rows)
