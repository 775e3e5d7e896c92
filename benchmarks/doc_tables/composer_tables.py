"""The composer's tables, and the diagram of its parts."""

import statistics

from doc_tables.sources import LETTERS, group, groups
from gscan_env.figures.style import new_figure, styled
from gscan_env.utils.tables import TextTable as Table

SPLIT_LETTERS = "ABCDEFGH"
SEEN_IN_DESIGN = {"exam": range(10), "rewired": range(24)}
"""The exams and the worlds that were looked at while the design was made."""
ABLATIONS = {
    "whole objects": "the pointer scores whole objects, not their attributes",
    "own directions": "the way has separate weights for each direction",
    "no actor": "the actor is not trained",
    "no manner": "no word can insert a gesture",
    "even draws": "examples are drawn uniformly, not by word",
    "no price": "no sparsity penalty",
    "no fitting alone": "no restarts for the manner",
    "world 2": "re-wired world 2, k = 5: unchanged",
    "world 2, no route": "re-wired world 2: no word can make a detour",
    "world 2, no fitting alone": "re-wired world 2: no restarts for the manner",
    "shuffled shots": "control: the five examples of the adverb have shuffled actions",
    "recurrent network": "control: a GRU that also sees every grid",
}
WORLDS = {"largest": "16 colours and 8 shapes", "nudge": 'the verb "nudge"', "walls": "4 walls"}


def mean_and_lowest(scores):
    """Return the mean as text, with the lowest score in brackets if that reads differently."""
    mean, lowest = f"{statistics.mean(scores):.1f}", f"{min(scores):.1f}"
    if mean == lowest:
        return mean
    return f"{mean} ({lowest})"


def _cells(results):
    """Return a cell for each split that the results have."""
    by_result = [[split["exact_match"] for split in each.splits.values()] for each in results]
    return [mean_and_lowest(scores) for scores in zip(*by_result, strict=True)]


def composer():
    """Return the table of scores on the official splits, on exams and in re-wired worlds."""
    official, length = group("composer", "composer"), group("composer", "composer-length")
    cells = [*_cells(official.results), *_cells(length.results)]
    rows = [["gSCAN's splits, k = 1", f"{len(official.results)} seeds", *cells]]
    firsts = [each.first for each in groups("composer")]
    for option, title in (("exam", "exams"), ("rewired", "re-wired worlds")):
        found = [result for result in firsts if option in result.data]
        seen = [result for result in found if result.data[option] in SEEN_IN_DESIGN[option]]
        new = [result for result in found if result.data[option] not in SEEN_IN_DESIGN[option]]
        for when, results in (("seen during design", seen), ("drawn afterwards", new)):
            numbers = ", ".join(map(str, sorted(result.data[option] for result in results)))
            rows.append([f"{title}, {when}", numbers, *_cells(results), ""])
    seconds = [result.training.progress.cpu_seconds for result in firsts]
    remarks = [f"Training takes {min(seconds):.0f} to {max(seconds):.0f} seconds on one core."]
    return Table("", ["hold-outs", "runs", *LETTERS.values()], rows, remarks)


def own_worlds():
    """Return the table of scores in own worlds."""
    rows = [[text, *_cells(group("own-worlds", name).results)] for name, text in WORLDS.items()]
    return Table("", ["world", *SPLIT_LETTERS], rows)


def composer_ablations():
    """Return the table of scores with one part changed at a time."""
    rows = [
        [text, *_cells(group("composer-ablations", k).results)] for k, text in ABLATIONS.items()
    ]
    return Table("", ["what is changed", *SPLIT_LETTERS], rows)


PARTS = (
    ("pointer", "words in order;\nobjects' attributes", "the target", '"red": +red\n"and": keep'),
    ("way", "the target's side;\nadjacent cells", "a move", '"pull": pull,\nonce there'),
    ("route", "walls;\nthe last move", "or a detour", "only in\nre-wired worlds"),
    ("actor", "the move, relative\nto the heading", "a turn, or go", "it gets\nno words"),
    (
        "manner",
        "the moment;\nits gestures so far",
        "or a gesture first",
        '"hesitantly": stay\nafter a move',
    ),
)


def draw_composer():
    """Draw the five parts in a row, with what each sees, gives and can learn."""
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
            if x > 0:
                panel.annotate("", (x - 0.43, 0), (x - 0.6, 0), arrowprops=arrow)
    return figure
