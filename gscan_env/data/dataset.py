"""A data set: its splits by name."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gscan_env.data.example import Example, scene_of
from gscan_env.data.examples import Examples
from gscan_env.data.splits import LETTERS, split_name, split_order
from gscan_env.data.table import Table, TableBuilder
from gscan_env.errors import GscanError, brief, unknown, whole_number
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.rng import Stream


class UnknownSplitError(GscanError, KeyError):
    __str__ = GscanError.__str__  # a KeyError would print its message in quotes


class Dataset(Mapping[str, Examples]):
    """Maps split names to `Examples`. Letters and official keys work too, in any letter case."""

    def __init__(
        self, table: Table, rows: Mapping[str, np.ndarray], source: Mapping[str, Any] | None = None
    ) -> None:
        self.table = table
        self.source = dict(source or {"dataset": "own examples"})
        """The arguments with which `load` gives this data set."""
        names = sorted(rows, key=split_order)
        self._splits = {name: Examples(table, rows[name], name) for name in names}

    @classmethod
    def from_examples(
        cls, splits: Mapping[str, Sequence[Example]], language: Language | None = None
    ) -> "Dataset":
        """A data set of own scenes. The oracle fills in missing targets and actions."""
        builder, places = TableBuilder(), []
        rows = {}
        for name, examples in splits.items():
            rows[split_name(name)] = len(builder) + np.arange(len(examples))
            for index, example in enumerate(examples):
                places.append(f"example {index} of {name}")
                if not isinstance(example, Example):
                    raise GscanError(f"{places[-1]} is not an Example but {brief(example)}")
                builder.add(scene_of(example))
        return cls(builder.finish(language or Language(), places.__getitem__), rows)

    def __getitem__(self, alias: str) -> Examples:
        name = split_name(alias)
        for match in (name, *(n for n in self._splits if n.lower() == str(name).lower())):
            if match in self._splits:
                return self._splits[match]
        hint = ". Split I is in the data set 'length'" if name == "length" else ""
        letters = "".join(LETTERS.get(name, "") for name in self)
        also = f", or the letters {', '.join(letters)}" if letters else ""
        raise UnknownSplitError(unknown("split", alias, self) + also + hint)

    def __iter__(self) -> Iterator[str]:
        return iter(self._splits)

    def __len__(self) -> int:
        return len(self._splits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Dataset) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {len(examples):,}" for name, examples in self.items())
        return f"<Dataset {self.source['dataset']}: {sizes}>"

    @property
    def grid_size(self) -> int:
        return self.table.grid_size

    @property
    def vocabulary(self) -> Vocabulary:
        return self.table.vocabulary

    @property
    def language(self) -> Language:
        return self.table.language

    @property
    def rows(self) -> dict[str, np.ndarray]:
        return {name: examples.rows for name, examples in self.items()}

    @property
    def test_splits(self) -> list[str]:
        """The names of the splits that have examples, other than train and dev."""
        return [name for name in self if len(self[name]) and name not in ("train", "dev")]

    @property
    def k(self) -> int:
        """The number of `cautiously` examples in train."""
        return int(self["train"].conditions()["cautiously"].sum()) if "train" in self else 0

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every split's examples, in order. It does not depend on the file format."""
        digest = hashlib.sha256()
        for name, examples in self.items():
            if len(examples):
                digest.update(f"{name}:{len(examples)}:".encode(errors="replace"))
                digest.update(self.table.facts["digest"][examples.rows].tobytes())
        return digest.hexdigest()[:16]

    def nonempty(self, alias: str) -> Examples:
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
        return Dataset(self.table, rows, self.source)

    def with_k(self, k: int, seed: int) -> "Dataset":
        """Move examples between split G and train until train has `k` with `cautiously`.

        The examples for a smaller k are among those for a larger one. A data set without the
        adverb has nothing to move, and stays as it is.
        """
        whole_number("k", k, 0)
        rows = self.rows
        train, held = (rows.get(name, np.zeros(0, np.int64)) for name in ("train", "cautiously"))
        shown = np.flatnonzero(Examples(self.table, train).conditions()["cautiously"])
        if k == len(shown) or len(shown) + len(held) == 0:
            return self
        if k > len(shown) + len(held):
            raise GscanError(
                f"k is {k:,}, but {self.source['dataset']} has only {len(shown) + len(held):,} "
                "examples with 'cautiously'"
            )
        drawn = Stream(seed, "k-shot").permutation(len(held))[: max(k - len(shown), 0)]
        rows["train"] = np.concatenate([np.delete(train, shown[k:]), held[drawn]])
        rows["cautiously"] = np.concatenate([np.delete(held, drawn), train[shown[k:]]])
        return Dataset(self.table, rows, self.source)
