"""gSCAN's commands, and the object that each refers to."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.core.world import OFFICIAL, SIZE_OF, SIZES, World
from gscan_env.language.commands import Command, Phrase, Words
from gscan_env.language.grammar import Grammar, Referents, first_of, present, verb_words
from gscan_env.language.vocabulary import GSCAN_WORDS, SIZE_WORDS
from gscan_env.utils.jit import kernel


def phrases_with(nouns: Sequence[str], colors: Sequence[str] = OFFICIAL.colors) -> list[Phrase]:
    """Return every phrase with one of the nouns, with or without a colour and a size word."""
    words = itertools.product(("", *colors), ("", *SIZE_WORDS), nouns)
    return [Phrase(color, size, noun) for color, size, noun in words]


PHRASES = tuple(phrases_with(OFFICIAL.shapes))


def all_commands(adverbs: Sequence[str], world: World = OFFICIAL) -> Iterator[Command]:
    """Yield every verb with every phrase, without an adverb and with each of `adverbs`."""
    phrases = phrases_with(world.shapes, world.colors)
    for verb, phrase, adverb in itertools.product(world.verbs, phrases, ("", *adverbs)):
        yield Command(verb.name, *phrase, adverb)


@lru_cache(maxsize=1024)
def _scores_by_code(phrase: Phrase, world: World) -> bytes:
    if phrase.shape not in world.shapes:
        return bytes(world.code_count)
    fits = world.shape_of == world.shapes.index(phrase.shape)
    if phrase.color:
        fits &= world.color_of == world.colors.index(phrase.color)

    sizes = SIZE_OF[: world.code_count]
    scores = {"big": sizes, "small": max(SIZES) + 1 - sizes, "": np.ones_like(sizes)}[phrase.size]
    return np.where(fits, scores, 0).astype(np.uint8).tobytes()


def match_scores(phrases: Sequence[Phrase], world: World = OFFICIAL) -> np.ndarray:
    """Return how well each object fits each phrase, `[phrase, object code]`.

    An object of the wrong shape or colour scores 0. Size words are relative, so a phrase refers to
    the object with the highest score in its scene: "small circle" is the smallest circle there.
    """
    by_phrase = {phrase: _scores_by_code(phrase, world) for phrase in set(phrases)}
    scores = bytearray().join(by_phrase[phrase] for phrase in phrases)
    return np.frombuffer(scores, np.uint8).reshape(-1, world.code_count)


@kernel
def _find_best_cells(
    scores: np.ndarray,
    command_ids: np.ndarray,
    cells: np.ndarray,
    stated_targets: np.ndarray,
    found: Referents,
) -> None:
    """Fill in `found`. Among objects with the best score, a scene's stated target is preferred."""
    for i in range(len(cells)):
        best = 1
        for row in range(cells.shape[1]):
            for column in range(cells.shape[2]):
                score = scores[command_ids[i], cells[i, row, column]]
                if score > best:
                    best = score
                    found.matches[i] = 0
                if score == best:
                    is_stated = row == stated_targets[i, 0] and column == stated_targets[i, 1]
                    if is_stated or found.matches[i] == 0:
                        found.targets[i, 0] = row
                        found.targets[i, 1] = column
                    found.matches[i] += 1


class GscanGrammar(Grammar):
    """Commands such as "push a red small circle while spinning"."""

    longest = 7

    def __init__(self, world: World = OFFICIAL) -> None:
        self.world = world
        self.nouns = world.shapes
        words = *world.verbs_by_name, *world.colors, *world.shapes
        self.extra_words = tuple(word for word in words if word not in GSCAN_WORDS)
        starts = " | ".join(" ".join((*verb_words(verb), "a")) for verb in world.verbs_by_name)
        self.summary = f"'{starts}', then '[colour] [small | big] shape [adverb]'"

    def in_world(self, world: World) -> "GscanGrammar":
        """Return the grammar with the verbs, colours and shapes of an own world."""
        return GscanGrammar(world)

    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        """Take the first word for the verb, and the last for the adverb if it is one."""
        return Command(english[0], *self.read_phrase(english), first_of(adverbs, english[-1:]))

    def spell(self, command: Command) -> Words:
        """Return the tokens of a command, with the colour before the size."""
        return present(*verb_words(command.verb), "a", *command.head, command.adverb)

    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        """Find the objects with the best of the `match_scores` in each scene."""
        found = Referents(np.zeros((scenes.size, 2), np.int64), np.zeros(scenes.size, np.int64))
        # The copies have one type wherever the scenes come from, so Numba compiles only once.
        _find_best_cells(
            match_scores([command.head for command in commands], self.world),
            scenes.command_ids.astype(np.int64),
            np.array(scenes.cells),
            scenes.targets.astype(np.int64),
            found,
        )
        return found


GRAMMAR = GscanGrammar()
