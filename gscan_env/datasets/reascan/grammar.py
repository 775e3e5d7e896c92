"""Commands with relative clauses, as in "push the circle that is inside of a red box".

"that is" attaches a clause to the phrase just before it, and "and" attaches one to the head.
"""

import re
from collections.abc import Collection, Sequence
from types import MappingProxyType

import numpy as np

from gscan_env.core.official import ALL_SHAPES
from gscan_env.core.scenes import Scenes
from gscan_env.core.world import World
from gscan_env.datasets.gscan.layouts import flat_cells, rows_and_columns
from gscan_env.datasets.reascan import meaning
from gscan_env.datasets.reascan.meaning import ANY_NOUN, MOST_PHRASES, RELATIONS
from gscan_env.language.command_list import distinct_commands
from gscan_env.language.commands import Clause, Command, Phrase, Words
from gscan_env.language.grammar import Grammar, Referents, first_of, present, verb_words

WORDINGS = {name: f"in the {name} as" if name.startswith("same") else name for name in RELATIONS}
"""How a command says each relation."""
_RELATIONS_BY_WORDING = {wording: name for name, wording in WORDINGS.items()}

SYMBOLS = {name: "$" + name.upper().replace(" ", "_") for name in RELATIONS}
"""What the authors' files call each relation."""
SYMBOLS["inside of"] = "$IS_INSIDE"

_CLAUSE_START = re.compile(
    rf" (?P<link>that is|and) (?P<wording>{'|'.join(WORDINGS.values())})(?: (?P<article>a|the)\b)?"
)
_OTHER_WORDS = (
    "the that is and in same row column color shape size as inside of while spinning zigzagging"
)


def pattern_text(parents: Sequence[int]) -> str:
    """Return the authors' name for the pattern of a command whose clauses have these parents."""
    text = "$OBJ_0"
    for previous_phrase, parent in enumerate(parents):
        link = "^" if parent == previous_phrase else "&"
        text += f" {link} $OBJ_{previous_phrase + 1}"
    return text


def _aliases() -> dict[str, str]:
    """Return the wordings and the authors' symbols, each with our name for it."""
    aliases = _RELATIONS_BY_WORDING | {symbol: name for name, symbol in SYMBOLS.items()}
    for clause_count in range(MOST_PHRASES):
        aliases[pattern_text([0] * clause_count)] = f"P{clause_count + 1}"
    aliases[pattern_text([0, 1])] = "nested"
    return aliases


class ReascanGrammar(Grammar):
    """ReaSCAN's commands. Every word is a token, even "while"."""

    summary = (
        "'walk to the | push the | pull the', a phrase, up to three clauses and an adverb if you "
        "like; a phrase is '[small | big] [colour] noun', and a clause is 'that is | and', a "
        "relation such as 'in the same row as', 'a | the' and a phrase"
    )
    longest = 39
    most_clauses = MOST_PHRASES - 1
    world = World(has_boxes=True)
    nouns = (*ALL_SHAPES, ANY_NOUN)
    relations = RELATIONS
    extra_words = (*nouns, *_OTHER_WORDS.split())
    aliases = MappingProxyType(_aliases())

    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        """Cut off the adverb, and read a phrase from each stretch between the clauses' starts."""
        endings = [" ".join(english[start:]) for start in range(len(english))]
        adverb = first_of(adverbs, endings)
        text = " ".join(english).removesuffix(adverb)

        starts = list(_CLAUSE_START.finditer(text))
        phrase_ends = [*(match.start() for match in starts), len(text)]
        head = self.read_phrase(text[: phrase_ends[0]].split())

        clauses = []
        for i, match in enumerate(starts[: self.most_clauses]):
            clause = Clause(
                relation=_RELATIONS_BY_WORDING[match["wording"]],
                reference=self.read_phrase(text[match.end() : phrase_ends[i + 1]].split()),
                parent=i if match["link"] == "that is" else 0,
                article=match["article"] or "a",
            )
            clauses.append(clause)
        return Command(english[0], *head, adverb, tuple(clauses))

    def phrase_words(self, phrase: Phrase) -> Words:
        """Return the words of a phrase. Unlike in gSCAN, the size comes before the colour."""
        return present(phrase.size, phrase.color, phrase.shape)

    def spell(self, command: Command) -> Words:
        """Return the tokens of a command."""
        parts = [*verb_words(command.verb), "the", *self.phrase_words(command.head)]
        for previous_phrase, clause in enumerate(command.clauses):
            link = "that is" if clause.parent == previous_phrase else "and"
            parts += [link, WORDINGS[clause.relation], clause.article]
            parts += self.phrase_words(clause.reference)
        return self.tokenize((*parts, command.adverb))

    def tokenize(self, words: Words) -> Words:
        """Split every token that has several words."""
        return tuple(" ".join(words).split())

    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        """Find the objects for which all clauses of their scene's command can hold."""
        used, command_ids = distinct_commands(commands, scenes.command_ids)
        size = scenes.grid_size
        cells, matches = meaning.find_targets(
            meaning.encode(used), command_ids, scenes.things, size, flat_cells(scenes.targets, size)
        )
        return Referents(rows_and_columns(cells, size), matches)

    def bind(self, commands: Sequence[Command], scenes: Scenes) -> np.ndarray:
        """Find the references of each scene's target, `[scene, 3]`."""
        used, command_ids = distinct_commands(commands, scenes.command_ids)
        size = scenes.grid_size
        stated = np.column_stack([flat_cells(scenes.targets, size), scenes.references])
        encoded = meaning.encode(used)
        return meaning.find_references(encoded, command_ids, scenes.things, size, stated)


GRAMMAR = ReascanGrammar()
