"""What docs/gallery.md shows. benchmarks/gallery.py makes a GIF for each entry."""

from typing import NamedTuple

from doc_tables.sources import LETTERS
from gscan_env.datasets.gscan.splits import HELD_OUT_IN_WORDS

COLUMNS = 2


class Entry(NamedTuple):
    title: str
    text: str
    arguments: dict
    """The arguments of `gym.make`."""

    @property
    def file_name(self):
        return f"{self.title.lower().replace(' ', '-')}.gif"


def _command(title, text, split="A", **condition):
    return Entry(title, text, {"id": "gSCAN-v0", "split": split, "filter": condition})


def _split(name):
    text = f"It holds out {HELD_OUT_IN_WORDS[name]}."
    return Entry(f"Split {LETTERS[name]}", text, {"id": "gSCAN-v0", "split": name})


def _level(name, text, **arguments):
    return Entry(f"gSCAN-{name}-v0", text, {"id": f"gSCAN-{name}-v0", **arguments})


SECTIONS = {
    "Verbs": [
        _command("walk to", "Go east or west, and then north or south.", verb="walk", adverb=None),
        _command("push", "Push ahead until blocked.", verb="push", adverb=None, target_size=2),
        _command("pull", "Pull backwards until blocked.", verb="pull", adverb=None, target_size=2),
        _command(
            "a heavy object",
            "Sizes 3 and 4 need two pushes or pulls for each cell.",
            verb="push",
            adverb=None,
            target_size=4,
        ),
    ],
    "Adverbs": [
        _command("hesitantly", "Stay after each move.", verb="walk", adverb="hesitantly"),
        _command(
            "while spinning",
            "Turn left four times before each move.",
            verb="walk",
            adverb="while spinning",
        ),
        _command("cautiously", "Look left and right before each move.", split="G", verb="walk"),
        _command(
            "while zigzagging",
            "Alternate between the two directions.",
            verb="walk",
            adverb="while zigzagging",
            min_distance=8,
        ),
    ],
    "Splits": [_split(name) for name in LETTERS],
    "Levels": [
        _level("Walk", "Plain walks."),
        _level("Interact", "All three verbs.", filter={"verb": "pull", "adverb": None}),
        _level("Manner", "Verbs and adverbs.", filter={"adverb": "hesitantly"}),
        _level("Walls", "Four walls in each scene.", filter={"blocked": True, "adverb": None}),
        _level("Spatial", "Another object picks out the target."),
        _level("ReaSCAN", "Relative clauses pick out the target."),
    ],
}


def _cell(entry):
    return f"**{entry.title}**. {entry.text}<br>![{entry.title}](images/gallery/{entry.file_name})"


def gallery():
    """Return a heading for each section, with its GIFs in a table."""
    lines = []
    for heading, entries in SECTIONS.items():
        lines += [f"## {heading}", "", "|" + " |" * COLUMNS, "|" + "---|" * COLUMNS]
        for start in range(0, len(entries), COLUMNS):
            lines.append(f"| {' | '.join(map(_cell, entries[start : start + COLUMNS]))} |")
        lines.append("")
    return "\n".join(lines) + "\n"
