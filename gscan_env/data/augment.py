"""More adverbs for a data set, and languages that differ from gSCAN's in every rule."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gscan_env.core.adverbs import ADVERB_TYPES, Program
from gscan_env.data.benchmark import RANDOM, TRAIN
from gscan_env.data.conditions import SHOTS
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import meeting
from gscan_env.data.scene import MAX_ACTIONS, command_words
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table, check_size
from gscan_env.language.adverbs.metagrammar import WRAPPING_TYPES
from gscan_env.language.adverbs.sampler import sample_adverbs
from gscan_env.language.command_list import NONE, CommandList
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import ADVERBS, END, ENGLISH, FILLERS
from gscan_env.utils.errors import GscanError, unknown
from gscan_env.utils.rng import Stream

EXAMPLES_PER_ADVERB = 2000
_PARTS_AT_ONCE = 200
"""Answering takes several times the memory that the answers do."""
_CANDIDATES = 56
"""Enough draws to include every zigzag."""


def sampled_name(number: int) -> str:
    """From 0: "manner1", "manner2" and so on."""
    return f"manner{number + 1}"


def _learnable(program: Program) -> bool:
    """Split D hides routes to the south-west, so a zigzag must treat them as the others suggest."""
    quadrants = [{*rule.left} for rule in program.rules]
    hidden = {"South", "West"}
    return program.type != "zigzag" or (hidden in quadrants) == (
        len(quadrants) - (hidden in quadrants) == 3
    )


def rewired_language(seed: int) -> Language:
    """Nonsense words, one new adverb of each type, and habits of route, all drawn by `seed`.

    A seed that is 0 modulo 4 changes both habits, 1 and 2 change one each, and 3 keeps both.
    """
    stream = Stream(seed, "rewiring")
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    spellings = stream.shuffled([a + b + end for a in syllables for b in syllables for end in "kx"])
    words = [word for word in ENGLISH[END + 1 :] if word not in FILLERS]
    vertical_first, half_turns_right = seed % 4 in (0, 1), seed % 4 in (0, 2)
    drawn = sample_adverbs(_CANDIDATES, seed, vertical_first=vertical_first)
    programs = [next(p for p in drawn if p.type == name and _learnable(p)) for name in ADVERB_TYPES]
    # The first adverb has only k examples in train: too few to show a rule for each direction.
    programs = [programs.pop(stream.below(len(WRAPPING_TYPES))), *stream.shuffled(programs)]
    meanings = dict(sorted(zip(spellings, words, strict=False)))
    return Language(
        meanings, dict(zip(ADVERBS, programs, strict=True)), vertical_first, half_turns_right
    )


def _plain_rows(examples: Examples) -> np.ndarray:
    """The examples in the grammar that have no adverb."""
    commands = examples.commands
    plain = [
        not outline.adverb and words not in commands.language.paraphrases
        for outline, words in zip(commands.outlines, commands, strict=True)
    ]
    rows = examples.rows[(commands.understood & plain)[examples.command_ids]]
    if not len(rows):
        raise GscanError(
            f"new adverbs are added to commands without one, and {examples.name} has none"
        )
    return rows


def _check_names(dataset: Dataset, names: Collection[str], held_out: Sequence[str]) -> None:
    benchmark = dataset.benchmark
    splits = {*dataset, *(split.name for split in benchmark.splits)}
    for name in names:
        command_words([name])
        taken = name in dataset.vocabulary.ids or benchmark.split_name(name) in splits
        if taken or name != name.strip() or name == NONE:
            raise GscanError(f"{name!r} cannot name a new adverb: it is a word or a split already")
    for name in held_out:
        if name not in names:
            raise GscanError(unknown("adverb to hold out", name, names or ["(none were added)"]))


def check_room(dataset: Dataset, adverbs: int, per_adverb: int) -> None:
    """Refuse too many added examples before any time is spent on them."""
    each = min(per_adverb, len(_plain_rows(dataset.nonempty(TRAIN))))
    cause = f"{adverbs:,} added adverbs with {each:,} examples each"
    check_size(len(dataset.table) + adverbs * each, dataset.grid_size, cause)


class _Part(NamedTuple):
    """The scenes in which one adverb is added to one split."""

    split: str
    adverb: str
    rows: np.ndarray


def _with_adverbs(old: Table, language: Language, parts: Sequence[_Part]) -> Table:
    """`old`, and after it each part's scenes, answered anew."""
    grammar, words, ids = old.commands.grammar, list(old.commands), []
    for part in parts:
        used, which = np.unique(old.facts["command"][part.rows], return_inverse=True)
        ids.append((len(words) + which).astype(np.int32))
        words += [grammar.tokenize((*old.commands[i], part.adverb)) for i in used.tolist()]
    commands, tables = CommandList(grammar, language, words), [old]
    for first in range(0, len(parts), _PARTS_AT_ONCE):
        chunk = slice(first, first + _PARTS_AT_ONCE)
        scenes = old.scenes(np.concatenate([part.rows for part in parts[chunk]]))
        scenes = scenes._replace(command_ids=np.concatenate(ids[chunk]))
        tables.append(Table.build(old.benchmark, commands, scenes))
        if tables[-1].longest_answer > MAX_ACTIONS:
            raise GscanError(
                f"a new adverb makes answers longer than the limit of {MAX_ACTIONS:,} actions"
            )
    return Table.concatenate(tables)


def add_adverbs(
    dataset: Dataset,
    programs: Mapping[str, Program],
    seed: int,
    per_adverb: int = EXAMPLES_PER_ADVERB,
    held_out: Sequence[str] = (),
    shots: int = 1,
) -> Dataset:
    """Append examples with new adverbs to train, keeping every hold-out of `dataset`.

    Each is a train example without an adverb, answered anew. An adverb that is `held_out` gets only
    `shots` of those, and a test split of its name from the scenes of the random split.
    """
    _check_names(dataset, programs, held_out)
    check_room(dataset, len(programs) + len(held_out), per_adverb)
    pools = {TRAIN: _plain_rows(dataset[TRAIN])}
    pools |= {name: _plain_rows(dataset.nonempty(RANDOM)) for name in held_out}
    parts = []
    for name in programs:
        for split in (TRAIN, name) if name in held_out else (TRAIN,):
            order = Stream(seed, "scenes", name, split).permutation(len(pools[split]))
            parts.append(_Part(split, name, pools[split][order[:per_adverb]]))
    old, conditions = dataset.table, dataset.held_out
    language = replace(old.language, adverbs={**old.language.adverbs, **programs})
    table = _with_adverbs(old, language, parts)

    added = Examples(table, np.arange(len(old), len(table)))
    allowed = meeting(added, conditions).sum(0) == 0
    rows = {name: [each] for name, each in dataset.rows.items()}
    ends = np.cumsum([len(part.rows) for part in parts])
    for part, end in zip(parts, ends.tolist(), strict=True):
        span = slice(end - len(part.rows), end)
        new = added.rows[span]
        if part.split == TRAIN:
            new = new[allowed[span]][: shots if part.adverb in held_out else None]
        rows.setdefault(part.split, []).append(new)
    conditions |= {name: {"adverb": name, SHOTS: shots} for name in held_out}
    joined = {name: np.concatenate(each) for name, each in rows.items()}
    return Dataset(table, joined, dataset.source, conditions)
