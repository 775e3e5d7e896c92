"""Commands with relative clauses, as in "push the circle that is inside of a red box"."""

import re
from collections.abc import Collection, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from gscan_env.core.world import ALL_SHAPES, Scenes
from gscan_env.datasets.reascan import meaning
from gscan_env.datasets.reascan.meaning import MOST_PHRASES, RELATIONS
from gscan_env.language.commands import Clause, Command, Phrase, Words
from gscan_env.language.grammar import Grammar, Referents, verb_words

WORDINGS = {name: f"in the {name} as" if name.startswith("same") else name for name in RELATIONS}
SYMBOLS = {name: "$" + name.upper().replace(" ", "_") for name in RELATIONS}
SYMBOLS["inside of"] = "$IS_INSIDE"
_CLAUSE = re.compile(rf" (that is|and) ({'|'.join(WORDINGS.values())})(?: (a|the)\b)?")
_RELATION_OF = {wording: name for name, wording in WORDINGS.items()}
_GLUE = "the that is and in same row column color shape size as inside of while spinning zigzagging"


def pattern_text(parents: Sequence[int]) -> str:
    """The authors' name for a command whose clauses narrow these phrases."""
    ties = ("^" if parent == i else "&" for i, parent in enumerate(parents))
    return "$OBJ_0" + "".join(f" {tie} $OBJ_{i}" for i, tie in enumerate(ties, start=1))


_PATTERNS = {pattern_text([0] * n): f"P{n + 1}" for n in range(MOST_PHRASES)}
_PATTERNS[pattern_text([0, 1])] = "nested"


def _arguments(commands: Sequence[Command], scenes: Scenes) -> tuple[Any, Any, Any, int]:
    used, which = np.unique(scenes.command_ids, return_inverse=True)
    return meaning.encode([commands[i] for i in used]), which, scenes.things, scenes.grid_size


class ReascanGrammar(Grammar):
    summary = (
        "'walk to the | push the | pull the', a phrase, up to three clauses and an adverb if you "
        "like; a phrase is '[small | big] [colour] noun', and a clause is 'that is | and', a "
        "relation such as 'in the same row as', 'a | the' and a phrase"
    )
    longest = 39
    most_clauses = MOST_PHRASES - 1
    nouns = (*ALL_SHAPES, "object")
    relations = RELATIONS
    extra_words = (*nouns, *_GLUE.split())
    aliases = MappingProxyType(
        _RELATION_OF | {symbol: name for name, symbol in SYMBOLS.items()} | _PATTERNS
    )

    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        text = " ".join(english)
        endings = (" ".join(english[first:]) for first in range(len(english)))
        adverb = next((ending for ending in endings if ending in adverbs), "")
        head, *rest = _CLAUSE.split(text.removesuffix(adverb))
        clauses = []
        for i, first in enumerate(range(0, len(rest), 4)[: self.most_clauses]):
            tie, wording, article, words = rest[first : first + 4]
            parent, phrase = i if tie == "that is" else 0, self.read_phrase(words.split())
            clauses.append(Clause(_RELATION_OF[wording], phrase, parent, article or "a"))
        return Command(english[0], *self.read_phrase(head.split()), adverb, tuple(clauses))

    def phrase_words(self, phrase: Phrase) -> Words:
        return tuple(filter(None, (phrase.size, phrase.color, phrase.shape)))

    def spell(self, command: Command) -> Words:
        parts = [*verb_words(command.verb), "the", *self.phrase_words(command.head)]
        for i, clause in enumerate(command.clauses):
            parts += ["that is" if clause.parent == i else "and", WORDINGS[clause.relation]]
            parts += [clause.article, *self.phrase_words(clause.reference)]
        return self.tokenize((*parts, command.adverb))

    def tokenize(self, words: Words) -> Words:
        return tuple(" ".join(words).split())

    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        known = scenes.targets.astype(np.int64) @ [scenes.grid_size, 1]
        places, matches = meaning.find_targets(*_arguments(commands, scenes), known)
        return Referents(np.stack(np.divmod(places, scenes.grid_size), axis=1), matches)

    def bind(self, commands: Sequence[Command], scenes: Scenes) -> np.ndarray:
        targets = scenes.targets.astype(np.int64) @ [scenes.grid_size, 1]
        given = np.c_[targets, scenes.references]
        return meaning.find_references(*_arguments(commands, scenes), given)


GRAMMAR = ReascanGrammar()
