"""A command as a tree, and what a dataset's words mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gscan_env.core.actions import TURN_LEFT, TURN_RIGHT
from gscan_env.core.adverbs import PLAIN, Program

Words = tuple[str, ...]

OFFICIAL_PROGRAMS = {
    "cautiously": Program.parse("move -> turn_left turn_right turn_right turn_left move"),
    "hesitantly": Program.parse("move -> move stay"),
    "while spinning": Program.parse("Move -> turn_left turn_left turn_left turn_left Move"),
    "while zigzagging": Program.parse("Horizontal Vertical -> Vertical Horizontal"),
}

PATTERNS = ("P1", "P2", "P3", "P4", "nested")
"""The values of `Command.pattern`."""


class Phrase(NamedTuple):
    """A noun phrase: the English words that describe one object. An absent word is ""."""

    color: str = ""
    size: str = ""
    shape: str = ""


class Clause(NamedTuple):
    """A relative clause, which relates the object of an earlier phrase to a reference object."""

    relation: str
    reference: Phrase
    parent: int = 0
    """The phrase that it modifies: 0 is the head, 1 the first clause's reference, and so on."""
    article: str = "a"


class Command(NamedTuple):
    """A parsed command, in English: the verb, the head phrase, the adverb and any clauses."""

    verb: str
    color: str = ""
    size: str = ""
    shape: str = ""
    adverb: str = ""
    clauses: tuple[Clause, ...] = ()

    @property
    def head(self) -> Phrase:
        """The phrase that describes the target."""
        return Phrase(self.color, self.size, self.shape)

    @property
    def phrases(self) -> tuple[Phrase, ...]:
        """The head, and then the reference of each clause."""
        return self.head, *(clause.reference for clause in self.clauses)

    @property
    def pattern(self) -> str:
        """The shape of the tree, by ReaSCAN's names: "P" and the number of phrases, or "nested"."""
        if any(clause.parent for clause in self.clauses):
            return "nested"
        return f"P{1 + len(self.clauses)}"


def split_command(text: str) -> Words:
    """Split a command into tokens: at commas, as files have it, or else at spaces."""
    if "," in text:
        parts = (part.strip() for part in text.split(","))
        return tuple(part for part in parts if part)

    # "while spinning" is one token in gSCAN's files, so "while" takes the next word along.
    tokens: list[str] = []
    for word in text.split():
        if tokens and tokens[-1].endswith("while"):
            tokens[-1] += f" {word}"
        else:
            tokens.append(word)
    return tuple(tokens)


@dataclass(frozen=True)
class Language:
    """A dataset's lexicon, its adverbs and its rules for routes. The defaults are gSCAN's."""

    meanings: Mapping[str, str] = field(default_factory=dict)
    """The English for each word that does not stand for itself."""
    adverbs: Mapping[str, Program | None] = field(default_factory=lambda: dict(OFFICIAL_PROGRAMS))
    """The program of each adverb, by its English name. It is None if a file does not define it."""
    vertical_first: bool = False
    """Whether a route takes its vertical moves before its horizontal ones."""
    half_turns_right: bool = False
    """Whether the agent turns round by two right turns, and not by two left turns."""
    paraphrases: Mapping[Words, Words] = field(default_factory=dict)
    """The English for each command that does not translate word for word."""

    @property
    def half_turn(self) -> int:
        """The action that the agent takes twice to turn round."""
        return TURN_RIGHT if self.half_turns_right else TURN_LEFT

    def to_english(self, words: Sequence[str]) -> Words:
        """Translate a command from the dataset's own words."""
        paraphrase = self.paraphrases.get(tuple(words))
        if paraphrase:
            return paraphrase
        return tuple(self.meanings.get(word, word) for word in words)

    def from_english(self, words: Sequence[str]) -> Words:
        """Translate English words, one by one, into the dataset's own."""
        if not self.meanings:
            return tuple(words)
        own_words = {meaning: word for word, meaning in self.meanings.items()}
        return tuple(own_words.get(word, word) for word in words)

    def program(self, adverb: str) -> Program:
        """Return an adverb's program, or the one that changes nothing if it has none."""
        return self.adverbs.get(adverb) or PLAIN

    def to_json(self) -> dict[str, Any]:
        """Return it as plain data, which `from_json` reads."""
        programs = self.adverbs.items()
        return {
            "meanings": dict(self.meanings),
            "adverbs": {name: None if each is None else str(each) for name, each in programs},
            "vertical_first": self.vertical_first,
            "half_turns_right": self.half_turns_right,
            "paraphrases": list(self.paraphrases.items()),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Language":
        """Return the language that `to_json` described."""
        texts = saved["adverbs"].items()
        return cls(
            meanings=saved["meanings"],
            adverbs={name: None if text is None else Program.parse(text) for name, text in texts},
            vertical_first=saved["vertical_first"],
            half_turns_right=saved["half_turns_right"],
            paraphrases={tuple(words): tuple(english) for words, english in saved["paraphrases"]},
        )
