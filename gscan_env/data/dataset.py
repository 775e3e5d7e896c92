"""A data set: its splits by name, and what each holds out."""

import copy
import hashlib
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gscan_env.data.benchmark import DEV, TRAIN, Benchmark, Condition, benchmark_named
from gscan_env.data.builder import SceneBuilder
from gscan_env.data.conditions import SHOTS
from gscan_env.data.example import Example, scene_of
from gscan_env.data.formats.records import parse_record
from gscan_env.data.selection import Choice, Examples
from gscan_env.data.storage import Table
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number
from gscan_env.utils.notebook import shown_by
from gscan_env.utils.rng import Stream

EXAM_PREFIX = "exam_"
"""An exam names each split by this and the letter of the authors' split of the same kind."""
OWN_EXAMPLES = "own examples"
_FEW_SHOT_SPLITS = ("cautiously", f"{EXAM_PREFIX}G")
_NO_ROWS = np.zeros(0, np.int64)


class UnknownSplitError(GscanError, KeyError):
    __str__ = GscanError.__str__  # a KeyError would print its message in quotes


class Sample(NamedTuple):
    """The arguments of the call to `Dataset.sample` that made a dataset."""

    limit: int
    seed: int


class Dataset(Mapping[str, Examples]):
    """What `load` returns: a mapping from split names to `Examples`.

    Letters and official keys work as names too, in any letter case.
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
        self.sampled = sampled
        self.table = table
        self.original = original
        """Where only train was changed: the fingerprint from before, which its results go by."""
        self.source = dict(source or {"dataset": OWN_EXAMPLES})
        """The arguments with which `load` gives this data set."""
        self.reopen: Callable[[str], Dataset] | None = None
        """Loads it again, given its fingerprint, so that a pickle need not carry the rows."""
        names = sorted(rows, key=self.benchmark.split_order)
        self._splits = {name: Examples(table, rows[name], name, self, Choice()) for name in names}
        self._held_out = held_out

    @classmethod
    def from_examples(
        cls,
        splits: Mapping[str, Sequence[Example]],
        language: Language | None = None,
        benchmark: Benchmark | None = None,
    ) -> "Dataset":
        """A data set of own scenes. The oracle fills in missing targets and actions."""
        builder, places = SceneBuilder(), []
        rows = {}
        for name, examples in splits.items():
            rows[name] = len(builder) + np.arange(len(examples))
            for index, example in enumerate(examples):
                places.append(f"example {index} of {name}")
                if not isinstance(example, Example):
                    raise GscanError(f"{places[-1]} is not an Example but {brief(example)}")
                builder.add(scene_of(example))
                language, benchmark = language or example._language, benchmark or example._benchmark
        table = Table.build(*builder.finish(language or Language(), places.__getitem__, benchmark))
        return cls(table, {table.benchmark.split_name(name): rows[name] for name in rows})

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen is not None:
            return self.reopen, (self.fingerprint,)
        about = self.source, self._held_out, self.original, self.sampled
        return Dataset, (self.table, self.rows, *about)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Dataset":
        return self

    def __getitem__(self, alias: str) -> Examples:
        name = self.benchmark.split_name(alias)
        if name in self._splits:
            if alias != name and self.benchmark.split(name).letter and not self.letter(name):
                raise UnknownSplitError(f"the hold-out {name!r} here is not the split {alias}")
            return self._splits[name]
        for match in self._splits:
            if match.lower() in (str(name).lower(), f"{EXAM_PREFIX}{alias}".lower()):
                return self._splits[match]
        message = unknown("split", alias, self)
        if letters := [letter for n in self if (letter := self.letter(n))]:
            message += f", or the letters {', '.join(letters)}"
        for other, generated in self.benchmark.sets.items():
            if name in generated.splits and other != self.source["dataset"]:
                message += (
                    f". Split {self.benchmark.split(name).letter} is in the data set {other!r}"
                )
        raise UnknownSplitError(message)

    def __iter__(self) -> Iterator[str]:
        return iter(self._splits)

    def __len__(self) -> int:
        return len(self._splits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    _repr_html_ = shown_by("dataset_html")

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {len(examples):,}" for name, examples in self.items())
        return f"<Dataset {self.source['dataset']}: {sizes}>"

    @property
    def benchmark(self) -> Benchmark:
        """Which benchmark it belongs to; `benchmark.name` is "gscan", "spatial" or "reascan"."""
        return self.table.benchmark

    @property
    def grid_size(self) -> int:
        """The number of rows, and of columns."""
        return self.table.grid_size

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
        """Where each split's examples stand in `table`."""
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

    def letter(self, name: str) -> str:
        """What papers call one of its splits, if that is the benchmark's own."""
        return self.benchmark.letter(name, self.held_out)

    def implied_conditions(self) -> dict[str, Condition]:
        """The conditions that the names of the splits imply, for a file that states none.

        A split named after an adverb hides it, but for the examples that train has.
        """
        conditions = self.benchmark.conditions(self.test_splits)
        for name in self.test_splits:
            if name in self.language.adverbs:
                conditions[name] = {"adverb": name, SHOTS: self._in_train({"adverb": name})}
        return conditions

    def _in_train(self, condition: Condition) -> int:
        return int(self[TRAIN].matches(condition).sum()) if TRAIN in self._splits else 0

    @property
    def few_shot_split(self) -> str | None:
        """The split whose shots `k` sets: G, or an exam's like of it."""
        return next((name for name in _FEW_SHOT_SPLITS if name in self.held_out), None)

    @property
    def k(self) -> int:
        """The number of examples in train with `cautiously`, or with an exam's few-shot adverb."""
        if name := self.few_shot_split:
            return self._in_train(self.held_out[name])
        condition = self.benchmark.split(_FEW_SHOT_SPLITS[0]).condition
        return self._in_train(condition) if condition else 0

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every split's examples, in order. It does not depend on the file format."""
        digest = hashlib.sha256()
        hashed = {self.benchmark.split(name).hashed_as or name: self[name] for name in self}
        for name in sorted(hashed, key=benchmark_named().split_order):
            if len(examples := hashed[name]):
                digest.update(f"{name}:{len(examples)}:".encode(errors="replace"))
                digest.update(self.table.digests[examples.rows].tobytes())
        return digest.hexdigest()[:16]

    def nonempty(self, alias: str) -> Examples:
        """A split, or an error that lists those with examples."""
        if not len(examples := self[alias]):
            filled = ", ".join(name for name in self if len(self[name]))
            raise GscanError(
                f"split {examples.name} of {self.source['dataset']} has no examples. "
                f"Choose from: {filled}"
            )
        return examples

    def sample(self, count: int | None, seed: int = 0) -> "Dataset":
        """A seeded random sample of each split."""
        rows = {name: examples.sample(count, seed).rows for name, examples in self.items()}
        sampled = self.sampled
        if count is not None and any(len(examples) > count for examples in self.values()):
            sampled = Sample(int(count), int(seed))
        return Dataset(self.table, rows, self.source, self.held_out, sampled=sampled)

    def _with_train(self, table: Table, rows: np.ndarray) -> "Dataset":
        original = self.original or self.fingerprint
        splits = self.rows | {TRAIN: rows}
        return Dataset(table, splits, self.source, self.held_out, original, self.sampled)

    def with_fraction(self, fraction: float, seed: int = 0) -> "Dataset":
        """With a seeded part of train, which lies inside every larger part. The few shots stay."""
        train = self.nonempty(TRAIN)
        kept = Stream(seed, "fraction").permutation(len(train)) < max(fraction * len(train), 1)
        for condition in self.held_out.values():
            kept |= train.matches(condition) if condition.get(SHOTS) else False
        return self._with_train(self.table, train.rows[kept])

    def with_train(self, examples: Sequence[Example]) -> "Dataset":
        """A new data set with these added to train.

        Any that meet a hold-out, or repeat a question of dev or of a test split, are left out, and
        a warning counts them.
        """
        if not len(examples):
            return self
        if not isinstance(examples, Examples):
            examples = Dataset.from_examples({TRAIN: examples}, self.language, self.benchmark)[
                TRAIN
            ]
        table = self.table.joined(examples.table.take(examples.rows))
        added = Examples(table, np.arange(len(self.table), len(table)))
        hidden = np.any([added.matches(c) for c in self.held_out.values()], 0)
        asked = [each.question_keys() for name, each in self.items() if name != TRAIN]
        repeated = among(added.question_keys(), np.concatenate([np.zeros(0, np.uint64), *asked]))
        if (out := hidden | repeated).any():
            warnings.warn(
                f"with_train left out {out.sum():,} of the {len(added):,} examples: "
                f"{hidden.sum():,} meet a hold-out, and {out.sum() - hidden.sum():,} more repeat "
                "a question of dev or of a test split",
                stacklevel=2,
            )
        return self._with_train(table, np.r_[self.rows.get(TRAIN, _NO_ROWS), added.rows[~out]])

    def with_shots(self, name: str, count: int, seed: int) -> "Dataset":
        """Move examples between a split and train until train has `count` that meet its condition.

        The examples for a smaller count are among those for a larger one.
        """
        conditions, rows = self.held_out, self.rows
        condition = conditions.pop(name, None) or {"adverb": name}
        train, held = (Examples(self.table, rows.get(each, _NO_ROWS)) for each in (TRAIN, name))
        shown = np.flatnonzero(train.matches(condition))
        if count != len(shown):
            order = Stream(seed, "k-shot").permutation(len(held))
            for other in conditions.values():  # a shot must not leak another split
                order = order[~held.matches(other)[order]]
            if count > len(shown) + len(order):
                what = "k is" if name in _FEW_SHOT_SPLITS else f"the shots of {name} are"
                raise GscanError(
                    f"{what} {count:,}, but {self.source['dataset']} has only "
                    f"{len(shown) + len(order):,} examples of {name!r}"
                )
            drawn, surplus = order[: max(count - len(shown), 0)], shown[count:]
            rows[TRAIN] = np.concatenate([np.delete(train.rows, surplus), held.rows[drawn]])
            rows[name] = np.concatenate([np.delete(held.rows, drawn), train.rows[surplus]])
        held_out = self.held_out
        if count != len(shown) or name in held_out:
            held_out[name] = condition | {SHOTS: count}
        return Dataset(self.table, rows, self.source, held_out)

    def with_k(self, k: int, seed: int) -> "Dataset":
        """The same data with `k` examples of the few-shot adverb in train, if it has one."""
        whole_number("k", k, 0)
        if self.few_shot_split is None and not self.k:
            return self
        return self.with_shots(self.few_shot_split or _FEW_SHOT_SPLITS[0], k, seed)


def as_examples(examples: Sequence[Example]) -> Examples:
    """A plain list becomes a split of its own."""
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
    if not isinstance(example, Example | dict):
        raise GscanError(
            f"'example' is a gscan_env.Example or a dataset.txt record, not {brief(example)}"
        )
    known = like.table
    size = known.grid_size
    scene = parse_record(example, size) if isinstance(example, dict) else scene_of(example)
    if scene.grid_size != size:
        raise GscanError(
            f"the example's grid size is {scene.grid_size}, and the environment's is {size}. "
            "Make an environment for it with dataset=[example]"
        )

    builder = SceneBuilder()
    builder.add(scene)
    table = Table.build(*builder.finish(known.language, lambda _: "the example", known.benchmark))
    return Examples(table, np.arange(1))
