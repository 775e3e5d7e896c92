"""Reads a sweep file and checks all of it, so that a mistake costs no training time."""

import inspect
import itertools
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from gscan_agents.kinds import KINDS, make_config
from gscan_agents.sweeps.job import UNTRAINED, Job
from gscan_env.data.examples import FILTER_KEYS
from gscan_env.data.generator import GRID_SIZES
from gscan_env.data.loading import load
from gscan_env.data.sources import find_dataset, open_text
from gscan_env.data.splits import OFFICIAL_KEYS, split_name
from gscan_env.errors import GscanError, brief, unknown, whole_number

MAX_RUNS = 10_000
_TOP = {"out": str, "results": str, "defaults": dict, "runs": list, "slurm": dict}
_RUN: dict[str, Any] = {
    "name": str,
    "kind": str | list,
    "recipe": str,
    "seeds": list,
    "data": dict,
    "settings": dict,
    "splits": list,
    "limit": int,
    "test_data": dict,
    "filter": dict,
    "device": str,
    "threads": int,
    "stage": int,
}
_SLURM = {
    "partition": str,
    "account": str,
    "qos": str,
    "constraint": str,
    "minutes": int,
    "memory_gb": int,
    "gpus": int,
}
_DATA = dict.fromkeys(inspect.signature(load).parameters, object)


@dataclass(frozen=True)
class Sweep:
    out: Path
    results: Path
    slurm: dict[str, Any]
    jobs: list[Job]

    def only(self, patterns: list[str]) -> "Sweep":
        jobs = [job for job in self.jobs if any(fnmatch(job.name, p) for p in patterns or ["*"])]
        if not jobs:
            raise GscanError(unknown("run", patterns[0], [job.name for job in self.jobs]))
        return replace(self, jobs=jobs)


def _check(table: Any, types: Mapping[str, Any], where: str) -> None:
    if not isinstance(table, dict):
        raise GscanError(f"{where} must be a table, not {brief(table)}")
    for key, value in table.items():
        if key not in types:
            raise GscanError(f"in {where}: {unknown('key', key, types)}")
        if not isinstance(value, types[key]):
            wanted = getattr(types[key], "__name__", types[key])
            raise GscanError(f"in {where}: {key} must be of type {wanted}, not {brief(value)}")


def _check_job(job: Job) -> None:
    if job.kind not in (*KINDS, *UNTRAINED):
        raise GscanError(unknown("kind of agent", job.kind, [*KINDS, *UNTRAINED]))
    if job.kind in KINDS:
        make_config(job.kind, job.recipe, job.settings)
    for name in ("threads", "limit"):
        if getattr(job, name) is not None:
            whole_number(name, getattr(job, name), 1)
    dataset = (job.data | job.test_data).get("dataset", "compositional")
    if dataset not in GRID_SIZES:
        find_dataset(str(dataset))
    elif not job.data.get("held_out"):
        for split in job.splits:
            if split_name(split) not in OFFICIAL_KEYS:
                raise GscanError(unknown("split", split, OFFICIAL_KEYS))


def _expand(run: dict[str, Any], out: Path, results: Path) -> Iterator[Job]:
    """A list among the kinds, the data or the settings makes one run for each of its values."""
    axes = {("", "kind"): run["kind"]}
    axes |= {(part, key): v for part in ("data", "settings") for key, v in run[part].items()}
    if "seeds" in run:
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
        stem = [run["name"]] if "name" in run else []
        stem += [kind] if ("", "kind") in varied or not stem else []
        label = " ".join(
            map(str, stem + [f"{k}={values[p, k]}" for p, k in varied if p and k != "seed"])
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
            run.get("recipe", "cpu"),
            data,
            settings,
            run.get("splits", []),
            run.get("limit"),
            run["test_data"],
            run["filter"],
            run.get("device", "cpu"),
            run.get("threads", 1),
            run.get("stage", 1),
        )


def _jobs(document: dict[str, Any], out: Path, results: Path) -> Iterator[Job]:
    defaults = document.get("defaults", {})
    _check(defaults, _RUN, "[defaults]")
    for number, given in enumerate(document.get("runs", []), start=1):
        where = f"[[runs]] number {number}"
        _check(given, _RUN, where)
        run = defaults | given
        for part in ("data", "settings", "test_data", "filter"):
            run[part] = defaults.get(part, {}) | given.get(part, {})
        _check(run["data"] | run["test_data"], _DATA, f"the data of {where}")
        _check(run["filter"], dict.fromkeys(FILTER_KEYS, object), f"the filter of {where}")
        try:
            if "kind" not in run:
                raise GscanError("it needs a kind, such as kind = 'seq2seq'")
            for job in _expand(run, out, results):
                _check_job(job)
                yield job
        except GscanError as error:
            raise GscanError(f"in {where}: {error}") from None


def read_sweep(path: Path) -> Sweep:
    """Paths in the file are relative to the current folder."""
    with open_text(path) as file:
        try:
            document = tomllib.loads(file.read())
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise GscanError(f"this is not valid TOML: {error}") from None
        _check(document, _TOP, "the file")
        _check(document.get("slurm", {}), _SLURM, "[slurm]")
        out = Path(document.get("out", Path("runs", path.stem))).expanduser()
        results = Path(document.get("results", out / "results")).expanduser()
        jobs = list(itertools.islice(_jobs(document, out, results), MAX_RUNS + 1))
        if not 0 < len(jobs) <= MAX_RUNS:
            raise GscanError(f"a sweep has 1 to {MAX_RUNS:,} runs, in tables headed [[runs]]")
        for name, count in Counter(job.name for job in jobs).items():
            if count > 1:
                raise GscanError(f"{count} runs would be called {name}; give each its own name")
    return Sweep(out, results, document.get("slurm", {}), jobs)
