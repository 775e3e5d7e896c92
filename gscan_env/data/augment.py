"""More adverbs for a dataset, and languages whose words and rules differ from gSCAN's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from gscan_env.core.adverb_rules import ADVERB_TYPES
from gscan_env.core.adverbs import Program
from gscan_env.data.benchmark import RANDOM, TRAIN
from gscan_env.data.checks import MAX_ACTIONS, command_words
from gscan_env.data.conditions import SHOTS, meets_any
from gscan_env.data.dataset import NO_ROWS, Dataset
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
"""The oracle needs several times the memory that its answers take, so it works in chunks."""
_CANDIDATE_ADVERBS = 56
"""This many draws include every possible zigzag."""
_HABITS = ((True, True), (True, False), (False, True), (False, False))
"""By seed, in turn: whether routes go vertically first, and whether half turns go to the right."""


def sampled_name(number: int) -> str:
    """Return the name of a sampled adverb: "manner1" for 0, "manner2" for 1, and so on."""
    return f"manner{number + 1}"


def _is_learnable(program: Program) -> bool:
    """Return whether training shows enough of an adverb to infer the rest.

    Split D holds out routes to the south-west. A zigzag can be learned if it applies there exactly
    when it applies in all the three other quadrants.
    """
    if program.type != "zigzag":
        return True
    quadrants = [set(rule.left) for rule in program.rules]
    held_out = {"South", "West"}
    shown = [quadrant for quadrant in quadrants if quadrant != held_out]
    return (held_out in quadrants) == (len(shown) == 3)


def rewired_language(seed: int, own_words: Sequence[str] = ()) -> Language:
    """Draw a language with nonsense words, one new adverb of each type, and habits of route.

    A seed that is 0 modulo 4 changes both habits, 1 and 2 change one each, and 3 keeps both.
    `own_words` are those of an own world, which get nonsense words too.
    """
    stream = Stream(seed, "rewiring")
    syllables = ["".join(letters) for letters in product("bdfgklmnprstvz", "aeiou")]
    nonsense = stream.shuffled(["".join(parts) for parts in product(syllables, syllables, "kx")])
    english = [word for word in (*ENGLISH[END + 1 :], *own_words) if word not in FILLERS]
    meanings = dict(sorted(zip(nonsense, english, strict=False)))

    vertical_first, half_turns_right = _HABITS[seed % len(_HABITS)]
    candidates = sample_adverbs(_CANDIDATE_ADVERBS, seed, vertical_first=vertical_first)
    programs = [
        next(program for program in candidates if program.type == kind and _is_learnable(program))
        for kind in ADVERB_TYPES
    ]
    # The first adverb has only k examples in train, which are too few to show a rule for each
    # direction. So it gets one of the first types, which treat all directions alike.
    few_shot = programs.pop(stream.below(len(WRAPPING_TYPES)))
    adverbs = dict(zip(ADVERBS, [few_shot, *stream.shuffled(programs)], strict=True))
    return Language(meanings, adverbs, vertical_first, half_turns_right)


def _rows_without_adverb(examples: Examples) -> np.ndarray:
    """Return the rows whose command is in the grammar, and has no adverb."""
    commands = examples.commands
    is_plain = [
        not outline.adverb and words not in commands.language.paraphrases
        for outline, words in zip(commands.outlines, commands, strict=True)
    ]
    usable = commands.understood & is_plain  # [command]
    rows = examples.rows[usable[examples.command_ids]]
    if len(rows) == 0:
        raise GscanError(
            f"new adverbs are added to commands without one, and {examples.name} has none"
        )
    return rows


def _check_names(dataset: Dataset, names: Collection[str], held_out: Sequence[str]) -> None:
    benchmark = dataset.benchmark
    splits = {*dataset, *(split.name for split in benchmark.splits)}
    for name in names:
        command_words([name])  # This refuses what cannot be a word.
        taken = name in dataset.vocabulary.ids or benchmark.split_name(name) in splits
        if taken or name != name.strip() or name == NONE:
            raise GscanError(f"{name!r} cannot name a new adverb: it is a word or a split already")
    for name in held_out:
        if name not in names:
            raise GscanError(unknown("adverb to hold out", name, names or ["(none were added)"]))


def check_room(dataset: Dataset, adverbs: int, per_adverb: int) -> None:
    """Refuse to add too many examples, before any time is spent on them."""
    each = min(per_adverb, len(_rows_without_adverb(dataset.nonempty(TRAIN))))
    cause = f"{adverbs:,} added adverbs with {each:,} examples each"
    check_size(len(dataset.table) + adverbs * each, dataset.grid_size, cause)


class _Part(NamedTuple):
    """The examples that one adverb adds to one split."""

    split: str
    adverb: str
    rows: np.ndarray
    """The existing examples whose scenes and commands they reuse."""


def _draw_parts(
    dataset: Dataset, adverbs: Collection[str], held_out: Sequence[str], count: int, seed: int
) -> list[_Part]:
    """Draw the scenes for each adverb in train, and for each held-out adverb in its own split."""
    train_pool = _rows_without_adverb(dataset[TRAIN])
    test_pool = _rows_without_adverb(dataset.nonempty(RANDOM)) if held_out else NO_ROWS

    def draw(split: str, adverb: str, pool: np.ndarray) -> _Part:
        order = Stream(seed, "scenes", adverb, split).permutation(len(pool))
        return _Part(split, adverb, pool[order[:count]])

    parts = []
    for adverb in adverbs:
        parts.append(draw(TRAIN, adverb, train_pool))
        if adverb in held_out:
            parts.append(draw(adverb, adverb, test_pool))
    return parts


def _extended_table(old: Table, language: Language, parts: Sequence[_Part]) -> Table:
    """Return the old table followed by each part's examples, as the oracle answers them."""
    grammar = old.commands.grammar
    all_words = list(old.commands)
    command_ids = []
    for part in parts:
        used, which = np.unique(old.facts["command"][part.rows], return_inverse=True)
        command_ids.append((len(all_words) + which).astype(np.int32))
        all_words += [grammar.tokenize((*old.commands[i], part.adverb)) for i in used.tolist()]
    commands = CommandList(grammar, language, all_words)

    tables = [old]
    for first in range(0, len(parts), _PARTS_AT_ONCE):
        chunk = slice(first, first + _PARTS_AT_ONCE)
        scenes = old.scenes(np.concatenate([part.rows for part in parts[chunk]]))
        scenes = scenes._replace(command_ids=np.concatenate(command_ids[chunk]))
        table = Table.build(old.benchmark, commands, scenes)
        if table.longest_answer > MAX_ACTIONS:
            raise GscanError(
                f"a new adverb makes answers longer than the limit of {MAX_ACTIONS:,} actions"
            )
        tables.append(table)
    return Table.concatenate(tables)


def add_adverbs(
    dataset: Dataset,
    programs: Mapping[str, Program],
    seed: int,
    per_adverb: int = EXAMPLES_PER_ADVERB,
    held_out: Sequence[str] = (),
    shots: int = 1,
) -> Dataset:
    """Add examples with new adverbs to train.

    Each new example is one from train that had no adverb, answered again with the new one. Any
    that would meet one of the dataset's hold-outs are left out.

    Args:
        dataset: the data to extend.
        programs: the program of each new adverb, by its word.
        seed: chooses the scenes.
        per_adverb: the most examples that each adverb adds to a split.
        held_out: the adverbs that get a test split of their name, from the random split's scenes.
        shots: how many examples of each held-out adverb go into train.

    Returns:
        A new dataset.

    Example:
        >>> programs = {"oddly": gscan_env.sample_adverbs(1)[0]}
        >>> data = add_adverbs(gscan_env.load(), programs, seed=0, held_out=["oddly"])
        >>> len(data["oddly"])
        2000
    """
    _check_names(dataset, programs, held_out)
    check_room(dataset, len(programs) + len(held_out), per_adverb)
    parts = _draw_parts(dataset, programs, held_out, per_adverb, seed)

    old = dataset.table
    language = replace(old.language, adverbs={**old.language.adverbs, **programs})
    table = _extended_table(old, language, parts)
    added = Examples(table, np.arange(len(old), len(table)))
    would_leak = meets_any(added, dataset.held_out)

    pieces = {name: [rows] for name, rows in dataset.rows.items()}
    start = 0
    for part in parts:
        span = slice(start, start + len(part.rows))
        start = span.stop
        rows = added.rows[span]
        if part.split == TRAIN:
            rows = rows[~would_leak[span]]
            if part.adverb in held_out:
                rows = rows[:shots]
        pieces.setdefault(part.split, []).append(rows)

    splits = {name: np.concatenate(each) for name, each in pieces.items()}
    conditions = dataset.held_out | {name: {"adverb": name, SHOTS: shots} for name in held_out}
    return Dataset(table, splits, dataset.source, conditions, sampled=dataset.sampled)
