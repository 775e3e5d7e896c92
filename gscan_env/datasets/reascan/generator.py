"""Generates ReaSCAN from a seed: which commands get scenes, and to which split an example goes.

Commands with up to two clauses form one pool. The splits A1 to A3 and B2 are taken out of it, and
the rest becomes train, dev and the random split. B1, C1 and C2 have commands of their own.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from gscan_env.data.benchmark import TRAIN, Request
from gscan_env.data.conditions import meets_any
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import assign_splits, divide
from gscan_env.data.selection import Examples
from gscan_env.datasets.gscan.grammar import all_commands
from gscan_env.datasets.reascan.commands import drawn_commands
from gscan_env.datasets.reascan.distractors import COLOR_CHANGED, NOTHING_CHANGED, SIZE_CHANGED
from gscan_env.datasets.reascan.examples import (
    Drawn,
    draw_for_commands,
    relations_of,
    table_of,
    with_articles,
)
from gscan_env.datasets.reascan.meaning import MOST_PHRASES
from gscan_env.datasets.reascan.splits import HELD_OUT
from gscan_env.language.command_list import distinct_commands
from gscan_env.language.commands import Command
from gscan_env.language.vocabulary import ADVERBS
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream

OFFICIAL_SCENES_PER_COMMAND = 180
_POOL_COMMANDS = {1: 2025, 2: 3375}
"""How many commands of the pool have one clause, and two. It also has all those with none."""
_TEST_PERCENT = 1
_DEV_PERCENT = 5.25
_B2_COMMANDS = 37

_NEW_COMMANDS = {"B1": 3700, "C1": 3700, "C2": 2950}
"""How many commands are drawn for these splits. They come out near the official sizes."""
_SCENES_PER_NEW_COMMAND = 3


def _draw_pool(scene_count: int, stream: Stream) -> list[Drawn]:
    """Draw the scenes for the commands with no clause, with one and with two."""
    simple = list(all_commands(ADVERBS))
    total = scene_count * (len(simple) + sum(_POOL_COMMANDS.values()))
    with progress_bar("generating ReaSCAN", total) as advance:
        parts = [draw_for_commands(simple, len(simple), scene_count, stream, advance)]
        for clause_count, wanted in _POOL_COMMANDS.items():
            candidates = drawn_commands(clause_count, stream)
            parts.append(draw_for_commands(candidates, wanted, scene_count, stream, advance))
    return parts


def _missing_from_official_train(command: Command) -> bool:
    """Say whether the official train lacks a command, because older code held it out as well."""
    if not command.clauses or command.clauses[0].relation != "inside of":
        return False
    return command.clauses[0].reference.color == "yellow" or "same shape" in relations_of(command)


def _mentions(parts: Sequence[Drawn], words: set[str]) -> tuple[np.ndarray, np.ndarray]:
    """Find the phrases that have all of some words.

    Returns:
        Whether each scene's command has such a phrase, and the word that its attribute distractor
        changed in such a phrase, or `NOTHING_CHANGED`. Both are `[scene]`.
    """
    mentioned = []
    changed_words = []
    for part in parts:
        has_words = np.zeros((len(part.commands), MOST_PHRASES), bool)
        for i, command in enumerate(part.commands):
            for p, phrase in enumerate(command.phrases):
                has_words[i, p] = words.issubset(phrase)

        mentioned.append(has_words[part.command_ids].any(axis=1))
        was_changed = has_words[part.command_ids, part.scenes["changed_phrase"]]
        changed_words.append(np.where(was_changed, part.scenes["changed_word"], NOTHING_CHANGED))
    return np.concatenate(mentioned), np.concatenate(changed_words)


def _held_out_word_matters(parts: Sequence[Drawn]) -> dict[str, np.ndarray]:
    """Say for A1 to A3 in which scenes, `[scene]`, a distractor differs in the held-out word."""
    _, changed_in_yellow_square = _mentions(parts, {"yellow", "square"})
    says_red_square, changed_in_red_square = _mentions(parts, {"red", "square"})
    _, changed_in_small_cylinder = _mentions(parts, {"small", "cylinder"})
    return {
        "A1": changed_in_yellow_square == COLOR_CHANGED,
        # A2 holds out the object itself, so a command need not call it red.
        "A2": ~says_red_square | (changed_in_red_square == COLOR_CHANGED),
        "A3": changed_in_small_cylinder == SIZE_CHANGED,
    }


def _b1_commands(known: Sequence[Command], stream: Stream) -> Iterator[Command]:
    """Yield commands whose phrases and pair of relations are known, but never came together."""
    phrases = {phrase for command in known for phrase in command.phrases}
    phrase_sets = {frozenset(command.phrases) for command in known}
    relation_sets = {relations_of(command) for command in known}
    for command in drawn_commands(2, stream):
        has_known_parts = phrases.issuperset(command.phrases)
        is_new_set = frozenset(command.phrases) not in phrase_sets
        if has_known_parts and is_new_set and relations_of(command) in relation_sets:
            yield command


def _c2_commands(known: Sequence[Command]) -> list[Command]:
    """Return the known commands about a row and a column, with the second clause nested."""
    nested = []
    for command in known:
        if relations_of(command) == {"same row", "same column"}:
            first, second = command.clauses
            nested.append(command._replace(clauses=(first, second._replace(parent=1))))
    return nested


def _new_commands(train: Examples, stream: Stream) -> dict[str, Iterator[Command]]:
    """Return an endless supply of commands for each split that has its own."""
    wordings, _ = distinct_commands(train.commands.outlines, train.command_ids)
    known = list(dict.fromkeys(with_articles(command, definite=0) for command in wordings))
    return {
        "B1": _b1_commands(known, stream),
        "C1": drawn_commands(3, stream),
        "C2": itertools.cycle(stream.shuffled(_c2_commands(known))),
    }


def generate(request: Request) -> Dataset:
    """Generate the dataset that the options of `load` ask for."""
    scene_count = request.resampling
    held_out = request.held_out
    stream = Stream(request.seed, "reascan")
    parts = _draw_pool(scene_count, stream)
    table = table_of(parts, request.language)

    rows, remaining = assign_splits(Examples(table, np.arange(len(table))), held_out)
    if held_out != table.benchmark.conditions(HELD_OUT):
        # The rest of the recipe is for the authors' own splits.
        rows |= divide(table, remaining, request.seed, _TEST_PERCENT, _DEV_PERCENT)
        return Dataset(table, rows, held_out=held_out)

    is_missing = np.array([_missing_from_official_train(each) for each in table.commands.outlines])
    remaining = remaining[~is_missing[Examples(table, remaining).command_ids]]
    rows |= divide(table, remaining, request.seed, _TEST_PERCENT, _DEV_PERCENT)
    for name, word_matters in _held_out_word_matters(parts).items():
        rows[name] = rows[name][word_matters[rows[name]]]
    rows["B2"] = rows["B2"][: _B2_COMMANDS * scene_count]

    # With less resampling, the splits that have their own commands shrink as the others do.
    scale = min(scene_count, OFFICIAL_SCENES_PER_COMMAND)
    for name, candidates in _new_commands(Examples(table, rows[TRAIN]), stream).items():
        wanted = max(_NEW_COMMANDS[name] * scale // OFFICIAL_SCENES_PER_COMMAND, 1)
        drawn = draw_for_commands(candidates, wanted, _SCENES_PER_NEW_COMMAND, stream)
        first_row = sum(len(part.scenes) for part in parts)
        rows[name] = first_row + np.arange(len(drawn.scenes))
        parts.append(drawn)

    del table  # Free its memory before the larger one is built.
    table = table_of(parts, request.language)

    # B1 and C2 each test one thing alone. The official C1 is not cleared of the other hold-outs.
    for name in ("B1", "C2"):
        others = {other: condition for other, condition in held_out.items() if other != name}
        meets_another = meets_any(Examples(table, rows[name]), others)
        rows[name] = rows[name][~meets_another]
    return Dataset(table, rows, held_out=held_out)
