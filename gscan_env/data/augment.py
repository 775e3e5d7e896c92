"""More adverbs for a data set, and languages that differ from gSCAN's in every rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gscan_env import oracle
from gscan_env.data.dataset import Dataset
from gscan_env.data.example import MAX_ACTIONS, command_words
from gscan_env.data.examples import Examples
from gscan_env.data.splits import LONGEST_IN_LENGTH_TRAINING, OFFICIAL_KEYS, split_name
from gscan_env.data.table import Table
from gscan_env.errors import GscanError, unknown
from gscan_env.language.adverbs import ADVERB_TYPES, Program
from gscan_env.language.commands import Language
from gscan_env.language.metagrammar import WRAPPING_TYPES
from gscan_env.language.sampler import sample_adverbs
from gscan_env.language.vocabulary import ADVERBS, END, ENGLISH, FILLERS
from gscan_env.ragged import Ragged
from gscan_env.rng import Stream

EXAMPLES_PER_ADVERB = 2000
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
    table = examples.table
    plain = [
        not outline.adverb and table.language.understands(words)
        for outline, words in zip(table.outlines, table.commands, strict=True)
    ]
    rows = examples.rows[np.array(plain)[examples.command_ids]]
    if not len(rows):
        raise GscanError(
            f"new adverbs are added to commands without one, and {examples.name} has none"
        )
    return rows


def _check_names(
    dataset: Dataset, programs: Mapping[str, Program], held_out: Sequence[str]
) -> None:
    for name in programs:
        command_words([name])
        taken = name in dataset.vocabulary.ids or split_name(name) in (*OFFICIAL_KEYS, *dataset)
        if taken or name != name.strip() or name == "none":
            raise GscanError(f"{name!r} cannot name a new adverb: it is a word or a split already")
    for name in held_out:
        if name not in programs:
            raise GscanError(unknown("adverb to hold out", name, programs or ["(none were added)"]))


def add_adverbs(
    dataset: Dataset,
    programs: Mapping[str, Program],
    seed: int,
    per_adverb: int = EXAMPLES_PER_ADVERB,
    held_out: Sequence[str] = (),
    shots: int = 1,
) -> Dataset:
    """Append examples with new adverbs to train.

    Each is a train example without an adverb, answered anew, so it keeps every hold-out that train
    keeps. An adverb that is `held_out` gets only `shots` of those, and a test split of its name
    from the scenes of split A.
    """
    _check_names(dataset, programs, held_out)
    old = dataset.table
    language = replace(old.language, adverbs={**old.language.adverbs, **programs})
    pools = {"train": _plain_rows(dataset.nonempty("train"))}
    pools |= {name: _plain_rows(dataset.nonempty("random")) for name in held_out}
    parts = []  # (split, adverb's number, source rows)
    for number, name in enumerate(programs):
        for split in ("train", name) if name in held_out else ("train",):
            order = Stream(seed, "scenes", name, split).permutation(len(pools[split]))
            parts.append((split, number, pools[split][order[:per_adverb]]))

    sources = Examples(old, np.concatenate([rows for _, _, rows in parts]))
    part_of = np.repeat(np.arange(len(parts)), [len(rows) for _, _, rows in parts])
    numbers = np.array([number for _, number, _ in parts])[part_of]
    pairs, which = np.unique(numbers * len(old.commands) + sources.command_ids, return_inverse=True)
    names = list(programs)
    words = [
        (*old.commands[c], names[n])
        for n, c in zip(*np.divmod(pairs, len(old.commands)), strict=True)
    ]
    scenes = sources.cells, sources.poses, sources.targets
    actions = oracle.demonstrate(language, [language.outline(w) for w in words], which, *scenes)
    if actions.lengths.max() > MAX_ACTIONS:
        raise GscanError(
            f"a new adverb makes answers longer than the limit of {MAX_ACTIONS:,} actions"
        )

    rows = dataset.rows
    holds_length_out = (
        dataset["train"].lengths.max() <= LONGEST_IN_LENGTH_TRAINING < old.longest_answer
    )
    longest = LONGEST_IN_LENGTH_TRAINING if holds_length_out else MAX_ACTIONS
    for part, (split, number, _) in enumerate(parts):
        new = np.flatnonzero(part_of == part)
        if split == "train":
            new = new[actions.lengths[new] <= longest][
                : shots if names[number] in held_out else None
            ]
        rows[split] = np.concatenate([rows.get(split, new[:0]), len(old) + new])
    before = old.facts["command"], old.cells, old.facts["agent"], old.facts["target"]
    after = len(old.commands) + which, *scenes
    ids, cells, poses, targets = map(np.concatenate, zip(before, after, strict=True))
    answers = Ragged.concatenate([old.actions, actions])
    table = Table.build(language, [*old.commands, *words], ids, cells, poses, targets, answers)
    return Dataset(table, rows, dataset.source)
