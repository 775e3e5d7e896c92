"""What distinguishes one benchmark from another, and finding a benchmark by its name.

Each folder of `gscan_env.datasets` defines one `Benchmark`: gSCAN, ReaSCAN or the spatial-relation
set. The rest of the package asks that value, and has no special case for any of them.

Every dataset holds its `Benchmark`, so this file cannot import the classes of datasets. The three
hooks that take or return one name it in their docstrings.
"""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.core.world import OFFICIAL, World
from gscan_env.data.conditions import Condition, canonical_text
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language
from gscan_env.language.grammar import Grammar
from gscan_env.utils.errors import GscanError, unknown

DEFAULT_BENCHMARK = "gscan"
TRAIN, DEV, RANDOM = "train", "dev", "random"
ORDINARY_SPLITS = (TRAIN, DEV, RANDOM)
"""The splits that share the training distribution. Every benchmark has them."""

FIXED_RECIPE = ("grid_size", "rewired", "colors", "shapes", "verbs", "walls")
"""The options of `load` that only gSCAN's own generator follows."""

_PACKAGE = "gscan_env.datasets"


class Split(NamedTuple):
    """The names of one official split, and what it holds out."""

    name: str
    letter: str
    """What papers call it."""
    official_key: str
    """What the authors' files call it."""
    condition: Condition | None = None
    """What it holds out of training, in the terms of conditions.py."""
    hashed_as: str = ""
    """Its name in fingerprints, where that is not `name`. It also works as an alias."""


class Request(NamedTuple):
    """The arguments of a generator."""

    seed: int
    grid_size: int
    resampling: int
    language: Language
    held_out: dict[str, Condition]
    world: World = OFFICIAL
    walls: int = 0
    """The number of walls in each scene."""


class GeneratedSet(NamedTuple):
    """A dataset that `load` generates by name, such as "compositional"."""

    generate: Callable[[Request], Any]
    """Returns a `Dataset` with every held-out example in its split. `load` then moves the shots."""
    splits: tuple[str, ...]
    """Its test splits, besides the random one."""
    grid_size: int = 6
    resampling: int = 5
    fixed: tuple[str, ...] = ()
    """The options of `load` that cannot be changed for this dataset."""
    exam: Callable[[int, Language, World], dict[str, Condition]] | None = None
    """Draws new hold-outs from a seed."""


class OfficialFile(NamedTuple):
    """A published archive. One without a hash cannot be checked, so it is never downloaded."""

    folder_url: str
    name: str
    sha256: str = ""


class Dialect(ABC):
    """What a benchmark's JSON files have, besides the keys that all benchmarks share."""

    marks: frozenset[str] = frozenset()
    """The keys of the header or of an example that no other benchmark's files have."""

    @abstractmethod
    def header(self, table: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the entries that come before and after `examples`, for a dataset's `Table`."""

    @abstractmethod
    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the entries that come before and after the scene and actions, for command `i`."""

    @abstractmethod
    def vector(self, code: int, world: World) -> str:
        """Return the entry `vector` of an object."""

    def find_members(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Pick the files that make up one dataset. Each maps its keys to the splits they mean."""
        return {}

    def members(self, splits: Sequence[str]) -> dict[str, dict[str, str]]:
        """Return the files to write into a zip, in that form. None means a single dataset.txt."""
        return {}

    def cautions(self, names: Sequence[str]) -> list[str]:
        """Return the warnings for someone who loads files with these names."""
        return []


@dataclass(frozen=True, eq=False)
class Benchmark:
    """One benchmark's world, grammar, splits, generators, file format and published scores."""

    name: str
    title: str
    grammar: Grammar
    splits: tuple[Split, ...]
    sets: Mapping[str, GeneratedSet]
    dialect: Dialect
    redraw: Callable[[Any, np.ndarray], tuple[Scenes, np.ndarray]]
    """Takes `Examples` and a random state for each. Returns a new scene like each example, and
    flags for the draws that succeeded."""
    published: Mapping[str, Mapping[str, str]]
    """Exact match as others report it, by model and split."""
    official_files: Mapping[str, OfficialFile] = field(default_factory=dict)
    splits_overlap: bool = False
    """Whether the authors let splits overlap. If they do, an example that meets several hold-outs
    is in each of their splits, and the random split keeps its near-copies of train examples. If
    they do not, both kinds of example are dropped."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_world, (self.name, self.world)

    @property
    def world(self) -> World:
        """What its scenes can hold, and its verbs."""
        return self.grammar.world

    @property
    def own_world(self) -> World | None:
        """Its world, or None if that is the benchmark's official one."""
        return None if self is benchmark_named(self.name) else self.world

    def in_world(self, world: World) -> "Benchmark":
        """Return the same benchmark in another world. Equal worlds give the same object."""
        return _in_world(self.name, world)

    @cached_property
    def _splits_by_name(self) -> dict[str, Split]:
        return {split.name: split for split in self.splits}

    @cached_property
    def _names_by_alias(self) -> dict[str, str]:
        names = {}
        for split in self.splits:
            for alias in (split.name, split.letter, split.official_key, split.hashed_as):
                if alias:
                    names[alias.lower()] = split.name
        return names

    def split(self, name: str) -> Split:
        """Return an official split. Any other split has its name, and nothing else."""
        return self._splits_by_name.get(name) or Split(name, "", name)

    def split_name(self, alias: str) -> str:
        """Return our name for a split given by name, letter or official key. Other names stay."""
        return self._names_by_alias.get(str(alias).lower(), alias)

    def owns(self, name: str, held_out: Mapping[str, Condition]) -> bool:
        """Return whether a split is official, and not a user's hold-out with the same name."""
        if name not in self._splits_by_name:
            return False
        official = self.split(name).condition or {}
        return canonical_text(held_out.get(name, official)) == canonical_text(official)

    def letter(self, name: str, held_out: Mapping[str, Condition]) -> str:
        """Return the letter by which papers call a split, or "" if it is not an official one."""
        return self.split(name).letter if self.owns(name, held_out) else ""

    def title_of(self, name: str, held_out: Mapping[str, Condition]) -> str:
        """Return a row's title, such as "A random". A space stands for a missing letter."""
        letter = self.letter(name, held_out)
        if letter == name:
            return name
        return f"{letter or ' '} {name}"

    def split_order(self, name: str) -> tuple[int, str]:
        """Return a sorting key: the official splits in their order, then the others by name."""
        official = list(self._splits_by_name)
        position = official.index(name) if name in official else len(official)
        return position, name

    def conditions(self, names: Collection[str]) -> dict[str, Condition]:
        """Return the conditions of those official splits among `names` that have one."""
        return {
            split.name: dict(split.condition)
            for split in self.splits
            if split.name in names and split.condition
        }


@cache
def benchmark_names() -> tuple[str, ...]:
    """Return the folders of `gscan_env.datasets`, with gSCAN's first, without importing them."""
    package = importlib.import_module(_PACKAGE)
    folders = [module.name for module in pkgutil.iter_modules(package.__path__) if module.ispkg]
    return tuple(sorted(folders, key=lambda name: name != DEFAULT_BENCHMARK))


def benchmark_named(name: str = DEFAULT_BENCHMARK) -> Benchmark:
    """Return one benchmark. The others are not imported."""
    if name not in benchmark_names():
        raise GscanError(unknown("benchmark", name, benchmark_names()))
    return _import_benchmark(name)


@cache
def _import_benchmark(name: str) -> Benchmark:
    return importlib.import_module(f"{_PACKAGE}.{name}").BENCHMARK


@cache
def _in_world(name: str, world: World) -> Benchmark:
    official = benchmark_named(name)
    if world == official.world:
        return official
    grammar = official.grammar.in_world(world)
    if grammar is None:
        raise GscanError(
            f"{official.title} has only the official colours, shapes and verbs, and no walls. Own "
            "worlds are for gSCAN's own commands"
        )
    return replace(official, grammar=grammar)


def benchmarks() -> dict[str, Benchmark]:
    """Return every benchmark by its name, with gSCAN first. This imports all of them."""
    return {name: benchmark_named(name) for name in benchmark_names()}


class _GeneratedSets(Mapping[str, Benchmark]):
    """A look-up imports benchmarks only until it has found the name."""

    def __getitem__(self, name: str) -> Benchmark:
        # A set is usually gSCAN's, or is named after its benchmark, so that one is asked first.
        for candidate in sorted(benchmark_names(), key=lambda each: each != name):
            benchmark = benchmark_named(candidate)
            if name in benchmark.sets:
                return benchmark
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        for benchmark in benchmarks().values():
            yield from benchmark.sets

    def __len__(self) -> int:
        return sum(len(benchmark.sets) for benchmark in benchmarks().values())


def generated_sets() -> Mapping[str, Benchmark]:
    """Return the names of the datasets that `load` can generate, each with its benchmark."""
    return _GeneratedSets()
