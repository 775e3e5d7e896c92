"""Reads a sweep file and checks all of it, so that a mistake costs no training time."""

import itertools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from gscan_agents.experiments.named import needs_training
from gscan_agents.experiments.sweeps.job import Entry, Job
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.own_code import forget_imports, import_named, names_code
from gscan_env.core.observation import VIEWS
from gscan_env.core.world import OFFICIAL
from gscan_env.data import worlds
from gscan_env.data.benchmark import Benchmark, generated_sets
from gscan_env.data.conditions import check_keys
from gscan_env.loading.arguments import read_toml, short_verb_definitions
from gscan_env.loading.spec import DataSpec
from gscan_env.observations.forms import OBSERVATIONS
from gscan_env.utils.errors import GscanError, unknown, warn_if_ignored, within
from gscan_env.utils.validation import bounded, build

MAX_RUNS = 10_000
_TABLES = ("data", "settings", "test_data", "filter")
"""The keys whose tables are merged with those in [defaults], and do not replace them."""


@dataclass(frozen=True)
class SlurmOptions:
    """The table [slurm]. Its limits are those of each job."""

    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    minutes: int = bounded(240, 1)
    memory_gb: int = bounded(4, 0)
    gpus: int = bounded(0, 0)


@dataclass(frozen=True)
class _File:
    """The top level of a sweep file."""

    out: str | None = None
    results: str | None = None
    defaults: dict[str, Any] = field(default_factory=dict)
    runs: list[dict[str, Any]] = field(default_factory=list)
    slurm: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Table(Entry):
    """One table headed [[runs]], or [defaults]."""

    name: str | None = None
    kind: str | list[str] | None = None
    seeds: list[int] | None = None
    held_out: str | list[str] | dict[str, Any] | None = None
    """Short for the same key in `data`."""


@dataclass(frozen=True)
class Sweep:
    """A sweep file that has been read and checked."""

    out: Path
    results: Path
    slurm: SlurmOptions
    jobs: list[Job]

    def only(self, patterns: list[str]) -> "Sweep":
        """Keep the jobs whose names match any pattern. Without patterns, keep all."""
        if not patterns:
            return self
        jobs = [job for job in self.jobs if any(fnmatch(job.name, p) for p in patterns)]
        if not jobs:
            raise GscanError(unknown("run", patterns[0], [job.name for job in self.jobs]))
        for pattern in patterns:
            matches = any(fnmatch(job.name, pattern) for job in jobs)
            warn_if_ignored("it matches no run", {f"--only {pattern}": not matches})
        return replace(self, jobs=jobs)


@cache
def _splits_of(options: str) -> tuple[Benchmark | None, list[str]]:
    """Return the benchmark and the splits of some data options, which come as JSON.

    The benchmark of a file is None, since the file is not read before it is needed.
    """
    spec = DataSpec.of(json.loads(options))
    # Only generating the data shows whether a user's own hold-outs work.
    if spec.held_out or spec.exam is not None or not spec.benchmark_splits:
        dataset = spec.load()
        return dataset.benchmark, list(dataset)
    benchmark = generated_sets().get(spec.dataset)
    if benchmark and spec.world != OFFICIAL:
        benchmark = benchmark.in_world(spec.world)
    return benchmark, [split.name for split in benchmark.splits] if benchmark else []


def _check_agent(job: Job, benchmark: Benchmark | None) -> None:
    if needs_training(job.kind):
        kind = find_kind(job.kind)
        kind.config(job.recipe, job.settings).warn_about_ignored(job.settings)
        if job.derive and not (names_code(job.derive) and callable(import_named(job.derive).thing)):
            raise GscanError(
                f"derive names a function, as in 'mine.py:augment', not {job.derive!r}"
            )
        if benchmark:
            kind.check_benchmark(benchmark.name, benchmark.own_world)
        return
    factory = job.agent().factory
    accepted = {"seed", *(factory.arguments if factory else ())}
    ignored = {
        "recipe": job.recipe != DEFAULT_RECIPE,
        "device": job.device != "cpu",
        "derive": job.derive,
    }
    ignored |= {f"the setting {name}": name not in accepted for name in job.settings}
    warn_if_ignored(f"{job.kind} is not trained here", ignored)


def _check_worlds(trained_on: DataSpec, tested_on: DataSpec) -> None:
    """Refuse test data that the trained model could not read. A file's world is not known yet."""
    if trained_on.generated_set is None or tested_on.generated_set is None:
        return
    if trained_on.world.channels != tested_on.world.channels:
        raise GscanError(
            f"it trains in a world with {worlds.in_words(trained_on.world)}, and its test_data has "
            f"{worlds.in_words(tested_on.world)}. Give both the same colors, shapes and walls"
        )


def _check_job(job: Job) -> None:
    check_keys(job.filter)
    if job.observation not in (None, *OBSERVATIONS):
        raise GscanError(unknown("observation", job.observation, OBSERVATIONS))
    if job.view not in (None, *VIEWS):
        raise GscanError(unknown("view", job.view, VIEWS))
    if job.view_size is not None and (job.view_size < 1 or job.view_size % 2 == 0):
        raise GscanError(f"view_size must be an odd number above 0, not {job.view_size}")
    benchmark, _ = _splits_of(json.dumps(job.data, default=str))
    _check_agent(job, benchmark)

    # A run that is scored on another dataset does not take its own data's options along.
    trained_on = job.data.get("dataset")
    is_other_dataset = job.test_data.get("dataset", trained_on) != trained_on
    if is_other_dataset and needs_training(job.kind):
        tested = job.test_data
    else:
        tested = job.data | job.test_data
    benchmark, names = _splits_of(json.dumps(tested, default=str))
    if job.test_data and needs_training(job.kind):
        _check_worlds(DataSpec.of(job.data), DataSpec.of(tested))
    for split in job.splits:
        if benchmark and benchmark.split_name(split) not in names:
            raise GscanError(unknown("split", split, names))


class _Key(NamedTuple):
    """Where a value that may be a list stands in a table headed [[runs]]."""

    table: str
    """"data", "settings", or "" for the kind."""
    name: str


_KIND = _Key("", "kind")
_SEED = _Key("settings", "seed")


def _in_a_label(key: _Key, value: Any) -> str:
    """Return a short text for one of a list's values."""
    if key == _Key("data", "verbs"):
        # A sweep may give one word several meanings, so its name alone is not enough.
        verbs = short_verb_definitions(DataSpec.of({"verbs": value}).verbs or {})
        return "+".join(f"{name}:{meaning}" for name, meaning in verbs.items()) or "none"
    # A table, as of hold-outs, goes by its names.
    if isinstance(value, dict) or (key == _Key("data", "colors") and isinstance(value, list)):
        return "+".join(map(str, value))
    return str(value)


def _names_of(given: str | None, kind: str, varied: dict[_Key, Any]) -> tuple[str, str]:
    """Return a job's label and its name, given the value that it takes from each list."""
    words = [] if given is None else [given]
    if _KIND in varied or given is None:
        words.append(kind)
    seeds = []
    for key, value in varied.items():
        if key.name == "seed":
            seeds.append(f"data-seed{value}" if key.table == "data" else f"seed{value}")
        elif key != _KIND:
            words.append(f"{key.name}={_in_a_label(key, value)}")
    label = unicodedata.normalize("NFC", " ".join(words))
    if not re.search(r"\w", label):
        raise GscanError(f"the name {label!r} needs a letter or a digit")
    file_name = re.sub(r"[^\w.=]+", "-", " ".join([label, *seeds])).strip("-.")
    return label, file_name


def _table_of(table: str, values: dict[_Key, Any], out: Path) -> dict[str, Any]:
    """Return a job's data or settings, with {out} and {seed} filled in."""
    found = {}
    for key, value in values.items():
        if key.table == table:
            if isinstance(value, str):
                value = value.replace("{out}", str(out))
                value = value.replace("{seed}", str(values.get(_SEED, 0)))
            found[key.name] = value
    return found


def _expand(run: dict[str, Any], out: Path, results: Path) -> Iterator[Job]:
    """Yield a job for each combination of the lists among the kinds, the data and the settings."""
    given = {_KIND: run["kind"]}
    for table in ("data", "settings"):
        given |= {_Key(table, name): value for name, value in run[table].items()}
    if run["seeds"] is not None:
        given[_SEED] = run["seeds"]
    lists = {key: value for key, value in given.items() if isinstance(value, list)}
    for key, choices in lists.items():
        if not choices:
            raise GscanError(f"the list for {key.name} is empty")

    shared = {item.name: run[item.name] for item in fields(Entry)}
    for combination in itertools.product(*lists.values()):
        varied = dict(zip(lists, combination, strict=True))
        values = given | varied
        label, name = _names_of(run["name"], values[_KIND], varied)
        tables: Any = {table: _table_of(table, values, out) for table in ("data", "settings")}
        yield Job(
            name=name,
            label=label,
            kind=values[_KIND],
            folder=str(out / name),
            result=str(results / f"{name}.json"),
            **shared | tables,
        )


def _with_defaults(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Return a table headed [[runs]], checked, and with every key filled in."""
    run = asdict(build(_Table, defaults | given))
    for table in _TABLES:
        run[table] = defaults.get(table, {}) | run[table]
    if run["held_out"] is not None:
        if "held_out" in run["data"]:
            raise GscanError("held_out is given twice, in data and beside it")
        run["data"]["held_out"] = run["held_out"]
    if run["kind"] is None:
        raise GscanError("it needs a kind, such as kind = 'seq2seq'")
    if run["seeds"] is not None:
        warn_if_ignored("seeds is given", {"the setting seed": "seed" in run["settings"]})
    return run


def _jobs(document: _File, out: Path, results: Path) -> Iterator[Job]:
    with within("in [defaults]"):
        build(_Table, document.defaults)
    for number, given in enumerate(document.runs, start=1):
        with within(f"in [[runs]] number {number}"):
            for job in _expand(_with_defaults(given, document.defaults), out, results):
                _check_job(job)
                yield job


def read_sweep(path: Path) -> Sweep:
    """Read and check a sweep file. Paths in it are relative to the current folder."""
    table = read_toml(path)
    # A file of data or of code may have changed since this process last read a sweep.
    forget_imports()
    _splits_of.cache_clear()
    with within(f"in {path}"):
        document = build(_File, table)
        with within("in [slurm]"):
            slurm = build(SlurmOptions, document.slurm)
        out = Path(document.out or Path("runs", path.stem)).expanduser()
        results = Path(document.results or out / "results").expanduser()
        jobs = list(itertools.islice(_jobs(document, out, results), MAX_RUNS + 1))
        if not 0 < len(jobs) <= MAX_RUNS:
            raise GscanError(f"a sweep has 1 to {MAX_RUNS:,} runs, in tables headed [[runs]]")
        # Some file systems do not tell capitals from small letters.
        for name, count in Counter(job.name.casefold() for job in jobs).items():
            if count > 1:
                raise GscanError(f"{count} runs would be called {name}; give each its own name")
    return Sweep(out, results, slurm, jobs)
