"""ReaSCAN's files: their keys, their folders, and the tensor that the authors' models read."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gscan_env.core.world import AGENT_BITS, AGENT_CHANNEL, BOX, SIZES, THING_TYPES
from gscan_env.data.benchmark import DEV, RANDOM, TRAIN, Dialect
from gscan_env.data.example import Example, layers_of
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.datasets.gscan.dialect import size_entries, word_tables
from gscan_env.datasets.reascan.grammar import GRAMMAR, SYMBOLS, WORDINGS, pattern_text
from gscan_env.datasets.reascan.splits import HELD_OUT
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Phrase

_FOLDER, _FILE = "ReaSCAN-compositional", "data-compositional-splits.txt"
_SUFFIX = re.compile(rf"(?:^|/){_FOLDER}(?:-([\w-]+))?/{re.escape(_FILE)}$")
_UPDATED = tuple(f"p{n}-test-updated" for n in (1, 2, 3))
_OVERLAPPING = tuple(f"p{n}-test" for n in (1, 2, 3))
_SIBLINGS = {name.lower(): name for name in (*HELD_OUT, *_UPDATED)}

_FEATURES = (*SIZES, "circle", "cylinder", "square", BOX, "red", "blue", "green", "yellow")
_VECTORS = np.array(
    [[name in thing for name in _FEATURES] for thing in ((), *THING_TYPES)], np.int8
)


def reascan_tensor(examples: Example | Examples) -> np.ndarray:
    """The `[row, column, 17]` tensor of ReaSCAN's authors, or a batch of them, for porting a model.

    Its channels are sizes 1 to 4; circle, cylinder, square, box; red, blue, green, yellow; agent;
    east, south, west, north. A box is added to whatever stands on its corner, so a 2 can occur.
    """
    if isinstance(examples, Example):
        cells, boxes = (layer[None] for layer in layers_of(examples))
        return _tensors(cells, boxes, np.array([examples.agent]))[0]
    return _tensors(examples.cells, examples.scenes.boxes, examples.poses)


def _tensors(cells: np.ndarray, boxes: np.ndarray, poses: np.ndarray) -> np.ndarray:
    things = _VECTORS[cells] + (_VECTORS[boxes] if boxes.size else 0)
    agents = np.zeros((*cells.shape, AGENT_BITS.shape[1] - AGENT_CHANNEL), np.int8)
    rows, columns, headings = poses.T
    agents[np.arange(len(cells)), rows, columns] = AGENT_BITS[headings, AGENT_CHANNEL:]
    return np.concatenate([things, agents], axis=3)


def _suffixes(names: Sequence[str]) -> dict[str, str]:
    """For each of the authors' files, what its folder's name adds to that of the main one."""
    return {name: found[1] or "" for name in names if (found := _SUFFIX.search(name))}


def _slots(phrase: Phrase) -> str:
    noun = "$ABS_SHAPE" if phrase.shape == "object" else "$SHAPE"
    return " ".join(filter(None, (phrase.size and "$SIZE", phrase.color and "$COLOR", noun)))


class ReascanDialect(Dialect):
    marks = frozenset({"relation_clauses", "grammer_pattern", BOX, "$OBJ_0"})

    def header(self, table: Table) -> tuple[dict[str, Any], dict[str, Any]]:
        tables = {name: list(words) for name, words in word_tables(table).items()}
        tables["nouns"].append(BOX)
        tables |= {"relative_pronouns": ["that is"], "relation_clauses": list(WORDINGS.values())}
        about = {"type_grammar": "ReaSCAN-Grammer", "percentage_train": 0.9}
        return size_entries(table) | about, tables

    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        command = commands.outlines[i]
        pattern = pattern_text([clause.parent for clause in command.clauses])
        phrases = {f"$OBJ_{n}": phrase for n, phrase in enumerate(command.phrases)}
        texts = {key: " ".join(GRAMMAR.phrase_words(phrase)) for key, phrase in phrases.items()}
        after = {
            "verb_in_command": command.verb,
            "adverb_in_command": command.adverb,
            "referred_target": texts["$OBJ_0"],
            "object_pattern_map": {key: _slots(phrase) for key, phrase in phrases.items()},
            "relation_map": [
                [[f"$OBJ_{clause.parent}", f"$OBJ_{n}"], SYMBOLS[clause.relation]]
                for n, clause in enumerate(command.clauses, start=1)
            ],
            "object_expression": texts,
        }
        return {"grammer_pattern": pattern, "derivation": pattern}, after

    def vector(self, code: int) -> str:
        return "".join(map(str, _VECTORS[code]))

    def find_members(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        return {
            name: {"test": _SIBLINGS[suffix]} if suffix else {}
            for name, suffix in sorted(_suffixes(names).items(), key=lambda item: item[1])
            if not suffix or suffix in _SIBLINGS
        }

    def members(self, splits: Sequence[str]) -> dict[str, dict[str, str]]:
        apart = [name for name in splits if name in _SIBLINGS.values()]
        main = {TRAIN: TRAIN, DEV: DEV, "test": RANDOM}
        main |= {name: name for name in splits if name not in (RANDOM, *apart)}
        siblings = {f"{_FOLDER}-{name.lower()}/{_FILE}": {"test": name} for name in apart}
        return {f"{_FOLDER}/{_FILE}": main} | siblings

    def cautions(self, names: Sequence[str]) -> list[str]:
        found = sorted(set(_suffixes(names).values()).intersection(_OVERLAPPING))
        if not found:
            return []
        fate = "are left out" if self.find_members(names) else "are no fair test"
        return [
            f"the examples of {', '.join(found)} {fate}: they overlap ReaSCAN's train, by 94% in "
            "the official files. The folders whose names end in -test-updated replace them"
        ]
