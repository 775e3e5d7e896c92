"""The table and the figure of docs/results/study.md."""

from doc_tables.exam_tables import mean_and_range
from doc_tables.sources import LETTERS, SPLITS_A_TO_H, group
from gscan_env.figures.style import SERIES, new_figure, styled
from gscan_env.utils.tables import TextTable, noted

ARMS = {
    "reference": {"demonstrations": "none changed"},
    "view": {"world view": "world", "partial view": "partial, 5 by 5"},
    "signal": {
        "dense reward": "dense reward, by PPO",
        "command reward": "command reward, by PPO",
        "exact reward": "exact reward, by self-imitation",
    },
    "input": {"pixels and demonstrations": "pixels"},
    "objects": {
        "8 colours and 6 shapes": "8 colours and 6 shapes",
        "16 colours and 8 shapes": "16 colours and 8 shapes",
    },
    "adverbs": {
        "no extra adverbs": "no extra adverbs",
        "32 extra adverbs": "32 extra adverbs",
        "larger vocabulary": "260 extra adverbs",
    },
}
"""For each factor, the label of each arm's runs, with the name that readers see."""
DRAWN_SPLITS = (
    "random",
    "red_squares",
    "novel_direction",
    "relativity",
    "cautiously",
    "pull_spinning",
)
MARKS = {
    "exact_match": ("exact match", "o", SERIES[0], -0.17),
    "obeyed": ("obeyed, by any route", "D", SERIES[1], 0.17),
}
"""For each score in the figure: its name, marker and colour, and its offset within the row."""


def _arms():
    for factor, arms in ARMS.items():
        for label, name in arms.items():
            yield factor, name, group("systematicity", label)


def study():
    """Show each arm's exact match on every split, and how often it obeys on A and D."""
    rows = []
    for factor, name, runs in _arms():
        exact = [mean_and_range(runs.scores(split)) for split in SPLITS_A_TO_H]
        obeyed = [mean_and_range(runs.scores(s, "obeyed")) for s in ("random", "novel_direction")]
        rows.append([factor, noted(name, runs.notes), *exact, *obeyed])
    letters = [LETTERS[split] for split in SPLITS_A_TO_H]
    return TextTable("", ["factor", "arm", *letters, "A, obeyed", "D, obeyed"], rows)


def draw_study():
    """Draw a panel for each split, with a row for each arm and a mark for each seed."""
    arms = list(_arms())
    with styled():
        figure = new_figure(7.5, 3.4)
        panels = figure.subplots(1, len(DRAWN_SPLITS), sharey=True)
        for panel, split in zip(panels, DRAWN_SPLITS, strict=True):
            for row, (factor, _, runs) in enumerate(arms):
                if list(ARMS).index(factor) % 2:
                    panel.axhspan(row - 0.5, row + 0.5, color="0.94", linewidth=0)
                for metric, (name, marker, color, offset) in MARKS.items():
                    scores = runs.scores(split, metric)
                    label = name if row == 0 and panel is panels[0] else None
                    heights = [row + offset] * len(scores)
                    panel.plot(scores, heights, marker, color=color, markersize=2.5, label=label)
            panel.set(title=f"{LETTERS[split]}: {split.replace('_', ' ')}", xlim=(-6, 106))
            panel.set_xticks([0, 50, 100])
        panels[0].set_yticks(range(len(arms)), [f"{factor}: {name}" for factor, name, _ in arms])
        panels[0].set_ylim(len(arms) - 0.5, -0.5)
        figure.legend(loc="outside lower center", ncols=len(MARKS))
    return figure
