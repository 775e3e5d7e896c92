"""A dataset: its splits by name, and what each of them holds out."""

import copy
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.world import World
from gscan_env.data import train_edits, worlds
from gscan_env.data.benchmark import DEV, TRAIN, Benchmark, benchmark_named
from gscan_env.data.builder import TableBuilder
from gscan_env.data.conditions import SHOTS, Condition
from gscan_env.data.example import Example
from gscan_env.data.example_arrays import DIGEST_LENGTH
from gscan_env.data.formats.records import parse_record
from gscan_env.data.selection import Choice, Examples
from gscan_env.data.storage import Table
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number, within
from gscan_env.utils.notebook import shown_by

EXAM_PREFIX = "exam_"
"""An exam's splits are named by this and the letter of the official split of the same kind."""
OWN_EXAMPLES = "own examples"
"""Stands for the name of a dataset that was made from a user's examples."""
NO_ROWS = np.zeros(0, np.int64)

_CAUTIOUSLY = "cautiously"
_FEW_SHOT_SPLITS = (_CAUTIOUSLY, f"{EXAM_PREFIX}G")


class UnknownSplitError(GscanError, KeyError):
    """A dataset has no such split. It is a `KeyError` too, so that `in` and `get` work."""

    __str__ = GscanError.__str__  # A KeyError would print its message in quotes.


class Sample(NamedTuple):
    """The arguments of the call to `Dataset.sample` that made a dataset."""

    limit: int
    seed: int


class Dataset(Mapping[str, Examples]):
    """A mapping from the names of splits to their `Examples`, as `load` returns it.

    A split's letter and its key in the official files work as names too, in any letter case.

    Attributes:
        source: the arguments with which `load` gives this dataset.
        original: if only train has been changed, the fingerprint from before that. Results go by
            it, because the test splits are the same.
        sampled: the size and the seed, if `sample` has reduced the splits.

    Example:
        >>> data = gscan_env.load()
        >>> data["C"] is data["red_squares"]
        True
    """

    def __init__(
        self,
        table: Table,
        rows: Mapping[str, np.ndarray],
        source: Mapping[str, Any] | None = None,
        held_out: Mapping[str, Condition] | None = None,
        original: str | None = None,
        sampled: Sample | None = None,
    ) -> None:
        self.table = table
        self.source = dict(source or {"dataset": OWN_EXAMPLES})
        self.original = original
        self.sampled = sampled
        # `load` sets this function, which a pickle then stores in place of the examples.
        self.reopen: Callable[[str], Dataset] | None = None
        self._held_out = held_out
        names = sorted(rows, key=self.benchmark.split_order)
        self._splits = {name: Examples(table, rows[name], name, self, Choice()) for name in names}

    @classmethod
    def from_examples(
        cls,
        splits: Mapping[str, Sequence[Example]],
        language: Language | None = None,
        benchmark: Benchmark | str | None = None,
        *,
        colors: Any = None,
        shapes: int | None = None,
        verbs: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> "Dataset":
        """Make a dataset of your own examples. The oracle fills in missing targets and actions.

        Args:
            splits: the examples of each split, by its name.
            language: what the words mean. By default, examples from a dataset keep its language.
            benchmark: "gscan", "spatial" or "reascan". By default, examples from a dataset keep its
                benchmark. Others are gSCAN's, unless they have a box or another's kind of clause.
            colors, shapes, verbs: as for `load`. The world also gets every colour and shape that
                the examples have, and walls if they have any.

        Returns:
            A dataset that the environment, `evaluate` and `train` take like any other.

        Example:
            >>> example = Example("walk to a circle", (0, 0), [("circle", "red", 2, 0, 3)])
            >>> len(Dataset.from_examples({"train": [example]})["train"][0].actions)
            3
        """
        if isinstance(benchmark, str):
            benchmark = benchmark_named(benchmark)
        builder = TableBuilder()
        places: list[str] = []
        rows = {}
        for name, examples in splits.items():
            rows[name] = len(builder) + np.arange(len(examples))
            for index, example in enumerate(examples):
                places.append(f"example {index} of {name}")
                if not isinstance(example, Example):
                    raise GscanError(f"{places[-1]} is not an Example but {brief(example)}")
                with within(places[-1]):
                    builder.add(example)
                language = language or example.language
                benchmark = benchmark or example.benchmark
        if (colors, shapes, verbs) != (None, None, None):
            benchmark = benchmark or benchmark_named()
            has_walls = benchmark.world.has_walls
            benchmark = benchmark.in_world(worlds.make_world(colors, shapes, verbs, has_walls))
        locate = places.__getitem__
        table = builder.build(language or Language(), locate, benchmark, extend_world=True)
        return cls(table, {table.benchmark.split_name(name): rows[name] for name in rows})

    def __getitem__(self, alias: str) -> Examples:
        name = self.benchmark.split_name(alias)
        if name in self._splits:
            # A user's hold-out may have an official split's name, but it does not get its letter.
            if alias != name and self.benchmark.split(name).letter and not self.letter(name):
                raise UnknownSplitError(f"the hold-out {name!r} here is not the split {alias}")
            return self._splits[name]

        spellings = str(name).lower(), f"{EXAM_PREFIX}{alias}".lower()
        for candidate, examples in self._splits.items():
            if candidate.lower() in spellings:
                return examples
        raise UnknownSplitError(self._no_such_split(alias, name))

    def _no_such_split(self, alias: str, name: str) -> str:
        message = unknown("split", alias, self)
        letters = [self.letter(split) for split in self if self.letter(split)]
        if letters:
            message += f", or the letters {', '.join(letters)}"
        for other, generated in self.benchmark.sets.items():
            if name in generated.splits and other != self.source["dataset"]:
                letter = self.benchmark.split(name).letter
                message += f". Split {letter} is in the dataset {other!r}"
        return message

    def nonempty(self, alias: str) -> Examples:
        """Return a split. If it is empty, raise an error that lists those with examples."""
        examples = self[alias]
        if len(examples) == 0:
            filled = ", ".join(name for name in self if len(self[name]))
            raise GscanError(
                f"split {examples.name} of {self.source['dataset']} has no examples. "
                f"Choose from: {filled}"
            )
        return examples

    def _split_or_empty(self, name: str) -> Examples:
        return self._splits.get(name, Examples(self.table, NO_ROWS, name))

    @property
    def benchmark(self) -> Benchmark:
        """The benchmark that it belongs to. `benchmark.name` is "gscan", "spatial" or "reascan"."""
        return self.table.benchmark

    @property
    def grid_size(self) -> int:
        """The number of rows of the grid, and of columns."""
        return self.table.grid_size

    @property
    def world(self) -> World:
        """The colours, shapes and verbs that its examples can have, and whether they have walls."""
        return self.table.world

    @property
    def vocabulary(self) -> Vocabulary:
        """The words behind the token ids of the `command` observation."""
        return self.table.vocabulary

    @property
    def language(self) -> Language:
        """What its words mean, and the program of each adverb."""
        return self.table.language

    @property
    def rows(self) -> dict[str, np.ndarray]:
        """Where each split's examples are stored in `table`."""
        return {name: examples.rows for name, examples in self.items()}

    @property
    def test_splits(self) -> list[str]:
        """The names of the splits that have examples, other than train and dev."""
        return [name for name in self if len(self[name]) and name not in (TRAIN, DEV)]

    @property
    def held_out(self) -> dict[str, Condition]:
        """The condition of each test split that has one, as plain data for `load` or `filter`."""
        if self._held_out is None:
            self._held_out = self.implied_conditions()
        return copy.deepcopy(dict(self._held_out))

    def implied_conditions(self) -> dict[str, Condition]:
        """Return the conditions that the splits' names imply, for a file that states none.

        A split named after an adverb holds it out. Any examples of it in train are its shots.
        """
        conditions = self.benchmark.conditions(self.test_splits)
        for name in self.test_splits:
            if name in self.language.adverbs:
                conditions[name] = {"adverb": name, SHOTS: self._count_in_train({"adverb": name})}
        return conditions

    def _count_in_train(self, condition: Condition) -> int:
        return int(self[TRAIN].matches(condition).sum()) if TRAIN in self._splits else 0

    def letter(self, name: str) -> str:
        """Return the letter by which papers call a split, or "" if it is not an official one."""
        return self.benchmark.letter(name, self.held_out)

    @property
    def few_shot_split(self) -> str | None:
        """The name of the split whose shots `k` sets: G, or its counterpart in an exam."""
        return next((name for name in _FEW_SHOT_SPLITS if name in self.held_out), None)

    @property
    def k(self) -> int:
        """The number of examples in train with `cautiously`, or with an exam's few-shot adverb."""
        if self.few_shot_split is not None:
            return self._count_in_train(self.held_out[self.few_shot_split])
        condition = self.benchmark.split(_CAUTIOUSLY).condition
        return self._count_in_train(condition) if condition else 0

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every split's examples, in order. It does not depend on the file format."""
        # Fingerprints are stored, so the names and their order must stay as first released.
        splits = {self.benchmark.split(name).hashed_as or name: self[name] for name in self}
        digest = hashlib.sha256()
        if self.benchmark.own_world is not None:
            digest.update(worlds.text_of(self.world).encode())
        for name in sorted(splits, key=benchmark_named().split_order):
            examples = splits[name]
            if len(examples):
                digest.update(f"{name}:{len(examples)}:".encode(errors="replace"))
                digest.update(self.table.digests[examples.rows].tobytes())
        return digest.hexdigest()[:DIGEST_LENGTH]

    def sample(self, count: int | None, seed: int = 0) -> "Dataset":
        """Return a dataset with a seeded random sample of `count` examples from each split."""
        rows = {name: examples.sample(count, seed).rows for name, examples in self.items()}
        sampled = self.sampled
        if count is not None and any(len(examples) > count for examples in self.values()):
            sampled = Sample(int(count), int(seed))
        return Dataset(self.table, rows, self.source, self.held_out, sampled=sampled)

    def _with_train_rows(self, table: Table, train_rows: np.ndarray) -> "Dataset":
        rows = self.rows | {TRAIN: train_rows}
        original = self.original or self.fingerprint
        return Dataset(table, rows, self.source, self.held_out, original, self.sampled)

    def with_fraction(self, fraction: float, seed: int = 0) -> "Dataset":
        """Return a dataset with a seeded fraction of train. The few shots all stay."""
        rows = train_edits.fraction_of(self.nonempty(TRAIN), self.held_out, fraction, seed)
        return self._with_train_rows(self.table, rows)

    def with_train(self, examples: Sequence[Example]) -> "Dataset":
        """Return a new dataset with more examples in train.

        An example is left out if it meets a hold-out, or repeats an example of dev or of a test
        split. So is a near-copy of such an example, with the same command, actions and target
        cell, unless train has one already. A warning counts those that were left out.

        Args:
            examples: those to add. The oracle fills in missing targets and actions.

        Returns:
            A dataset with the same dev and test splits, whose scores compare with this one's.

        Example:
            >>> data = gscan_env.load()
            >>> more = data.with_train([data["train"][0].edited(agent=(0, 0, 1))])
        """
        if len(examples) == 0:
            return self
        if not isinstance(examples, Examples):
            own = Dataset.from_examples({TRAIN: examples}, self.language, self.benchmark)
            examples = own[TRAIN]

        table = self.table.joined(examples.table.take(examples.rows))
        added = Examples(table, np.arange(len(self.table), len(table)))
        train = self._split_or_empty(TRAIN)
        tests = [split for name, split in self.items() if name != TRAIN]
        allowed = train_edits.without_leaks(added, train, tests, self.held_out)
        return self._with_train_rows(table, np.concatenate([train.rows, allowed]))

    def with_shots(self, name: str, count: int, seed: int) -> "Dataset":
        """Return a dataset whose train has `count` examples that meet one split's condition."""
        held_out, rows = self.held_out, self.rows
        condition = held_out.get(name) or {"adverb": name}
        others = [each for other, each in held_out.items() if other != name]
        option = "k" if name in _FEW_SHOT_SPLITS else f"the number of shots of {name}"

        train, split = self._split_or_empty(TRAIN), self._split_or_empty(name)
        moved = train_edits.move_shots(train, split, condition, others, count, seed, option)
        changed = len(moved[0]) != len(train)
        if changed:
            rows[TRAIN], rows[name] = moved
        if changed or name in held_out:
            held_out[name] = condition | {SHOTS: count}
        return Dataset(self.table, rows, self.source, held_out, sampled=self.sampled)

    def with_k(self, k: int, seed: int) -> "Dataset":
        """Return a dataset with `k` examples of the few-shot adverb in train, if there is one."""
        whole_number("k", k, 0)
        if self.few_shot_split is None and self.k == 0:
            return self
        return self.with_shots(self.few_shot_split or _CAUTIOUSLY, k, seed)

    def __iter__(self) -> Iterator[str]:
        return iter(self._splits)

    def __len__(self) -> int:
        return len(self._splits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen is not None:
            return self.reopen, (self.fingerprint,)
        about = self.source, self._held_out, self.original, self.sampled
        return Dataset, (self.table, self.rows, *about)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Dataset":
        return self  # It never changes.

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {len(examples):,}" for name, examples in self.items())
        return f"<Dataset {self.source['dataset']}: {sizes}>"

    _repr_html_ = shown_by("dataset_html")


def as_examples(examples: Sequence[Example]) -> Examples:
    """Return `Examples` as they are, and a plain list as a split named "examples"."""
    if isinstance(examples, Examples):
        return examples
    if not isinstance(examples, Sequence) or isinstance(examples, str):
        raise GscanError(f"expected a split or a list of examples, not {brief(examples)}")
    return Dataset.from_examples({"examples": examples})["examples"]


def own_scene(example: Example | dict[str, Any], like: Examples) -> Examples:
    """Return a user's scene as a split of one example, under the rules of other examples.

    Args:
        example: an `Example`, or one record of a dataset.txt. The oracle fills in a missing target
            and missing actions.
        like: the examples whose benchmark, language and grid size the scene must have.
    """
    if isinstance(example, dict):
        example = parse_record(example, like.grid_size)
    if not isinstance(example, Example):
        raise GscanError(
            f"'example' is a gscan_env.Example or a dataset.txt record, not {brief(example)}"
        )
    if example.grid_size != like.grid_size:
        raise GscanError(
            f"the example's grid size is {example.grid_size}, and the environment's is "
            f"{like.grid_size}. Make an environment for it with dataset=[example]"
        )

    builder = TableBuilder()
    builder.add(example)
    table = builder.build(like.language, lambda row: "the example", like.benchmark)
    return Examples(table, np.arange(1))
