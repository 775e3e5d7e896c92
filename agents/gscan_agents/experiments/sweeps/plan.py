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
from typing import Any

from gscan_agents.experiments.named import needs_training
from gscan_agents.experiments.sweeps.job import Entry, Job
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.own_code import import_named, names_code
from gscan_env.data.benchmark import Benchmark, generated_sets
from gscan_env.data.conditions import check_keys
from gscan_env.loading.arguments import read_toml
from gscan_env.loading.spec import DataSpec
from gscan_env.observations.forms import OBSERVATIONS
from gscan_env.utils.errors import GscanError, unknown, warn_of_idle, within
from gscan_env.utils.validation import bounded, build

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
class _Table(Entry):
    """One table headed [[runs]], or [defaults]."""

    name: str | None = None
    kind: str | list[str] | None = None
    seeds: list[int] | None = None
    held_out: str | list[str] | dict[str, Any] | None = None
    """Short for the same key in `data`."""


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
        unmatched = {f"--only {p}": not any(fnmatch(job.name, p) for job in jobs) for p in patterns}
        warn_of_idle("it matches no run", unmatched)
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
        kind.config(job.recipe, job.settings).warn_of_idle(job.settings)
        if job.derive and not (names_code(job.derive) and callable(import_named(job.derive).thing)):
            raise GscanError(
                f"derive names a function, as in 'mine.py:augment', not {job.derive!r}"
            )
        if benchmark:
            kind.check_benchmark(benchmark.name)
        return
    taken = {"seed", *job.agent().arguments}
    idle = {
        "recipe": job.recipe != DEFAULT_RECIPE,
        "device": job.device != "cpu",
        "derive": job.derive,
    }
    idle |= {f"the setting {name}": name not in taken for name in job.settings}
    warn_of_idle(f"{job.kind} is not trained here", idle)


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
        shared = {item.name: run[item.name] for item in fields(Entry)}
        places = {"folder": str(out / name), "result": str(results / f"{name}.json")}
        own: Any = {"name": name, "label": label, "kind": kind, "data": data, "settings": settings}
        yield Job(**shared | own | places)


def _jobs(document: _File, out: Path, results: Path) -> Iterator[Job]:
    with within("in [defaults]"):
        defaults = build(_Table, document.defaults)
    for number, given in enumerate(document.runs, start=1):
        with within(f"in [[runs]] number {number}"):
            run = asdict(build(_Table, document.defaults | given))
            for part in _TABLES:
                run[part] = getattr(defaults, part) | run[part]
            if run["held_out"] is not None:
                if "held_out" in run["data"]:
                    raise GscanError("held_out is given twice, in data and beside it")
                run["data"]["held_out"] = run["held_out"]
            if run["kind"] is None:
                raise GscanError("it needs a kind, such as kind = 'seq2seq'")
            both = run["seeds"] is not None and "seed" in run["settings"]
            warn_of_idle("seeds is given", {"the setting seed": both})
            for job in _expand(run, out, results):
                _check_job(job)
                yield job


def read_sweep(path: Path) -> Sweep:
    """Paths in the file are relative to the current folder."""
    table = read_toml(path)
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
