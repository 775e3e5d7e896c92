"""Commands that name an object by its neighbour, as in "push a circle north of a red square".

The head phrase describes the target, and the other phrase describes the reference, which stands in
one of the eight cells around it. Cells are numbered in reading order.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gscan_env.core.rules import inside
from gscan_env.core.scenes import Scenes
from gscan_env.datasets.gscan.grammar import match_scores
from gscan_env.datasets.gscan.layouts import flat_cells, rows_and_columns
from gscan_env.language.command_list import distinct_commands
from gscan_env.language.commands import Clause, Command, Phrase, Words
from gscan_env.language.grammar import Grammar, Referents, first_of, present, verb_words
from gscan_env.utils.jit import compilable, kernel

_SIDES = {
    "east of": (0, -1),
    "north of": (1, 0),
    "west of": (0, 1),
    "south of": (-1, 0),
    "north east of": (1, -1),
    "north west of": (1, 1),
    "south west of": (-1, 1),
    "south east of": (-1, -1),
}
STEPS = np.array(list(_SIDES.values()))
"""`[side, 2]`: the rows and columns from a target to its reference."""
SIDE_COUNT = len(_SIDES)

RELATIONS = (*_SIDES, "next to")
"""A relation's number is its position here, so every one but the last is also a side."""
NEXT_TO = RELATIONS.index("next to")
_NO_RELATION = -1
NO_CELL = -1


class EncodedCommands(NamedTuple):
    """Commands as arrays, for compiled code."""

    head_scores: np.ndarray
    """`[command, object code]`: the `match_scores` of the head phrase."""
    reference_scores: np.ndarray
    """`[command, object code]`: those of the other phrase."""
    relations: np.ndarray
    """`[command]`."""


def encode(commands: Sequence[Command]) -> EncodedCommands:
    """Turn commands into arrays. A command without a clause is allowed."""
    references = []
    relations = []
    for command in commands:
        if command.clauses:
            references.append(command.clauses[0].reference)
            relations.append(RELATIONS.index(command.clauses[0].relation))
        else:
            references.append(Phrase())
            relations.append(_NO_RELATION)
    head_scores = match_scores([command.head for command in commands])
    return EncodedCommands(head_scores, match_scores(references), np.array(relations, np.int64))


@compilable
def neighbour(grid_size: int, cell: int, side: int) -> int:
    """Return the cell of a reference on one side of `cell`, or `NO_CELL` if it is off the grid."""
    row = cell // grid_size + STEPS[side, 0]
    column = cell % grid_size + STEPS[side, 1]
    if inside(grid_size, row, column):
        return row * grid_size + column
    return NO_CELL


@compilable
def allows_side(relation: int, side: int) -> bool:
    """Say whether a relation holds when the reference is on this side."""
    if relation == NEXT_TO:
        return True
    return relation == side


class _Found(NamedTuple):
    """What `_search` finds. Every array is `[scene]`."""

    targets: np.ndarray
    """The cell of an object that fits the command: the stated target, if that fits."""
    matches: np.ndarray
    """How many objects fit."""
    references: np.ndarray
    """The cell of an object that makes the stated target fit: the stated one, if that does."""


@kernel
def _search(
    commands: EncodedCommands,
    command_ids: np.ndarray,
    grids: np.ndarray,
    grid_size: int,
    stated_targets: np.ndarray,
    stated_references: np.ndarray,
    found: _Found,
) -> None:
    """Fill in `found` for flat grids, `[scene, cell]`."""
    for i in range(len(grids)):
        grid = grids[i]
        head_scores = commands.head_scores[command_ids[i]]
        reference_scores = commands.reference_scores[command_ids[i]]
        relation = commands.relations[command_ids[i]]

        # The head means its best objects in the scene, and the other phrase its best of the rest.
        best_head = 1
        for code in grid:
            best_head = max(best_head, head_scores[code])
        best_reference = 1
        for code in grid:
            if head_scores[code] != best_head:
                best_reference = max(best_reference, reference_scores[code])

        for cell in range(len(grid)):
            if head_scores[grid[cell]] != best_head:
                continue

            reference = NO_CELL
            for side in range(SIDE_COUNT):
                beside = neighbour(grid_size, cell, side)
                if beside == NO_CELL or not allows_side(relation, side):
                    continue
                code = grid[beside]
                fits = head_scores[code] != best_head and reference_scores[code] == best_reference
                if fits and (reference == NO_CELL or beside == stated_references[i]):
                    reference = beside
            if reference == NO_CELL and relation != _NO_RELATION:
                continue

            if cell == stated_targets[i]:
                found.references[i] = reference
            if cell == stated_targets[i] or found.matches[i] == 0:
                found.targets[i] = cell
            found.matches[i] += 1


def _search_scenes(commands: Sequence[Command], scenes: Scenes) -> _Found:
    used, command_ids = distinct_commands(commands, scenes.command_ids)
    size = scenes.grid_size
    stated_references = np.full(scenes.size, NO_CELL)
    if scenes.references.shape[1] > 0:
        stated_references[:] = scenes.references[:, 0]

    found = _Found(
        targets=np.zeros(scenes.size, np.int64),
        matches=np.zeros(scenes.size, np.int64),
        references=np.full(scenes.size, NO_CELL, np.int16),
    )
    grids = np.array(scenes.cells).reshape(scenes.size, size**2)
    stated_targets = flat_cells(scenes.targets, size)
    _search(encode(used), command_ids, grids, size, stated_targets, stated_references, found)
    return found


class SpatialGrammar(Grammar):
    """gSCAN's commands, with a relation and a second phrase. A relation is a single token."""

    summary = (
        "'walk to a | push a | pull a', a phrase, a relation such as 'north of', 'a' and a phrase; "
        "a phrase is '[colour] [small | big] shape'"
    )
    longest = 13
    most_clauses = 1
    relations = RELATIONS
    extra_words = RELATIONS

    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        """Read one phrase before the first relation, and one after it."""
        verb = english[0]
        adverb = first_of(adverbs, english[-1:])
        relation = first_of(RELATIONS, english)
        if not relation:
            return Command(verb, *self.read_phrase(english), adverb)

        position = english.index(relation)
        clause = Clause(relation, self.read_phrase(english[position:]))
        return Command(verb, *self.read_phrase(english[:position]), adverb, (clause,))

    def spell(self, command: Command) -> Words:
        """Return the tokens of a command, with each colour before its size."""
        words = [*verb_words(command.verb), "a", *command.head]
        for clause in command.clauses:
            words += [clause.relation, "a", *clause.reference]
        return present(*words, command.adverb)

    def tokenize(self, words: Words) -> Words:
        """Join the two or three words of the first relation into one token."""
        for start in range(len(words)):
            for end in (start + 2, start + 3):
                joined = " ".join(words[start:end])
                if joined in RELATIONS:
                    return *words[:start], joined, *words[end:]
        return words

    def observed(self, words: Words, known: Collection[str] = ()) -> Words:
        """Show a relation word by word. Otherwise, train could not teach those of V and VI."""
        tokens = []
        for word in words:
            if word in RELATIONS and word not in known:
                tokens += word.split()
            else:
                tokens.append(word)
        return tuple(tokens)

    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        """Find the objects that fit the head and have a reference on the named side."""
        found = _search_scenes(commands, scenes)
        return Referents(rows_and_columns(found.targets, scenes.grid_size), found.matches)

    def bind(self, commands: Sequence[Command], scenes: Scenes) -> np.ndarray:
        """Find the reference of each scene's target, `[scene, 1]`."""
        return _search_scenes(commands, scenes).references.reshape(-1, 1)


GRAMMAR = SpatialGrammar()
