"""The grammar of commands, and what a data set's words mean."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gscan_env.errors import GscanError, brief, unknown
from gscan_env.language.adverbs import PLAIN, Program
from gscan_env.language.vocabulary import END, ENGLISH, SIZE_WORDS, VERBS
from gscan_env.world.state import COLORS, SHAPES, TURN_LEFT, TURN_RIGHT

OFFICIAL_PROGRAMS = {
    "cautiously": Program.parse("move -> turn_left turn_right turn_right turn_left move"),
    "hesitantly": Program.parse("move -> move stay"),
    "while spinning": Program.parse("Move -> turn_left turn_left turn_left turn_left Move"),
    "while zigzagging": Program.parse("Horizontal Vertical -> Vertical Horizontal"),
}


class Command(NamedTuple):
    """A command's parts in English; an absent part is the empty string."""

    verb: str
    color: str = ""
    size: str = ""
    shape: str = ""
    adverb: str = ""

    @property
    def words(self) -> tuple[str, ...]:
        return (self.verb, *_link(self.verb), *filter(None, self[1:]))

    @property
    def phrase(self) -> str:
        return " ".join(filter(None, (self.color, self.size, self.shape)))


def _link(verb: str) -> tuple[str, ...]:
    return ("to", "a") if verb == "walk" else ("a",)


def all_commands(adverbs: Sequence[str]) -> Iterator[Command]:
    parts = (VERBS, ("", *COLORS), ("", *SIZE_WORDS), SHAPES, ("", *adverbs))
    return itertools.starmap(Command, itertools.product(*parts))


def split_command(text: str) -> tuple[str, ...]:
    """The tokens of a command, separated by commas as in files, or by spaces as people write."""
    if "," in text:
        return tuple(word for part in text.split(",") if (word := part.strip()))
    return tuple(
        w.replace("\0", " ") for w in " ".join(text.split()).replace("while ", "while\0").split()
    )


@dataclass(frozen=True)
class Language:
    """All that it takes to answer a data set's commands. The defaults are official gSCAN."""

    meanings: Mapping[str, str] = field(default_factory=dict)
    """The English for each word that does not stand for itself."""
    adverbs: Mapping[str, Program | None] = field(default_factory=lambda: dict(OFFICIAL_PROGRAMS))
    """Programs by an adverb's meaning; None where a file names an adverb without defining it."""
    vertical_first: bool = False
    half_turns_right: bool = False

    @property
    def half_turn(self) -> int:
        return TURN_RIGHT if self.half_turns_right else TURN_LEFT

    def to_english(self, words: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.meanings.get(word, word) for word in words)

    def from_english(self, words: Sequence[str]) -> tuple[str, ...]:
        spelled = {meaning: word for word, meaning in self.meanings.items()}
        return tuple(spelled.get(word, word) for word in words)

    def outline(self, words: Sequence[str]) -> Command:
        """The parts of any command, in the grammar or not, as far as they can be made out."""
        english = self.to_english(words)
        noun = next((i for i, word in enumerate(english) if word in SHAPES), len(english))

        def first(choices: Any, among: Sequence[str]) -> str:
            return next((word for word in among if word in choices), "")

        return Command(
            english[0],
            first(COLORS, english[:noun]),
            first(SIZE_WORDS, english[:noun]),
            first(SHAPES, english),
            first(self.adverbs, english[-1:]),
        )

    def parse(self, words: Sequence[str]) -> Command:
        """The parts of a command that the oracle can answer; raises for any other."""
        english = self.to_english(words)
        known = list(dict.fromkeys([*ENGLISH[END + 1 :], *self.adverbs]))
        for word, meaning in zip(words, english, strict=True):
            if meaning not in known:
                raise GscanError(unknown("word", word, self.from_english(known)))
        command = self.outline(words)
        size_first = command._replace(color=command.size, size=command.color)
        spellings = (command.words, size_first.words)
        if command.verb not in VERBS or not command.shape or english not in spellings:
            raise GscanError(
                f"{brief(' '.join(words))} is outside the grammar, which is "
                "'walk to a | push a | pull a', then '[colour] [small | big] shape [adverb]'"
            )
        if command.adverb and self.adverbs[command.adverb] is None:
            raise GscanError(f"the adverb {brief(words[-1])} has no program")
        return command

    def understands(self, words: Sequence[str]) -> bool:
        try:
            self.parse(words)
        except GscanError:
            return False
        return True

    def program(self, adverb: str) -> Program:
        return self.adverbs.get(adverb) or PLAIN

    def to_json(self) -> dict[str, Any]:
        return {
            "meanings": dict(self.meanings),
            "adverbs": {name: p and str(p) for name, p in self.adverbs.items()},
            "vertical_first": self.vertical_first,
            "half_turns_right": self.half_turns_right,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Language":
        texts = saved["adverbs"].items()
        adverbs = {name: None if text is None else Program.parse(text) for name, text in texts}
        return cls(**{**saved, "adverbs": adverbs})
