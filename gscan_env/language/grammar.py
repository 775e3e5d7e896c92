"""What a benchmark says about its commands: how they are spelled, and which object they mean."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.core.world import OFFICIAL, World
from gscan_env.language.commands import Command, Language, Phrase, Words
from gscan_env.language.vocabulary import GSCAN_WORDS, SIZE_WORDS
from gscan_env.utils.errors import GscanError, brief, unknown


class Referents(NamedTuple):
    """The objects that commands refer to, one command and one scene a row."""

    targets: np.ndarray
    """`[scene, 2]`: the cell of an object that fits. It is the scene's own target if that fits."""
    matches: np.ndarray
    """`[scene]`: how many objects fit. It is 1 where the command is unambiguous."""


def first_of(choices: Collection[str], words: Sequence[str]) -> str:
    """Return the first of the words that is among the choices, or "" if none is."""
    for word in words:
        if word in choices:
            return word
    return ""


def verb_words(verb: str) -> Words:
    """Return a verb with its preposition, if it takes one."""
    if verb == "walk":
        return verb, "to"
    return (verb,)


def present(*words: str) -> Words:
    """Return the words without the absent ones, which are empty."""
    return tuple(word for word in words if word)


def _with_adjectives_swapped(command: Command) -> Command:
    """Exchange colour and size in every phrase. The result is only fit for spelling."""
    clauses = []
    for clause in command.clauses:
        color, size, shape = clause.reference
        clauses.append(clause._replace(reference=Phrase(size, color, shape)))
    return command._replace(color=command.size, size=command.color, clauses=tuple(clauses))


class Grammar(ABC):
    """The commands of one benchmark. Every method but `parse` takes and gives English words."""

    summary: str
    """The grammar in one line, for error messages."""
    longest: int
    """The most tokens that a command has."""
    most_clauses = 0
    world: World = OFFICIAL
    """It gives the verbs and the colours."""
    nouns: Words = OFFICIAL.shapes
    relations: Words = ()
    extra_words: Words = ()
    """Its tokens besides gSCAN's."""
    aliases: Mapping[str, str] = MappingProxyType({})
    """Other spellings of relations and patterns, which a condition may use."""

    @abstractmethod
    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        """Parse a command leniently: find its parts as far as possible, and never raise."""

    @abstractmethod
    def spell(self, command: Command) -> Words:
        """Return the tokens of a command, as the benchmark's authors write them."""

    @abstractmethod
    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        """Find the object that each scene's command refers to, going by the objects alone."""

    def in_world(self, world: World) -> "Grammar | None":
        """Return this grammar with the words of an own world, or None if it cannot have any."""
        return None

    def bind(self, commands: Sequence[Command], scenes: Scenes) -> np.ndarray:
        """Find the reference objects that make each scene's target fit, `[scene, clause]`.

        They are given as in `Scenes.references`. A scene's own references are kept if they fit.
        """
        return scenes.references[:, :0]

    def tokenize(self, words: Words) -> Words:
        """Regroup the words of a typed command into this benchmark's tokens."""
        return words

    def observed(self, words: Words, known: Collection[str] = ()) -> Words:
        """Return a command's tokens as an agent is shown them. `known` tokens are never split."""
        return words

    def phrase_words(self, phrase: Phrase) -> Words:
        """Return the words of a noun phrase in this benchmark's order."""
        return present(*phrase)

    def read_phrase(self, english: Sequence[str]) -> Phrase:
        """Return the first noun, with the adjectives that stand before it."""
        noun = first_of(self.nouns, english)
        before_noun = english[: english.index(noun)] if noun else english
        color = first_of(self.world.colors, before_noun)
        return Phrase(color, first_of(SIZE_WORDS, before_noun), noun)

    def accepts(self, english: Words, command: Command) -> bool:
        """Say whether the words spell a complete command, with colour and size in either order."""
        if command.verb not in self.world.verbs_by_name:
            return False
        if not all(phrase.shape for phrase in command.phrases):
            return False
        if english == self.spell(command):
            return True
        return english == self.spell(_with_adjectives_swapped(command))

    def parse(self, words: Words, language: Language) -> Command:
        """Parse a command in the dataset's own words. Raise unless the oracle can answer it."""
        english = language.to_english(words)
        command = self.outline(english, language.adverbs)

        if not self.accepts(english, command):
            known = list(dict.fromkeys([*GSCAN_WORDS, *self.extra_words, *language.adverbs]))
            for word, meaning in zip(words, english, strict=False):
                if meaning not in known:
                    raise GscanError(unknown("word", word, language.from_english(known)))
            text = brief(" ".join(words))
            raise GscanError(f"{text} is outside the grammar, which is {self.summary}")

        if command.adverb and language.adverbs[command.adverb] is None:
            raise GscanError(f"the adverb {brief(words[-1])} has no program")
        return command
