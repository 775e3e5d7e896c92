"""The distinct commands of a data set, with all that is worked out once for each."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from gscan_env.language.commands import Command, Language, Words
from gscan_env.language.grammar import Grammar
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.arrays import frozen
from gscan_env.utils.rng import hash64

NONE = "none"
"""What filters and breakdowns call an absent word."""


class CommandList(Sequence[Words]):
    """Each item is a command's tokens. Examples name their command by its position here."""

    def __init__(self, grammar: Grammar, language: Language, commands: Sequence[Words]) -> None:
        self.grammar = grammar
        self.language = language
        self._commands = list(commands)
        self._parts: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    @classmethod
    def spelling(
        cls, grammar: Grammar, language: Language, commands: Sequence[Command]
    ) -> "CommandList":
        """From parsed commands, in the language's own words."""
        made = cls(grammar, language, [language.from_english(grammar.spell(c)) for c in commands])
        made.outlines = list(commands)  # which saves parsing them again
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return CommandList, (self.grammar, self.language, self._commands)

    def __len__(self) -> int:
        return len(self._commands)

    @overload
    def __getitem__(self, index: int) -> Words: ...
    @overload
    def __getitem__(self, index: slice) -> list[Words]: ...
    def __getitem__(self, index: int | slice) -> Words | list[Words]:
        return self._commands[index]

    @cached_property
    def outlines(self) -> list[Command]:
        language = self.language
        return [self.grammar.outline(language.to_english(w), language.adverbs) for w in self]

    @cached_property
    def understood(self) -> np.ndarray:
        """Which commands the oracle can answer."""
        language = self.language
        return np.array(
            [
                self.grammar.accepts(language.to_english(words), command)
                and (not command.adverb or language.adverbs[command.adverb] is not None)
                for words, command in zip(self, self.outlines, strict=True)
            ],
            bool,
        )

    @cached_property
    def digests(self) -> np.ndarray:
        return np.array([hash64(*words) for words in self], np.uint64)

    @cached_property
    def words_in_use(self) -> frozenset[str]:
        return frozenset(word for words in self for word in words)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        language = self.language
        defined = {*language.meanings, *language.from_english(list(language.adverbs))}
        words = (*self.words_in_use, *defined, *self.grammar.extra_words)
        return Vocabulary.including(self.grammar.observed(words))

    @cached_property
    def tokens(self) -> np.ndarray:
        """The padded token ids of each command."""
        return self.tokens_in(self.vocabulary)

    def tokens_in(self, vocabulary: Vocabulary, length: int | None = None) -> np.ndarray:
        shown = [self.grammar.observed(words, vocabulary.ids) for words in self]
        length = length or max([self.grammar.longest, *map(len, shown)])
        rows = [vocabulary.encode(words, length) for words in shown]
        return frozen(np.array(rows, np.int64).reshape(-1, length))

    def shown_in(self, vocabulary: Vocabulary, length: int) -> "CommandList":
        """The same commands, with the token ids of a model that has been trained already."""
        other = CommandList(self.grammar, self.language, self)
        other.vocabulary, other.tokens = vocabulary, self.tokens_in(vocabulary, length)
        return other

    def _text(self, command: Command, part: str) -> str:
        if part == "phrase":
            return " ".join(self.grammar.phrase_words(command.head))
        if part == "relation":
            return " & ".join(sorted(clause.relation for clause in command.clauses))
        return str(getattr(command, part))

    def part(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The texts that one part of a command takes here, and which one each command has."""
        if name not in self._parts:
            texts = [self._text(command, name) or NONE for command in self.outlines]
            self._parts[name] = np.unique(texts, return_inverse=True)
        return self._parts[name]
