"""docs/composer.md."""

import statistics

from doc_tables.sources import LETTERS, group, groups
from gscan_env.figures.style import new_figure, styled
from gscan_env.utils.tables import TextTable as Table

KINDS = "ABCDEFGH"
MADE_ON = {"exam": range(10), "rewired": range(24)}
"""The exams and the worlds that were looked at while the design was made."""
ABLATIONS = {
    "whole objects": "the pointer scores whole kinds of object, not channels",
    "own directions": "the way has weights for each direction",
    "no actor": "the actor is not trained",
    "no manner": "no word can insert a gesture",
    "even draws": "examples are drawn evenly, not by their words",
    "no price": "words' weights cost nothing",
    "no fitting alone": "no word is fitted alone",
    "world 2": "nothing, in a re-wired world at k = 5",
    "world 2, no route": "there, no word can go round",
    "world 2, no fitting alone": "there, no word is fitted alone",
    "shuffled shots": "control: the actions of the five shots are shuffled",
    "recurrent network": "control: a plain GRU in the same closed loop",
}


def mean_and_lowest(scores):
    mean, lowest = f"{statistics.mean(scores):.1f}", f"{min(scores):.1f}"
    return mean + f" ({lowest})" * (mean != lowest)


def _cells(results):
    columns = zip(*([s["exact_match"] for s in r.splits.values()] for r in results), strict=True)
    return list(map(mean_and_lowest, columns))


def composer():
    own, length = group("composer", "composer"), group("composer", "composer-length")
    cells = [*_cells(own.results), *_cells(length.results)]
    rows = [["the authors' splits, k = 1", "10 seeds", *cells]]
    for key, title in (("exam", "exams"), ("rewired", "re-wired worlds")):
        found = [each.first for each in groups("composer") if key in each.first.data]
        for known in (True, False):
            results = [r for r in found if (r.data[key] in MADE_ON[key]) == known]
            numbers = ", ".join(map(str, sorted(r.data[key] for r in results)))
            when = "seen in design" if known else "drawn afterwards"
            rows.append([f"{title}, {when}", numbers, *_cells(results), ""])
    seconds = [each.first.training.progress.cpu_seconds for each in groups("composer")]
    remarks = [f"Training takes {min(seconds):.0f} to {max(seconds):.0f} core-seconds."]
    remarks.append("Built in: see the section of that name.")
    return Table("", ["hold-outs", "runs", *LETTERS.values()], rows, remarks)


def composer_ablations():
    rows = [
        [text, *_cells(group("composer-ablations", k).results)] for k, text in ABLATIONS.items()
    ]
    return Table("", ["what is changed", *KINDS], rows)


PARTS = (
    ("pointer", "words in order;\nobjects' channels", "the target", '"red": +red\n"and": keep'),
    ("way", "which side it lies;\nthe cells around", "a move", '"pull": pull,\nonce there'),
    ("route", "walls;\nthe last move", "or a way round", "only in\nre-wired worlds"),
    ("actor", "the move, from\nthe agent's heading", "a turn, or go", "it gets\nno words"),
    (
        "manner",
        "the moment;\nits own count",
        "or a gesture first",
        '"hesitantly": stay\nafter a move',
    ),
)


def draw_composer():
    with styled():
        figure = new_figure(6.4, 1.7)
        panel = figure.add_subplot(xlim=(-1.05, 4.5), ylim=(-1.4, 1.5))
        panel.set_axis_off()
        centred = {"ha": "center", "va": "center"}
        for y, title in ((1, "sees"), (0, "gives"), (-1, "a word\ncan learn")):
            panel.text(-0.8, y, title, style="italic", color="#6b7385", **centred)
        for x, (name, sees, gives, word) in enumerate(PARTS):
            box = {"boxstyle": "round,pad=0.5", "fc": "#dbe8f8", "ec": "#3178d6"}
            panel.text(x, 0, f"{name.upper()}\n{gives}", bbox=box, **centred)
            panel.text(x, 1, sees, **centred)
            panel.text(x, -1, word, color="#b26a00", **centred)
            arrow = {"arrowstyle": "->", "lw": 0.8}
            panel.annotate("", (x, 0.42), (x, 0.7), arrowprops=arrow)
            if x:
                panel.annotate("", (x - 0.43, 0), (x - 0.6, 0), arrowprops=arrow)
    return figure
