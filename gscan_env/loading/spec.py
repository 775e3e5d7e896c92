"""`load`, and `DataSpec`: the one statement of its options.

The cache's keys, the commands' flags, the data in `run.json` and the keys of a sweep all follow
from the fields here.
"""

import inspect
import warnings
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import Field, dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from gscan_env.core.adverbs import ADVERB_TYPES, Program
from gscan_env.core.world import MAX_GRID_SIZE
from gscan_env.data import holdouts
from gscan_env.data.augment import (
    EXAMPLES_PER_ADVERB,
    add_adverbs,
    check_room,
    rewired_language,
    sampled_name,
)
from gscan_env.data.benchmark import (
    ORDINARY_SPLITS,
    Benchmark,
    Condition,
    GeneratedSet,
    Request,
    benchmark_named,
    generated_sets,
)
from gscan_env.data.conditions import SHOTS, values_of
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.reader import cautions_about, members_of, read_dataset
from gscan_env.data.storage import Table
from gscan_env.language.adverbs.sampler import MAX_ADVERBS, SAMPLERS, sample_adverbs
from gscan_env.language.commands import Language
from gscan_env.loading.arguments import find_dataset, hold_outs, listed, program_texts
from gscan_env.loading.cache import cached, file_stamp
from gscan_env.utils.errors import GscanError, brief, unknown, warn_of_idle
from gscan_env.utils.files import PathLike
from gscan_env.utils.validation import build

DEFAULT_DATASET = "compositional"
_WORLD, _ADVERBS, _SPLITS, _TRAIN = "world", "adverbs", "splits", "train"
"""The stages of loading. A `_WORLD` option is for generated data alone."""


def _option(
    text: str, stage: str, bounds: Any = (None, None), default: Any = None, **more: str
) -> Any:
    about = {"help": text, "stage": stage, "ge": bounds[0], "le": bounds[1], **more}
    return field(default=default, metadata=about)


class _OwnHoldOuts(NamedTuple):
    early: dict[str, Condition]
    late: dict[str, Condition]
    """Those that name an added adverb, and so must wait for it."""
    adverbs: list[str]


@dataclass(frozen=True)
class DataSpec:
    """Which data to load. Make one with `DataSpec.of`, which checks and tidies the values."""

    dataset: str = _option(
        "compositional, length, spatial, reascan, or a dataset.txt, its .gz, .zip or folder.",
        "",
        default=DEFAULT_DATASET,
    )
    k: int | None = _option(
        "Examples with 'cautiously' in train: by default 1, or what the file has.", "", (0, None)
    )
    seed: int = _option(
        "Fixes generated examples, the shots and sampled adverbs; by default 0.",
        "",
        (0, None),
        default=0,
        flag="data_seed",
    )
    grid_size: int | None = _option(
        "For generated data: by default 6, or 12 for the length set.", _WORLD, (3, MAX_GRID_SIZE)
    )
    resampling: int | None = _option(
        "For generated data: layouts for each direction and distance (5); for spatial, for each "
        "command and target (2); for reascan, scenes for each command (180).",
        _WORLD,
        (1, 200),
    )
    rewired: int | None = _option(
        "For generated data: the seed of a world with other words and rules.", _WORLD, (0, None)
    )
    extra_adverbs: int | None = _option(
        "Add this many sampled adverbs, named manner1 and so on.", _ADVERBS, (0, MAX_ADVERBS)
    )
    per_adverb: int | None = _option("Examples for each added adverb (2000).", _ADVERBS, (1, None))
    adverbs: dict[str, str] | None = _option(
        "Own adverbs to add to train; on the command line, WORD=PROGRAM.", _ADVERBS
    )
    adverb_types: list[str] | None = _option(
        "Sample only these: spinning, cautious, zigzag, detour.", _ADVERBS
    )
    adverb_sampler: str | None = _option(
        "uniform (the default) treats all moves alike; original is Ruis and Lake's.", _ADVERBS
    )
    held_out: list[str] | dict[str, Any] | None = _option(
        "Own hold-outs: conditions by name, or a TOML file of them. Or an added adverb, which "
        "gets k examples in train and a split of its name.",
        _SPLITS,
    )
    benchmark_splits: bool = _option(
        "Keep the benchmark's own hold-outs, as by default.", _SPLITS, default=True
    )
    exam: int | None = _option(
        "A seed for new hold-outs of the kinds B to H, in place of those.", _SPLITS, (0, None)
    )
    train_fraction: float = _option(
        "Keep this seeded share of train, and its few shots.", _TRAIN, (1e-9, 1), default=1.0
    )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        if not isinstance(options, Mapping):
            raise GscanError(f"the data's options are a table, not {brief(options)}")
        given = dict(options)
        given["adverbs"] = program_texts(given.get("adverbs")) or None
        given["adverb_types"] = list(dict.fromkeys(listed(given.get("adverb_types")))) or None
        given["held_out"] = hold_outs(given.get("held_out")) or None
        spec = build(cls, given, "data option")
        if spec.adverb_sampler not in (None, *SAMPLERS):
            raise GscanError(unknown("adverb_sampler", spec.adverb_sampler, SAMPLERS))
        spec = replace(spec, extra_adverbs=spec.extra_adverbs or None)
        if not isinstance(given.get("dataset", ""), str) or spec.dataset not in generated_sets():
            spec = replace(spec, dataset=str(find_dataset(spec.dataset)))
        elif spec.k is None:
            spec = replace(spec, k=1)
        spec._check_fit()
        return spec

    def _check_fit(self) -> None:
        generated = self._generated
        if generated is None and (world := self._given(_WORLD)):
            raise GscanError(
                f"{' and '.join(world)} can be set for generated data only, not for a file"
            )
        for name in generated.fixed if generated else ():
            if getattr(self, name) not in (None, getattr(generated, name, None)):
                raise GscanError(f"the recipe of {self.dataset} has no room for another {name}")
        if generated and self.exam is not None and generated.exam is None:
            raise GscanError(f"exams are drawn for {DEFAULT_DATASET}, not for {self.dataset}")

    def _given(self, *stages: str) -> dict[str, Any]:
        """The options of some stages that differ from their defaults."""
        chosen = (item for item in fields(self) if item.metadata["stage"] in stages)
        values = {item: getattr(self, item.name) for item in chosen}
        return {item.name: deepcopy(v) for item, v in values.items() if v != item.default}

    @property
    def source(self) -> dict[str, Any]:
        """The arguments of `load` that give this data, as results and run folders store them."""
        always = {"dataset": self.dataset, "k": self.k, "seed": self.seed}
        return always | self._given(_WORLD, _ADVERBS, _SPLITS, _TRAIN)

    @property
    def _generated(self) -> GeneratedSet | None:
        benchmark = generated_sets().get(self.dataset)
        return benchmark.sets[self.dataset] if benchmark else None

    @property
    def files(self) -> list[Path]:
        """The files that it reads."""
        path = Path(self.dataset)
        if self._generated:
            return []
        return [path / member for member in members_of(path)] if path.is_dir() else [path]

    @property
    def _added_names(self) -> list[str]:
        return [*(self.adverbs or {}), *map(sampled_name, range(self.extra_adverbs or 0))]

    def _own(self, benchmark: Benchmark | None = None) -> _OwnHoldOuts:
        given = (
            self.held_out if isinstance(self.held_out, dict) else dict.fromkeys(self.held_out or ())
        )
        own, added = _OwnHoldOuts({}, {}, []), self._added_names
        for name, condition in given.items():
            if condition is None:
                own.adverbs.append(name)
                continue
            alias = benchmark.split_name(name) if benchmark else name
            if alias in ORDINARY_SPLITS or alias != name:
                raise GscanError(f"{name!r} stands for the split {alias}; rename the hold-out")
            late = any(key == "adverb" and value in added for key, value in values_of(condition))
            (own.late if late else own.early)[name] = condition
        return own

    @property
    def _replaces_splits(self) -> bool:
        return self.exam is not None or not self.benchmark_splits

    def _first_hold_outs(self, benchmark: Benchmark, language: Language) -> dict[str, Condition]:
        """The conditions by which the examples are first dealt."""
        generated = self._generated or next(iter(benchmark.sets.values()))
        if self.exam is not None:
            if generated.exam is None:
                raise GscanError(f"exams are drawn for gSCAN, and this is {benchmark.title}")
            return generated.exam(self.exam, language)
        if not self.benchmark_splits:
            return self._own(benchmark).early
        return benchmark.conditions(generated.splits)

    def _generate(self, generated: GeneratedSet) -> Dataset:
        language = Language() if self.rewired is None else rewired_language(self.rewired)
        held_out = self._first_hold_outs(generated_sets()[self.dataset], language)
        size = self.grid_size or generated.grid_size
        resampling = self.resampling or generated.resampling
        return generated.generate(Request(self.seed, size, resampling, language, held_out))

    def _cached(self, key: dict[str, Any], make: Any, stage: Callable[[], Dataset]) -> Dataset:
        stamps = [file_stamp(file) for file in self.files]
        dataset, mapped = cached({"dataset": self.dataset, **key}, make, stamps)
        if mapped:
            dataset.table.reopen = partial(_reopen_table, stage, dataset.fingerprint)
        return dataset

    def _read_or_generated(self) -> Dataset:
        if (generated := self._generated) is None:
            return self._cached(
                {}, partial(read_dataset, Path(self.dataset)), self._read_or_generated
            )
        key = {"seed": self.seed} | self._given(_WORLD)
        key |= self._given(_SPLITS) if self._replaces_splits else {}
        return self._cached(key, partial(self._generate, generated), self._read_or_generated)

    def _augmented(self) -> Dataset:
        key = replace(self, train_fraction=1.0).source | (
            {} if self._own().adverbs else {"k": None}
        )
        return self._cached(key, self._augment, self._augmented)

    def _dealt(self) -> Dataset:
        """The data with all hold-outs that need no added adverb."""
        dataset = self._read_or_generated()
        if self._replaces_splits and not self._generated:
            first = self._first_hold_outs(dataset.benchmark, dataset.language)
            dataset = holdouts.dealt_anew(dataset, first, self.seed)
        dataset = Dataset(dataset.table, dataset.rows, self.source, dataset.held_out)
        early = self._own(dataset.benchmark).early
        if early and (self.benchmark_splits or self.exam is not None):
            return holdouts.hold_out(dataset, early)
        return dataset

    def _augment(self) -> Dataset:
        dataset, per_adverb = self._dealt(), self.per_adverb or EXAMPLES_PER_ADVERB
        check_room(dataset, len(self._added_names), per_adverb)
        programs = {name: Program.parse(text) for name, text in (self.adverbs or {}).items()}
        drawn = sample_adverbs(
            self.extra_adverbs or 0,
            self.seed,
            self.adverb_types or ADVERB_TYPES,
            unlike=[*programs.values(), *filter(None, dataset.language.adverbs.values())],
            vertical_first=dataset.language.vertical_first,
            sampler=self.adverb_sampler or SAMPLERS[0],
        )
        for name, program in zip(map(sampled_name, range(len(drawn))), drawn, strict=True):
            if programs.setdefault(name, program) is not program:
                raise GscanError(f"{name} is the name of a sampled adverb; rename yours")
        shots = 1 if self.k is None else self.k
        return add_adverbs(dataset, programs, self.seed, per_adverb, self._own().adverbs, shots)

    def _with_k(self, dataset: Dataset, own: Collection[str]) -> Dataset:
        few_shot = dataset.few_shot_split
        if few_shot in own or (few_shot is None and self._replaces_splits):
            return dataset
        if self.k is not None:
            return dataset.with_k(self.k, self.seed)
        if few_shot and self._given(_SPLITS):  # the dealing may have moved a file's shots
            return dataset.with_k(dataset.held_out[few_shot].get(SHOTS, 0), self.seed)
        return dataset

    def load(self, quiet: bool = False) -> Dataset:
        """`quiet` is for data whose options have had their warnings."""
        own = self._own()
        dataset = self._augmented() if self._added_names or own.adverbs else self._dealt()
        dataset = Dataset(dataset.table, dataset.rows, self.source, dataset.held_out)
        if own.late:
            dataset = holdouts.hold_out(dataset, own.late)
        conditions = own.early | own.late
        dataset = self._with_k(holdouts.finish_own(dataset, conditions, self.seed), conditions)
        if not quiet:
            holdouts.warn_of_lost_words(dataset, conditions)
            self._warn_of_idle_options(dataset)
            for caution in (
                cautions_about(Path(self.dataset), dataset.benchmark) if self.files else ()
            ):
                warnings.warn(caution, stacklevel=3)
        if self.train_fraction < 1:
            dataset = dataset.with_fraction(self.train_fraction, self.seed)
        if dataset.table.reopen is not None:
            dataset.reopen = partial(_reopen, self)
        return dataset

    def _warn_of_idle_options(self, dataset: Dataset) -> None:
        def idle(reason: str, *names: str) -> None:
            warn_of_idle(reason, {f"the data option {n}": self.source.get(n) for n in names})

        own = self._own()
        sets_shots = dataset.few_shot_split not in (None, *own.early) or own.adverbs
        if self.k not in (None, 1, dataset.k) and not sets_shots:
            idle("this data has no few-shot adverb whose shots it could set", "k")
        if not self.extra_adverbs:
            idle("no extra_adverbs are drawn", "adverb_types", "adverb_sampler")
        if not self._added_names:
            idle("no adverbs are added", "per_adverb")
        if not (self._generated or self.k is not None or self._given(_ADVERBS, _SPLITS, _TRAIN)):
            idle("a file is read as it is", "seed")


def _reopen(spec: DataSpec, fingerprint: str) -> Dataset:
    return _unchanged(spec.load(quiet=True), fingerprint)


def _reopen_table(stage: Callable[[], Dataset], fingerprint: str) -> Table:
    return _unchanged(stage(), fingerprint).table


def _unchanged(dataset: Dataset, fingerprint: str) -> Dataset:
    if dataset.fingerprint != fingerprint:
        raise GscanError("the data's file has changed since this object was pickled")
    return dataset


def flag_name(option: Field[Any]) -> str:
    """What an option is called on the command line and in `gym.make`."""
    return str(option.metadata.get("flag", option.name))


def default_dataset(*splits: str) -> str:
    """The generated gSCAN set that has these splits."""
    benchmark = benchmark_named()
    names = set(map(benchmark.split_name, splits))
    having = [name for name, each in benchmark.sets.items() if names & set(each.splits)]
    return having[-1] if having else DEFAULT_DATASET


def load(
    dataset: PathLike = DEFAULT_DATASET, k: int | None = None, seed: int = 0, **options: Any
) -> Dataset:
    """Generate or read a data set. After the first call it opens from the cache.

    Args:
    """
    return DataSpec.of({"dataset": dataset, "k": k, "seed": seed, **options}).load()


def _describe_load() -> None:
    """Give `load` the parameters and the help of `DataSpec`, for `help` and for completion."""
    parameters = list(inspect.signature(load).parameters.values())[:-1]
    for item in fields(DataSpec)[len(parameters) :]:
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(item.name, kind, default=item.default))
    vars(load)["__signature__"] = inspect.Signature(parameters, return_annotation=Dataset)
    lines = (f"    {item.name}: {item.metadata['help']}" for item in fields(DataSpec))
    load.__doc__ = "\n".join([inspect.cleandoc(load.__doc__ or ""), *lines])


_describe_load()
