"""The keys of ReaSCAN's files, and the folders in which they stand.

The official archive has a main folder with train, dev and the random split. Each other test split
has a sibling folder, whose name adds a suffix, as in `ReaSCAN-compositional-a1`.
"""

import re
from collections.abc import Sequence
from typing import Any

from gscan_env.core.world import BOX, World
from gscan_env.data.benchmark import DEV, RANDOM, TRAIN, Dialect
from gscan_env.data.storage import Table
from gscan_env.datasets.gscan.dialect import size_entries, word_tables
from gscan_env.datasets.reascan.grammar import GRAMMAR, SYMBOLS, WORDINGS, pattern_text
from gscan_env.datasets.reascan.meaning import ANY_NOUN
from gscan_env.datasets.reascan.splits import HELD_OUT
from gscan_env.datasets.reascan.tensor import OBJECT_VECTORS
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Phrase

_FOLDER = "ReaSCAN-compositional"
_FILE = "data-compositional-splits.txt"
_OFFICIAL_PATH = re.compile(rf"(?:^|/){_FOLDER}(?:-(?P<suffix>[\w-]+))?/{re.escape(_FILE)}$")

_OVERLAPPING_TRAIN = ("p1-test", "p2-test", "p3-test")
_UPDATED = tuple(f"{name}-updated" for name in _OVERLAPPING_TRAIN)
_SPLITS_BY_SUFFIX = {name.lower(): name for name in (*HELD_OUT, *_UPDATED)}


def _suffixes(paths: Sequence[str]) -> dict[str, str]:
    """Return the suffix of each path that is one of the authors'. The main file's is empty."""
    suffixes = {}
    for path in paths:
        match = _OFFICIAL_PATH.search(path)
        if match:
            suffixes[path] = match["suffix"] or ""
    return suffixes


def _template(phrase: Phrase) -> str:
    """Return the authors' name for the form of a phrase, such as "$SIZE $SHAPE"."""
    slots = []
    if phrase.size:
        slots.append("$SIZE")
    if phrase.color:
        slots.append("$COLOR")
    slots.append("$ABS_SHAPE" if phrase.shape == ANY_NOUN else "$SHAPE")
    return " ".join(slots)


class ReascanDialect(Dialect):
    """Writes what the authors' loader expects. The misspelling "grammer" is theirs."""

    marks = frozenset({"relation_clauses", "grammer_pattern", BOX, "$OBJ_0"})

    def header(self, table: Table) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the sizes, which stand before the examples, and the words, which follow."""
        before = size_entries(table) | {"type_grammar": "ReaSCAN-Grammer", "percentage_train": 0.9}

        word_lists = {name: list(words) for name, words in word_tables(table).items()}
        word_lists["nouns"].append(BOX)
        word_lists["relative_pronouns"] = ["that is"]
        word_lists["relation_clauses"] = list(WORDINGS.values())
        return before, word_lists

    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the entries of an example that follow from command `i` alone."""
        command = commands.outlines[i]
        pattern = pattern_text([clause.parent for clause in command.clauses])
        phrases = {f"$OBJ_{number}": phrase for number, phrase in enumerate(command.phrases)}
        texts = {key: " ".join(GRAMMAR.phrase_words(phrase)) for key, phrase in phrases.items()}
        after = {
            "verb_in_command": command.verb,
            "adverb_in_command": command.adverb,
            "referred_target": texts["$OBJ_0"],
            "object_pattern_map": {key: _template(phrase) for key, phrase in phrases.items()},
            "relation_map": [
                [[f"$OBJ_{clause.parent}", f"$OBJ_{number}"], SYMBOLS[clause.relation]]
                for number, clause in enumerate(command.clauses, start=1)
            ],
            "object_expression": texts,
        }
        return {"grammer_pattern": pattern, "derivation": pattern}, after

    def vector(self, code: int, world: World) -> str:
        """Return the authors' vector for an object as a text of zeros and ones."""
        return "".join(map(str, OBJECT_VECTORS[code]))

    def find_members(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Return the main file and its siblings, each with the split that its key "test" means."""
        suffixes = _suffixes(names)
        members: dict[str, dict[str, str]] = {}
        for path in sorted(suffixes, key=suffixes.__getitem__):
            if suffixes[path] == "":
                members[path] = {}
            elif suffixes[path] in _SPLITS_BY_SUFFIX:
                members[path] = {"test": _SPLITS_BY_SUFFIX[suffixes[path]]}
        return members

    def members(self, splits: Sequence[str]) -> dict[str, dict[str, str]]:
        """Return the files to write for some splits, each with the split under each of its keys."""
        main_keys = {TRAIN: TRAIN, DEV: DEV, "test": RANDOM}
        files = {f"{_FOLDER}/{_FILE}": main_keys}
        for split in splits:
            if split in _SPLITS_BY_SUFFIX.values():
                files[f"{_FOLDER}-{split.lower()}/{_FILE}"] = {"test": split}
            elif split != RANDOM:
                main_keys[split] = split
        return files

    def cautions(self, names: Sequence[str]) -> list[str]:
        """Warn of the official test sets that overlap train, if they are among the files."""
        overlapping = sorted(set(_suffixes(names).values()).intersection(_OVERLAPPING_TRAIN))
        if not overlapping:
            return []
        verdict = "are left out" if self.find_members(names) else "are no fair test"
        return [
            f"the examples of {', '.join(overlapping)} {verdict}: they overlap ReaSCAN's train, by "
            "94% in the official files. The folders whose names end in -test-updated replace them"
        ]
