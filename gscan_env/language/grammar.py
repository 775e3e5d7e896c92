"""What a benchmark says about its commands: how they are spelled, and which object they pick."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from gscan_env.core.world import COLORS, SHAPES, Scenes
from gscan_env.language.commands import Command, Language, Phrase, Words
from gscan_env.language.vocabulary import END, ENGLISH, SIZE_WORDS, VERBS
from gscan_env.utils.errors import GscanError, brief, unknown


class Referents(NamedTuple):
    """For each scene, a cell that fits, which is its own target if that does, and how many fit."""

    targets: np.ndarray
    matches: np.ndarray


def first_of(choices: Collection[str], words: Sequence[str]) -> str:
    return next((word for word in words if word in choices), "")


class Grammar(ABC):
    """The commands of one benchmark. Every method here takes and gives English words."""

    summary: str
    """The grammar in a line, for error messages."""
    longest: int
    """The most tokens that a command has."""
    most_clauses = 0
    nouns: Words = SHAPES
    relations: Words = ()
    extra_words: Words = ()
    """Tokens besides gSCAN's."""
    aliases: Mapping[str, str] = MappingProxyType({})
    """Other spellings of relations and patterns, for conditions."""

    @abstractmethod
    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        """The parts of any command, in the grammar or not, as far as they can be made out."""

    @abstractmethod
    def spell(self, command: Command) -> Words:
        """The tokens of a command, as the benchmark's authors write them."""

    @abstractmethod
    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        """What each scene's command picks, going by the objects alone."""

    def bind(self, commands: Sequence[Command], scenes: Scenes) -> np.ndarray:
        """The places of reference objects that make each target fit: its own, if those do."""
        return scenes.references[:, :0]

    def tokenize(self, words: Words) -> Words:
        """Regroup the words of a typed command into this benchmark's tokens."""
        return words

    def observed(self, words: Words, known: Collection[str] = ()) -> Words:
        """What an agent is shown of a command's tokens. Any that are `known` stay whole."""
        return words

    def phrase_words(self, phrase: Phrase) -> Words:
        return tuple(filter(None, phrase))

    def read_phrase(self, english: Sequence[str]) -> Phrase:
        """The first noun, and the adjectives before it."""
        noun = next((i for i, word in enumerate(english) if word in self.nouns), len(english))
        before = english[:noun]
        color, size = first_of(COLORS, before), first_of(SIZE_WORDS, before)
        return Phrase(color, size, first_of(self.nouns, english))

    def accepts(self, english: Words, command: Command) -> bool:
        """Whether `english` spells `command`, with colour and size in either order."""

        def swapped(phrase: Phrase) -> Phrase:
            return phrase._replace(color=phrase.size, size=phrase.color)

        if command.verb not in VERBS or not all(phrase.shape for phrase in command.phrases):
            return False
        if english == self.spell(command):
            return True
        clauses = tuple(c._replace(reference=swapped(c.reference)) for c in command.clauses)
        other = command._replace(color=command.size, size=command.color, clauses=clauses)
        return english == self.spell(other)

    def parse(self, words: Words, language: Language) -> Command:
        """The parts of a command that the oracle can answer; raises for any other."""
        english = language.to_english(words)
        command = self.outline(english, language.adverbs)
        if not self.accepts(english, command):
            known = dict.fromkeys([*ENGLISH[END + 1 :], *self.extra_words, *language.adverbs])
            for word, meaning in zip(words, english, strict=False):
                if meaning not in known:
                    raise GscanError(unknown("word", word, language.from_english(list(known))))
            text = brief(" ".join(words))
            raise GscanError(f"{text} is outside the grammar, which is {self.summary}")
        if command.adverb and language.adverbs[command.adverb] is None:
            raise GscanError(f"the adverb {brief(words[-1])} has no program")
        return command


def verb_words(verb: str) -> Words:
    return (verb, "to") if verb == "walk" else (verb,)
