"""`load`, and the steps from its options to a dataset.

1. Read or generate the examples, with their splits. This is cached.
2. Apply the user's hold-outs.
3. Add adverbs, if any are asked for. This is cached too.
4. Apply the hold-outs that mention an added adverb.
5. Move the few-shot examples into train, and cut train to `train_fraction`.
"""

import inspect
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gscan_env.core.adverb_rules import ADVERB_TYPES
from gscan_env.core.adverbs import Program
from gscan_env.core.world import OFFICIAL
from gscan_env.data import augment, holdouts, worlds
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
from gscan_env.data.formats.reader import cautions_about, read_dataset
from gscan_env.data.storage import Table
from gscan_env.language.adverbs.sampler import DEFAULT_SAMPLER, sample_adverbs
from gscan_env.language.commands import Language
from gscan_env.loading.cache import cached, file_stamp
from gscan_env.loading.options import DEFAULT_DATASET, DEFAULT_K, DataOptions, Stage
from gscan_env.utils.errors import GscanError, warn_if_ignored
from gscan_env.utils.files import PathLike


class _UserHoldOuts(NamedTuple):
    """The option `held_out`, sorted by when each part of it can be applied."""

    before_adverbs: dict[str, Condition]
    after_adverbs: dict[str, Condition]
    """These conditions mention an added adverb, so they must wait for its examples."""
    adverbs: list[str]
    """These added adverbs get `k` examples in train, and a test split each."""


@dataclass(frozen=True)
class DataSpec(DataOptions):
    """Checked options that can load their data, as in `DataSpec.of({"k": 5}).load()`."""

    def load(self, quiet: bool = False) -> Dataset:
        """Return the dataset. `quiet` leaves out the warnings, for options that have had them."""
        user = self._user_hold_outs()
        if self._added_adverbs or user.adverbs:
            dataset = self._with_source(self._cached_with_adverbs())
        else:
            dataset = self._before_adverbs()
        if user.after_adverbs:
            dataset = holdouts.hold_out(dataset, user.after_adverbs)

        conditions = user.before_adverbs | user.after_adverbs
        dataset = holdouts.finish_own(dataset, conditions, self.seed)
        dataset = self._with_k(dataset, conditions)

        if not quiet:
            holdouts.warn_of_lost_words(dataset, conditions)
            self._warn_of_ignored_options(dataset)
            if self.generated_set is None:
                for caution in cautions_about(Path(self.dataset), dataset.benchmark):
                    warnings.warn(caution, stacklevel=3)

        if self.train_fraction < 1:
            dataset = dataset.with_fraction(self.train_fraction, self.seed)
        if dataset.table.reopen is not None:
            dataset.reopen = partial(_reopen_dataset, self)
        return dataset

    # Step 1: reading or generating.

    def _cached_examples(self) -> Dataset:
        generated = self.generated_set
        if generated is None:
            read = partial(read_dataset, Path(self.dataset))
            return self._from_cache({}, read, self._cached_examples)

        # The key has the world in full, since options such as colors=5 do not spell it out.
        key = {"seed": self.seed, "world": worlds.text_of(self.world)} | self.changed(Stage.WORLD)
        if self._replaces_splits:  # A generator leaves out what meets several hold-outs.
            key |= self.changed(Stage.SPLITS)
        return self._from_cache(key, partial(self._generate, generated), self._cached_examples)

    def _generate(self, generated: GeneratedSet) -> Dataset:
        benchmark = generated_sets()[self.dataset]
        if self.world != OFFICIAL:
            benchmark = benchmark.in_world(self.world)
        language = Language()
        if self.rewired is not None:
            language = augment.rewired_language(self.rewired, benchmark.grammar.extra_words)

        request = Request(
            seed=self.seed,
            grid_size=self.grid_size or generated.grid_size,
            resampling=self.resampling or generated.resampling,
            language=language,
            held_out=self._main_hold_outs(benchmark, language),
            world=benchmark.world,
            walls=self.walls or 0,
        )
        return generated.generate(request)

    def _from_cache(
        self, key: dict[str, Any], build: Callable[[], Dataset], again: Callable[[], Dataset]
    ) -> Dataset:
        """Open or build a cache entry. A pickle of its table holds `again` in place of the data."""
        stamps = [file_stamp(file) for file in self.files]
        dataset, is_mapped = cached({"dataset": self.dataset, **key}, build, stamps)
        if is_mapped:
            dataset.table.reopen = partial(_reopen_table, again, dataset.fingerprint)
        return dataset

    def _with_source(self, dataset: Dataset) -> Dataset:
        """Return a copy that knows these options. The cache's own object is shared."""
        return Dataset(dataset.table, dataset.rows, self.source, dataset.held_out)

    # Step 2: hold-outs.

    @property
    def _replaces_splits(self) -> bool:
        """Whether other hold-outs take the place of the benchmark's."""
        return self.exam is not None or not self.benchmark_splits

    def _main_hold_outs(self, benchmark: Benchmark, language: Language) -> dict[str, Condition]:
        """Return the conditions by which examples are first assigned to splits."""
        # A file goes by the first generated set of its benchmark.
        generated = self.generated_set or next(iter(benchmark.sets.values()))
        if self.exam is not None:
            if generated.exam is None:
                raise GscanError(f"exams are drawn for gSCAN, and this is {benchmark.title}")
            return generated.exam(self.exam, language, benchmark.world)
        if not self.benchmark_splits:
            return self._user_hold_outs(benchmark).before_adverbs
        return benchmark.conditions(generated.splits)

    def _user_hold_outs(self, benchmark: Benchmark | None = None) -> _UserHoldOuts:
        """Sort the option `held_out`. Given a benchmark, refuse the aliases of its splits too."""
        given = self.held_out
        if not isinstance(given, dict):
            given = dict.fromkeys(given or ())

        user = _UserHoldOuts({}, {}, [])
        added = self._added_adverbs
        for name, condition in given.items():
            if condition is None:
                user.adverbs.append(name)
                continue

            split = benchmark.split_name(name) if benchmark else name
            if split in ORDINARY_SPLITS or split != name:
                raise GscanError(f"{name!r} stands for the split {split}; rename the hold-out")
            if any(key == "adverb" and value in added for key, value in values_of(condition)):
                user.after_adverbs[name] = condition
            else:
                user.before_adverbs[name] = condition
        return user

    def _before_adverbs(self) -> Dataset:
        """Return the data with every hold-out that needs no added adverb."""
        dataset = self._cached_examples()
        if self._replaces_splits and self.generated_set is None:
            conditions = self._main_hold_outs(dataset.benchmark, dataset.language)
            dataset = holdouts.remake_splits(dataset, conditions, self.seed)
        dataset = self._with_source(dataset)

        conditions = self._user_hold_outs(dataset.benchmark).before_adverbs
        were_the_main_hold_outs = self.exam is None and not self.benchmark_splits
        if conditions and not were_the_main_hold_outs:
            return holdouts.hold_out(dataset, conditions)
        return dataset

    # Step 3: added adverbs.

    @property
    def _added_adverbs(self) -> list[str]:
        """The names of the user's adverbs, and then of the sampled ones."""
        sampled = [augment.sampled_name(number) for number in range(self.extra_adverbs or 0)]
        return [*(self.adverbs or {}), *sampled]

    def _cached_with_adverbs(self) -> Dataset:
        # Options that take effect later are kept out of the key, so that they share one entry.
        key = replace(self, train_fraction=1.0).source | {"world": worlds.text_of(self.world)}
        if not self._user_hold_outs().adverbs:
            key["k"] = None
        return self._from_cache(key, self._add_adverbs, self._cached_with_adverbs)

    def _add_adverbs(self) -> Dataset:
        dataset = self._before_adverbs()
        per_adverb = self.per_adverb or augment.EXAMPLES_PER_ADVERB
        augment.check_room(dataset, len(self._added_adverbs), per_adverb)

        programs = {name: Program.parse(text) for name, text in (self.adverbs or {}).items()}
        existing = [each for each in dataset.language.adverbs.values() if each is not None]
        sampled = sample_adverbs(
            self.extra_adverbs or 0,
            self.seed,
            self.adverb_types or ADVERB_TYPES,
            unlike=[*programs.values(), *existing],
            vertical_first=dataset.language.vertical_first,
            sampler=self.adverb_sampler or DEFAULT_SAMPLER,
        )
        for number, program in enumerate(sampled):
            name = augment.sampled_name(number)
            if name in programs:
                raise GscanError(f"{name} is the name of a sampled adverb; rename yours")
            programs[name] = program

        few_shot = self._user_hold_outs().adverbs
        shots = DEFAULT_K if self.k is None else self.k
        return augment.add_adverbs(dataset, programs, self.seed, per_adverb, few_shot, shots)

    # Step 5: few-shot examples, and warnings.

    def _with_k(self, dataset: Dataset, user_splits: Collection[str]) -> Dataset:
        """Give train `k` examples of the few-shot adverb, if the data has such an adverb."""
        few_shot = dataset.few_shot_split
        if few_shot in user_splits:  # A user's own condition states its number of shots.
            return dataset
        if few_shot is None and self._replaces_splits:
            return dataset

        if self.k is not None:
            return dataset.with_k(self.k, self.seed)
        if few_shot and self.changed(Stage.SPLITS):
            # The new hold-outs may have taken a file's few-shot examples out of train.
            return dataset.with_k(dataset.held_out[few_shot].get(SHOTS, 0), self.seed)
        return dataset

    def _warn_of_ignored_options(self, dataset: Dataset) -> None:
        def warn(reason: str, *names: str) -> None:
            options = {f"the data option {name}": self.source.get(name) for name in names}
            warn_if_ignored(reason, options)

        user = self._user_hold_outs()
        k_applies = dataset.few_shot_split not in (None, *user.before_adverbs) or user.adverbs
        if not k_applies and self.k not in (None, DEFAULT_K, dataset.k):
            warn("this data has no adverb that is limited to k examples", "k")
        if not self.extra_adverbs:
            warn("no extra_adverbs are drawn", "adverb_types", "adverb_sampler")
        if not self._added_adverbs:
            warn("no adverbs are added", "per_adverb")

        changes_data = self.k is not None or self.changed(Stage.ADVERBS, Stage.SPLITS, Stage.TRAIN)
        if self.generated_set is None and not changes_data:
            warn("a file is read as it is", "seed")


# A pickle of cached data, as a worker process receives it, holds a call of one of these functions.


def _reopen_dataset(spec: DataSpec, fingerprint: str) -> Dataset:
    dataset = spec.load(quiet=True)
    _check_unchanged(dataset, fingerprint)
    return dataset


def _reopen_table(open_dataset: Callable[[], Dataset], fingerprint: str) -> Table:
    dataset = open_dataset()
    _check_unchanged(dataset, fingerprint)
    return dataset.table


def _check_unchanged(dataset: Dataset, fingerprint: str) -> None:
    if dataset.fingerprint != fingerprint:
        raise GscanError("the data's file has changed since this object was pickled")


def default_dataset(*splits: str) -> str:
    """Return the generated gSCAN set that has these splits, such as "length" for split I."""
    benchmark = benchmark_named()
    names = {benchmark.split_name(split) for split in splits}
    for dataset, generated in reversed(list(benchmark.sets.items())):
        if names.intersection(generated.splits):
            return dataset
    return DEFAULT_DATASET


def load(
    dataset: PathLike = DEFAULT_DATASET, k: int | None = None, seed: int = 0, **options: Any
) -> Dataset:
    """Generate or read a dataset. After the first call, it opens from the cache.

    Args:

    Returns:
        A mapping from the names of splits to their examples.

    Example:
        >>> data = gscan_env.load("compositional", k=5)
        >>> len(data["train"])
        367937
    """
    return DataSpec.of({"dataset": dataset, "k": k, "seed": seed, **options}).load()


def _describe_load() -> None:
    """Put every option into the signature and the docstring of `load`, for `help` and editors."""
    options = fields(DataOptions)

    *parameters, _other_options = inspect.signature(load).parameters.values()
    for option in options[len(parameters) :]:
        keyword_only = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(option.name, keyword_only, default=option.default))
    vars(load)["__signature__"] = inspect.Signature(parameters, return_annotation=Dataset)

    lines = "".join(f"    {option.name}: {option.metadata['help']}\n" for option in options)
    load.__doc__ = inspect.cleandoc(load.__doc__ or "").replace("Args:\n", f"Args:\n{lines}")


_describe_load()
