"""Shortens a result's note on what its agent has built in, to a phrase and a link.

Each design is described in full once, on the page that the link leads to.
"""

import os
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
_NOTE = re.compile("Built in: Our design.*")

# Each design has some words of its note, a phrase for it, and its place in the manual. The first
# design whose words fit is taken.
_DESIGNS = [
    ("Its eye has", "the geometry, and a structured encoder", "attention.md#what-is-built-in"),
    ("attribute, route or adverb built", "the grid's geometry", "attention.md#what-is-built-in"),
    ("(pointer, way, route", "a strong prior on word meanings", "composer.md#what-is-built-in"),
    ("the world's rules", "the world's rules", "inducer.md#what-is-built-in"),
    ("not Qiu et al.", "the objects' positions and offsets", "agents.md#our-transformer"),
    ("not Ruis and Lake", "inputs and labels for each module", "agents.md#our-pipeline"),
    (
        "a pointer matches",
        "the direction of the object that it picks",
        "agents.md#our-pointer-network",
    ),
]


def with_short_notes(text, page):
    """Return a table's Markdown with its notes shortened, for use on `page`."""

    def shortened(note):
        phrase, place = next(rest for words, *rest in _DESIGNS if words in note[0])
        link = Path(os.path.relpath(DOCS / place, page.parent)).as_posix()
        return f"Our design, which [is given {phrase}]({link})."

    return _NOTE.sub(shortened, text)
