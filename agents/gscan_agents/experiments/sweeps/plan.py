"""Reads a sweep file and checks all of it, so that a mistake costs no training time."""

import itertools
import json
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from gscan_agents.experiments.sweeps.job import Job
from gscan_agents.training.kinds import DEFAULT_RECIPE, find_kind, warn_of_idle_settings
from gscan_agents.training.policies import (
    UNTRAINED,
    factory_arguments,
    find_factory,
    needs_training,
)
from gscan_env.data.benchmark import Benchmark, generated_sets
from gscan_env.data.conditions import check_keys
from gscan_env.envs.observations import OBSERVATIONS
from gscan_env.loading.arguments import read_toml
from gscan_env.loading.spec import DataSpec
from gscan_env.support.errors import GscanError, unknown
from gscan_env.support.validation import bounded, build

MAX_RUNS = 10_000
_TABLES = ("data", "settings", "test_data", "filter")


@dataclass(frozen=True)
class SlurmOptions:
    partition: str | None = None
    account: str | None = None
    qos: str | None = None
    constraint: str | None = None
    minutes: int = bounded(240, 1)
    memory_gb: int = bounded(4, 0)
    gpus: int = bounded(0, 0)


@dataclass(frozen=True)
class _File:
    out: str | None = None
    results: str | None = None
    defaults: dict[str, Any] = field(default_factory=dict)
    runs: list[dict[str, Any]] = field(default_factory=list)
    slurm: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Entry:
    """One table headed [[runs]], or [defaults]."""

    name: str | None = None
    kind: str | list[str] | None = None
    recipe: str = DEFAULT_RECIPE
    seeds: list[int] | None = None
    data: dict[str, Any] = field(default_factory=dict)
    held_out: str | list[str] | dict[str, Any] | None = None
    """Short for the same key in `data`."""
    settings: dict[str, Any] = field(default_factory=dict)
    splits: list[str] = field(default_factory=list)
    limit: int | None = bounded(None, 1)
    test_data: dict[str, Any] = field(default_factory=dict)
    filter: dict[str, Any] = field(default_factory=dict)
    observation: str | None = None
    device: str = "cpu"
    threads: int = bounded(1, 1)
    stage: int = 1


@dataclass(frozen=True)
class Sweep:
    out: Path
    results: Path
    slurm: SlurmOptions
    jobs: list[Job]

    def only(self, patterns: list[str]) -> "Sweep":
        jobs = [job for job in self.jobs if any(fnmatch(job.name, p) for p in patterns or ["*"])]
        if not jobs:
            raise GscanError(unknown("run", patterns[0], [job.name for job in self.jobs]))
        for pattern in patterns:
            if not any(fnmatch(job.name, pattern) for job in jobs):
                warnings.warn(f"--only {pattern} has no effect: it matches no run", stacklevel=2)
        return replace(self, jobs=jobs)


@cache
def _splits_of(options: str) -> tuple[Benchmark | None, list[str]]:
    """The benchmark and its splits. Own hold-outs are dealt now, which is what checks them."""
    spec = DataSpec.of(json.loads(options))
    if spec.held_out or spec.exam is not None or not spec.benchmark_splits:
        dataset = spec.load()
        return dataset.benchmark, list(dataset)
    benchmark = generated_sets().get(spec.dataset)
    return benchmark, [split.name for split in benchmark.splits] if benchmark else []


def _check_agent(job: Job, benchmark: Benchmark | None) -> None:
    if needs_training(job.kind):
        kind = find_kind(job.kind)
        warn_of_idle_settings(kind.config(job.recipe, job.settings), job.settings)
        if benchmark:
            kind.check_benchmark(benchmark.name)
        return
    idle = {"recipe": job.recipe != DEFAULT_RECIPE, "device": job.device != "cpu"}
    if job.kind in UNTRAINED:
        idle |= {f"the setting {name}": name != "seed" for name in job.settings}
    else:
        factory_arguments(job.kind, find_factory(job.kind), job.factory_settings)
    for name in filter(idle.get, idle):
        warnings.warn(
            f"{name} has no effect on {job.kind}, which is not trained here", stacklevel=2
        )


def _check_job(job: Job) -> None:
    check_keys(job.filter)
    if job.observation not in (None, *OBSERVATIONS):
        raise GscanError(unknown("observation", job.observation, OBSERVATIONS))
    _check_agent(job, _splits_of(json.dumps(job.data, default=str))[0])
    other_set = job.test_data.get("dataset", job.data.get("dataset")) != job.data.get("dataset")
    tested = job.test_data if other_set and needs_training(job.kind) else job.data | job.test_data
    benchmark, names = _splits_of(json.dumps(tested, default=str))
    for split in job.splits:
        if benchmark and benchmark.split_name(split) not in names:
            raise GscanError(unknown("split", split, names))


def _short(value: Any) -> str:
    """A table of hold-outs goes by their names."""
    return "+".join(value) if isinstance(value, dict) else str(value)


def _expand(run: dict[str, Any], out: Path, results: Path) -> Iterator[Job]:
    """A list among the kinds, the data or the settings makes one run for each of its values."""
    axes = {("", "kind"): run["kind"]}
    axes |= {(part, key): v for part in ("data", "settings") for key, v in run[part].items()}
    if run["seeds"] is not None:
        axes["settings", "seed"] = run["seeds"]
    varied = {axis: values for axis, values in axes.items() if isinstance(values, list)}
    for (_, key), choices in varied.items():
        if not choices:
            raise GscanError(f"the list for {key} is empty")
    for choice in itertools.product(*varied.values()):
        values = axes | dict(zip(varied, choice, strict=True))
        kind, seed = values["", "kind"], values.get(("settings", "seed"), 0)
        data, settings = (
            {
                key: v.replace("{out}", str(out)).replace("{seed}", str(seed))
                if isinstance(v, str)
                else v
                for (where, key), v in values.items()
                if where == part
            }
            for part in ("data", "settings")
        )
        stem = [run["name"]] if run["name"] is not None else []
        stem += [kind] if ("", "kind") in varied or not stem else []
        label = " ".join(
            map(str, stem + [f"{k}={_short(values[p, k])}" for p, k in varied if p and k != "seed"])
        )
        seeds = [f"{'data-' * (p == 'data')}seed{values[p, k]}" for p, k in varied if k == "seed"]
        label = unicodedata.normalize("NFC", label)
        if not re.search(r"\w", label):
            raise GscanError(f"the name {label!r} needs a letter or a digit")
        name = re.sub(r"[^\w.=]+", "-", " ".join([label, *seeds])).strip("-.")
        yield Job(
            name,
            label,
            str(out / name),
            str(results / f"{name}.json"),
            kind,
            run["recipe"],
            data,
            settings,
            run["splits"],
            run["limit"],
            run["test_data"],
            run["filter"],
            run["device"],
            run["threads"],
            run["stage"],
            run["observation"],
        )


@contextmanager
def _within(place: object) -> Iterator[None]:
    try:
        yield
    except GscanError as error:
        raise GscanError(f"in {place}: {error}").with_traceback(error.__traceback__) from None


def _jobs(document: _File, out: Path, results: Path) -> Iterator[Job]:
    with _within("[defaults]"):
        defaults = build(_Entry, document.defaults)
    for number, given in enumerate(document.runs, start=1):
        with _within(f"[[runs]] number {number}"):
            run = asdict(build(_Entry, document.defaults | given))
            for part in _TABLES:
                run[part] = getattr(defaults, part) | run[part]
            if run["held_out"] is not None:
                if "held_out" in run["data"]:
                    raise GscanError("held_out is given twice, in data and beside it")
                run["data"]["held_out"] = run["held_out"]
            if run["kind"] is None:
                raise GscanError("it needs a kind, such as kind = 'seq2seq'")
            if run["seeds"] is not None and "seed" in run["settings"]:
                warnings.warn("the setting seed has no effect: seeds is given", stacklevel=2)
            for job in _expand(run, out, results):
                _check_job(job)
                yield job


def read_sweep(path: Path) -> Sweep:
    """Paths in the file are relative to the current folder."""
    table = read_toml(path)
    _splits_of.cache_clear()
    with _within(path):
        document = build(_File, table)
        with _within("[slurm]"):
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
