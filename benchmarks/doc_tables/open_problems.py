"""The table in docs/open-problems.md."""

import statistics

from doc_tables.learning import scores_on_new_adverbs
from doc_tables.sources import group


def _mean(folder, label, split, metric="exact_match"):
    return f"{statistics.mean(group(folder, label).scores(split, metric)):.1f}"


def open_problems():
    """Return a row for each track: its name, its rules, its command and our best general score."""
    on_g, on_h = (
        _mean("systematicity", "dense reward", s) for s in ("cautiously", "pull_spinning")
    )
    tracks = [
        (
            "**New direction**",
            "Split D, with no data augmentation. A rotated or mirrored scene would show the answer",
            "gscan train attention-sil --out runs/direction",
            _mean("attention", "exact reward", "novel_direction"),
        ),
        (
            "**Adverbs alone**",
            "Splits G and H, with no extra adverbs",
            "gscan train attention-ppo --recipe dense --out runs/alone",
            f"{on_g} and {on_h}",
        ),
        (
            "**Five shots**",
            'Split G, from five examples of "cautiously". Extra adverbs must come from the '
            "[sampler](adverbs.md) `distinct`",
            "gscan train attention --recipe adverbs --k 5 --colors 8 --shapes 6 "
            "--extra-adverbs 260 --adverb-sampler distinct --out runs/shots",
            _mean("attention", "larger vocabulary", "cautiously"),
        ),
        (
            "**Walls**",
            "Split A, with four walls in each scene",
            "gscan train attention --walls 4 --out runs/walls",
            _mean("open-problems", "walls", "random"),
        ),
        (
            "**Partial view**",
            "Split A, seen through 5 by 5 cells. The demonstration knows where the target is, so "
            "the score is `obeyed`",
            "gscan train attention --set view_size=5 --out runs/partial",
            _mean("systematicity", "partial view", "random", "obeyed"),
        ),
        (
            "**Nested clauses**",
            "[ReaSCAN](relations.md#reascan)'s split C2. The agent gets the words, and no parse",
            "gscan train seq2seq --dataset reascan --steps 16000 --out runs/nested",
            _mean("reascan", "seq2seq", "C2"),
        ),
        (
            "**New words from context**",
            "Ten new adverbs, each from four solved examples, with no update of the weights",
            "python demos/meta_learning.py 4000",
            f"{statistics.mean(scores_on_new_adverbs(4)):.1f}",
        ),
    ]
    lines = ["| track | rules | command | our best general score |", "|---|---|---|---|"]
    for name, rules, command, score in tracks:
        lines.append(f"| {name} | {rules} | `{command}` | {score} |")
    return "\n".join(lines) + "\n\n"
