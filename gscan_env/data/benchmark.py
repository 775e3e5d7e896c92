"""A benchmark as one value: its world, grammar, splits, generators, files and published scores."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gscan_env.core.world import Scenes, World
from gscan_env.data.conditions import spelled_alike
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language, Words
from gscan_env.language.grammar import Grammar
from gscan_env.utils.errors import GscanError, unknown

if TYPE_CHECKING:
    from gscan_env.data.dataset import Dataset
    from gscan_env.data.selection import Examples
    from gscan_env.data.storage import Table

DEFAULT_BENCHMARK = "gscan"
TRAIN, DEV, RANDOM = ORDINARY_SPLITS = ("train", "dev", "random")
"""The splits that share the training distribution. Every benchmark has them."""
Condition = dict[str, Any]
_COMMANDS_TO_JUDGE_BY = 200
_PACKAGE = "gscan_env.datasets"


class Split(NamedTuple):
    name: str
    letter: str
    """What papers call it."""
    official_key: str
    condition: Condition | None = None
    """What it holds out of training, in the terms of `conditions.py`."""
    hashed_as: str = ""
    """Its name in fingerprints, where that is not `name`; it also works as an alias."""


class Request(NamedTuple):
    """What a generator is asked for."""

    seed: int
    grid_size: int
    resampling: int
    language: Language
    held_out: dict[str, Condition]


class GeneratedSet(NamedTuple):
    """A data set that `load` makes by name."""

    generate: Callable[[Request], "Dataset"]
    """It leaves every held-out example in its split; `load` moves the shots."""
    splits: tuple[str, ...]
    """Its test splits besides the random one."""
    grid_size: int = 6
    resampling: int = 5
    fixed: tuple[str, ...] = ()
    """The options of `load` that its recipe has no room for."""
    exam: Callable[[int, Language], dict[str, Condition]] | None = None
    """Draws new hold-outs from a seed."""


class OfficialFile(NamedTuple):
    """A published archive. Without a hash it cannot be checked, so it is not fetched."""

    folder_url: str
    name: str
    sha256: str = ""


class Dialect(ABC):
    """What a benchmark's JSON files have besides the keys that all of them share."""

    marks: frozenset[str] = frozenset()
    """Keys of the header or of an example that no other benchmark's files have."""

    @abstractmethod
    def header(self, table: "Table") -> tuple[dict[str, Any], dict[str, Any]]:
        """The entries that stand before and after `examples`."""

    @abstractmethod
    def entries(self, commands: CommandList, i: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """The entries that stand before and after the situation and actions of command `i`."""

    @abstractmethod
    def vector(self, code: int) -> str:
        """The `vector` of an object."""

    def find_members(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Those of some files that make one data set, each with the splits that its keys mean."""
        return {}

    def members(self, splits: Sequence[str]) -> dict[str, dict[str, str]]:
        """The files of a zip, each with all its keys and their splits; none for one dataset.txt."""
        return {}

    def cautions(self, names: Sequence[str]) -> list[str]:
        """What someone who loads files of these names should be warned of."""
        return []


@dataclass(frozen=True, eq=False)
class Benchmark:
    name: str
    title: str
    world: World
    grammar: Grammar
    splits: tuple[Split, ...]
    sets: Mapping[str, GeneratedSet]
    dialect: Dialect
    redraw: Callable[["Examples", np.ndarray], tuple[Scenes, np.ndarray]]
    """New scenes like the given ones, one from each random state, and which draws succeeded."""
    published: Mapping[str, Mapping[str, str]]
    """Exact match as others report it, by model and split."""
    official_files: Mapping[str, OfficialFile] = field(default_factory=dict)
    splits_overlap: bool = False
    """Whether an example that meets several conditions is in each split, or else in none."""

    def __reduce__(self) -> tuple[Any, ...]:
        return benchmark_named, (self.name,)

    @cached_property
    def _by_name(self) -> dict[str, Split]:
        return {split.name: split for split in self.splits}

    @cached_property
    def _names(self) -> dict[str, str]:
        return {
            alias.lower(): split.name
            for split in self.splits
            for alias in (split.name, split.letter, split.official_key, split.hashed_as)
            if alias
        }

    def split(self, name: str) -> Split:
        """The facts of a split; one that the benchmark does not know has only its name."""
        return self._by_name.get(name) or Split(name, "", name)

    def split_name(self, alias: str) -> str:
        """Our name for a split given by name, letter or official key. Other names stay."""
        return self._names.get(str(alias).lower(), alias)

    def owns(self, name: str, held_out: Mapping[str, Condition]) -> bool:
        """Whether a split is its own, and no hold-out of a user's that shares the name."""
        condition = self.split(name).condition or {}
        same = spelled_alike(held_out.get(name, condition)) == spelled_alike(condition)
        return same and name in self._by_name

    def letter(self, name: str, held_out: Mapping[str, Condition]) -> str:
        """What papers call a split, if it is the benchmark's own."""
        return self.split(name).letter * self.owns(name, held_out)

    def title_of(self, name: str, held_out: Mapping[str, Condition]) -> str:
        """As in "A random", with the names of a table's rows in line."""
        letter = self.letter(name, held_out)
        return name if letter == name else f"{letter or ' '} {name}"

    def split_order(self, name: str) -> tuple[int, str]:
        known = list(self._by_name)
        return known.index(name) if name in known else len(known), name

    def conditions(self, names: Collection[str]) -> dict[str, Condition]:
        """The conditions of those of `names` that have one."""
        return {s.name: dict(s.condition) for s in self.splits if s.name in names and s.condition}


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
    """Return the names of the data sets that `load` can generate, each with its benchmark."""
    return _GeneratedSets()


def recognize(
    commands: Sequence[Words], language: Language, keys: Collection[str], answered: bool
) -> Benchmark:
    """Tell a file's benchmark by its `keys`, or else by the grammar that fits most commands.

    A gSCAN file may reword its commands if they come `answered`, so an article alone is no proof.
    """
    for benchmark in benchmarks().values():
        if benchmark.dialect.marks.intersection(keys):
            return benchmark
    sample = commands[:: len(commands) // _COMMANDS_TO_JUDGE_BY + 1]

    def fitting(benchmark: Benchmark) -> int:
        grammar = benchmark.grammar
        parsed = CommandList(grammar, language, [grammar.tokenize(words) for words in sample])
        telling = any(command.clauses for command in parsed.outlines) or not answered
        return int(parsed.understood.sum()) * (telling or benchmark.name == DEFAULT_BENCHMARK)

    return max(benchmarks().values(), key=fitting)
