"""A command as a tree, and what a data set's words mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gscan_env.core.adverbs import PLAIN, Program
from gscan_env.core.world import TURN_LEFT, TURN_RIGHT

Words = tuple[str, ...]
OFFICIAL_PROGRAMS = {
    "cautiously": Program.parse("move -> turn_left turn_right turn_right turn_left move"),
    "hesitantly": Program.parse("move -> move stay"),
    "while spinning": Program.parse("Move -> turn_left turn_left turn_left turn_left Move"),
    "while zigzagging": Program.parse("Horizontal Vertical -> Vertical Horizontal"),
}
PATTERNS = ("P1", "P2", "P3", "P4", "nested")


class Phrase(NamedTuple):
    """The English words that describe one object; an absent word is the empty string."""

    color: str = ""
    size: str = ""
    shape: str = ""


class Clause(NamedTuple):
    """A relation between the object of an earlier phrase and a reference object."""

    relation: str
    reference: Phrase
    parent: int = 0
    """The phrase that it narrows: 0 is the head, 1 the first clause's reference, and so on."""
    article: str = "a"


class Command(NamedTuple):
    """A command's parts in English: the verb, the head phrase, the adverb and any clauses."""

    verb: str
    color: str = ""
    size: str = ""
    shape: str = ""
    adverb: str = ""
    clauses: tuple[Clause, ...] = ()

    @property
    def head(self) -> Phrase:
        return Phrase(self.color, self.size, self.shape)

    @property
    def phrases(self) -> tuple[Phrase, ...]:
        return self.head, *(clause.reference for clause in self.clauses)

    @property
    def pattern(self) -> str:
        """The shape of the tree, by ReaSCAN's names: P and the number of phrases, or nested."""
        nested = any(clause.parent for clause in self.clauses)
        return "nested" if nested else f"P{1 + len(self.clauses)}"


def split_command(text: str) -> Words:
    """The tokens of a command, separated by commas as in files, or by spaces as people write."""
    if "," in text:
        return tuple(word for part in text.split(",") if (word := part.strip()))
    joined = " ".join(text.split()).replace("while ", "while\0")
    return tuple(word.replace("\0", " ") for word in joined.split())


@dataclass(frozen=True)
class Language:
    """A data set's lexicon, adverbs and habits of route. The defaults are the official ones."""

    meanings: Mapping[str, str] = field(default_factory=dict)
    """The English for each word that does not stand for itself."""
    adverbs: Mapping[str, Program | None] = field(default_factory=lambda: dict(OFFICIAL_PROGRAMS))
    """Programs by an adverb's meaning; None where a file names an adverb without defining it."""
    vertical_first: bool = False
    half_turns_right: bool = False
    paraphrases: Mapping[Words, Words] = field(default_factory=dict)
    """The English for each command that does not translate word for word."""

    @property
    def half_turn(self) -> int:
        return TURN_RIGHT if self.half_turns_right else TURN_LEFT

    def to_english(self, words: Sequence[str]) -> Words:
        whole = self.paraphrases.get(tuple(words))
        return whole or tuple(self.meanings.get(word, word) for word in words)

    def from_english(self, words: Sequence[str]) -> Words:
        spelled = {meaning: word for word, meaning in self.meanings.items()}
        return tuple(spelled.get(word, word) for word in words)

    def program(self, adverb: str) -> Program:
        return self.adverbs.get(adverb) or PLAIN

    def to_json(self) -> dict[str, Any]:
        return {
            "meanings": dict(self.meanings),
            "adverbs": {name: p and str(p) for name, p in self.adverbs.items()},
            "vertical_first": self.vertical_first,
            "half_turns_right": self.half_turns_right,
            "paraphrases": list(self.paraphrases.items()),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Language":
        texts = saved["adverbs"].items()
        adverbs = {name: None if text is None else Program.parse(text) for name, text in texts}
        paraphrases = {tuple(said): tuple(meant) for said, meant in saved["paraphrases"]}
        return cls(**{**saved, "adverbs": adverbs, "paraphrases": paraphrases})
