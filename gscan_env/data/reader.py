"""Reads a `dataset.txt` of any size in one pass."""

from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.dataset import Dataset
from gscan_env.data.example import command_words
from gscan_env.data.jsonstream import JsonStream
from gscan_env.data.records import REASCAN, parse_record
from gscan_env.data.sources import open_text
from gscan_env.data.splits import split_name
from gscan_env.data.table import TableBuilder
from gscan_env.errors import GscanError, brief
from gscan_env.files import check_format
from gscan_env.language.adverbs import Program
from gscan_env.language.commands import OFFICIAL_PROGRAMS, Language
from gscan_env.language.vocabulary import SIZE_WORDS
from gscan_env.world.state import COLORS, SHAPES

WORD_TABLES = {
    "intransitive_verbs": ("walk",),
    "transitive_verbs": ("push", "pull"),
    "nouns": SHAPES,
    "adverbs": (),
    "color_adjectives": COLORS,
    "size_adjectives": SIZE_WORDS,
}
RULES_KEY, RULES_FORMAT, RULES_VERSION = "rules", "gscan-env rules", 1
"""Our one addition to the header: adverb programs and route habits, where they are not official."""


def _word_table(header: dict[str, Any], name: str) -> dict[str, str]:
    table = header.get(name) or {}
    if isinstance(table, list) and all(isinstance(word, str) for word in table):
        return {word: word for word in table}
    if not isinstance(table, dict) or not all(isinstance(m, str) for m in table.values()):
        raise GscanError(f"{name!r} must map words to their meanings, not be {brief(table)}")
    return table


def gloss(words: tuple[str, ...], meaning: Any) -> dict[str, str]:
    """What an example's `meaning` says of its words."""
    english = command_words(meaning) if meaning else words
    aligned = english != words and len(english) == len(words)
    return dict(zip(words, english, strict=True)) if aligned else {}


def language_of(header: dict[str, Any], glosses: dict[str, str]) -> Language:
    meanings = dict(glosses)
    for name in WORD_TABLES:
        meanings |= _word_table(header, name)
    adverbs: dict[str, Program | None] = dict(OFFICIAL_PROGRAMS)
    for meaning in sorted(_word_table(header, "adverbs").values()):
        adverbs.setdefault(meaning, None)
    rules = header.get(RULES_KEY)
    if rules is not None:
        check_format(rules, RULES_FORMAT, RULES_VERSION, f"the entry {RULES_KEY!r}")
    for name, text in sorted(_word_table(rules or {}, "adverb_programs").items()):
        try:
            adverbs[name] = Program.parse(text)
        except GscanError as error:
            raise GscanError(f"the program of {brief(name)}: {error}") from None
    return Language(
        {word: meaning for word, meaning in sorted(meanings.items()) if word != meaning},
        adverbs,
        vertical_first=bool(rules and rules.get("vertical_first")),
        half_turns_right=bool(rules and rules.get("half_turns_right")),
    )


class _Reader:
    def __init__(self, stream: JsonStream) -> None:
        self.stream, self.builder = stream, TableBuilder()
        self.header: dict[str, Any] = {}
        self.spans: dict[str, range] = {}
        self.glosses: dict[str, str] = {}
        """These stand in for word tables that a file lacks."""

    def read(self) -> Dataset:
        self.stream.begin("{", "a dataset.txt")
        for key in self.stream.keys():  # noqa: SIM118 (not a dictionary)
            if key == "relation_clauses":
                raise GscanError(REASCAN)
            if key == "examples":
                self._read_splits()
            else:
                self.header[key] = self.stream.value()
        if not self.spans:
            raise GscanError("this is not a dataset.txt: it has no splits under the key 'examples'")
        self.stream.finish()
        table = self.builder.finish(language_of(self.header, self.glosses), self._locate)
        rows = {split_name(key): np.arange(s.start, s.stop) for key, s in self.spans.items()}
        return Dataset(table, rows)

    def _locate(self, row: int) -> str:
        key = next(key for key, span in self.spans.items() if row in span)
        return f"example {row - self.spans[key].start} of {brief(key)}"

    def _read_splits(self) -> None:
        if self.stream.peek() not in ("{", ""):
            raise GscanError("'examples' must map split names to lists of examples")
        for key in self.stream.keys():  # noqa: SIM118
            if split_name(key) in map(split_name, self.spans):
                raise GscanError(f"the split {brief(key)} is there twice; merge or rename them")
            if self.stream.peek() not in ("[", ""):
                raise GscanError(f"the split {brief(key)} must be a list of examples")
            first = len(self.builder)
            for _ in self.stream.items():
                try:
                    self._add(self.stream.value())
                except GscanError as error:
                    index = len(self.builder) - first
                    raise GscanError(f"example {index} of {brief(key)}: {error}") from None
            self.spans[key] = range(first, len(self.builder))

    def _add(self, record: Any) -> None:
        scene = parse_record(record, self.header.get("grid_size"))
        self.glosses.update(gloss(scene.command, record.get("meaning")))
        self.builder.add(scene)


def read_dataset(path: Path) -> Dataset:
    with open_text(path) as file:
        return _Reader(JsonStream(file)).read()
