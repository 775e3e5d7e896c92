"""The distinct commands of a dataset, with everything that is worked out once for each."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

from gscan_env.core.world import World
from gscan_env.language.commands import Command, Language, Words
from gscan_env.language.grammar import Grammar
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.arrays import frozen
from gscan_env.utils.rng import hash64

NONE = "none"
"""What filters and breakdowns call an absent word."""


class CommandList(Sequence[Words]):
    """A list whose items are the tokens of commands, in the dataset's own words.

    Many examples share a command, so an example stores only its position in this list.
    """

    def __init__(self, grammar: Grammar, language: Language, commands: Sequence[Words]) -> None:
        self.grammar = grammar
        self.language = language
        self._commands = list(commands)
        self._parts: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    @classmethod
    def spelling(
        cls, grammar: Grammar, language: Language, commands: Sequence[Command]
    ) -> "CommandList":
        """Make the list by spelling out parsed commands."""
        spelled = [language.from_english(grammar.spell(command)) for command in commands]
        command_list = cls(grammar, language, spelled)
        command_list.outlines = list(commands)  # This saves parsing them again.
        return command_list

    def reuse_parsing_of(self, equal: "CommandList") -> None:
        """Take over the parsed commands of an equal list. A large world has tens of thousands."""
        self.outlines = equal.outlines
        self._parts |= equal._parts

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle leaves out all that can be worked out again.
        return CommandList, (self.grammar, self.language, self._commands)

    def __len__(self) -> int:
        return len(self._commands)

    def __iter__(self) -> Iterator[Words]:
        return iter(self._commands)

    @overload
    def __getitem__(self, index: int) -> Words: ...
    @overload
    def __getitem__(self, index: slice) -> list[Words]: ...
    def __getitem__(self, index: int | slice) -> Words | list[Words]:
        return self._commands[index]

    @property
    def world(self) -> World:
        """The world whose verbs, colours and shapes the commands can name."""
        return self.grammar.world

    @cached_property
    def outlines(self) -> list[Command]:
        """Each command's parts in English, as far as `Grammar.outline` can find them."""
        adverbs = self.language.adverbs
        return [self.grammar.outline(self.language.to_english(words), adverbs) for words in self]

    @cached_property
    def understood(self) -> np.ndarray:
        """`[command]`: whether the oracle can answer each command."""
        flags = []
        for words, command in zip(self, self.outlines, strict=True):
            if command.adverb and self.language.adverbs[command.adverb] is None:
                flags.append(False)
            else:
                flags.append(self.grammar.accepts(self.language.to_english(words), command))
        return np.array(flags, bool)

    @cached_property
    def digests(self) -> np.ndarray:
        """`[command]`: a 64-bit hash of each command's tokens."""
        return np.array([hash64(*words) for words in self], np.uint64)

    @cached_property
    def words_in_use(self) -> frozenset[str]:
        """The tokens that occur in any command."""
        return frozenset(word for words in self for word in words)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The tokens in use, and those that the language or the grammar defines."""
        adverbs = self.language.from_english(list(self.language.adverbs))
        extra_words = self.grammar.extra_words
        words = (*self.words_in_use, *self.language.meanings, *adverbs, *extra_words)
        return Vocabulary.including(self.grammar.observed(words))

    @cached_property
    def tokens(self) -> np.ndarray:
        """`[command, word]`: the padded token ids of each command."""
        return self.tokens_in(self.vocabulary)

    def tokens_in(self, vocabulary: Vocabulary, length: int | None = None) -> np.ndarray:
        """Return the token ids in any vocabulary, `[command, word]`, padded to `length`."""
        observed = [self.grammar.observed(words, vocabulary.ids) for words in self]
        if not length:
            length = max([self.grammar.longest, *map(len, observed)])
        rows = [vocabulary.encode(words, length) for words in observed]
        return frozen(np.array(rows, np.int64).reshape(-1, length))

    def shown_in(self, vocabulary: Vocabulary, length: int) -> "CommandList":
        """Return the same commands with the token ids of a model that is already trained."""
        other = CommandList(self.grammar, self.language, self)
        other.vocabulary = vocabulary
        other.tokens = self.tokens_in(vocabulary, length)
        return other

    def part(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the values that one part of a command takes, and which one each command has.

        Args:
            name: a field of `Command`, or "pattern", "phrase" or "relation".

        Returns:
            The sorted texts, `[value]`, and a position among them for each command, `[command]`.
        """
        if name not in self._parts:
            texts = [self._text_of_part(command, name) or NONE for command in self.outlines]
            self._parts[name] = np.unique(texts, return_inverse=True)
        return self._parts[name]

    def _text_of_part(self, command: Command, name: str) -> str:
        if name == "phrase":
            return " ".join(self.grammar.phrase_words(command.head))
        if name == "relation":
            return " & ".join(sorted(clause.relation for clause in command.clauses))
        return str(getattr(command, name))


def distinct_commands(
    commands: Sequence[Command], command_ids: np.ndarray
) -> tuple[list[Command], np.ndarray]:
    """Return the commands that some ids name, each once, and the ids renumbered to match.

    A relational dataset has many thousands of commands, so a few scenes should encode only theirs.
    """
    used, renumbered = np.unique(command_ids, return_inverse=True)
    return [commands[i] for i in used.tolist()], renumbered
