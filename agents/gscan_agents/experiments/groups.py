"""Finds results, and groups those that may be averaged."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gscan_agents.experiments.named import UNTRAINED
from gscan_env import GscanError, Result
from gscan_env.data.benchmark import benchmark_named
from gscan_env.evaluation.results import RESULT_FORMAT
from gscan_env.records import differences as facts
from gscan_env.records.differences import OF_A_SEED, OF_THE_EXAMPLES, differences, file_name
from gscan_env.utils.files import parse_json

_LARGEST = 2**26
"""In bytes. No result is larger, and a file of predictions may be too large to read whole."""


def describe_data(result: Result) -> str:
    about, found = [file_name(result.data["dataset"])], result.facts()
    for key, value in result.data.items():
        if key == "held_out" and isinstance(value, dict):
            about.append(f"held out {' and '.join(value)}")
        elif key != "dataset" and value is not None:
            about.append(f"{key} {value}")
    about += [f"samples {found[facts.SAMPLE].value}"] if result.limit else []
    about += [f"only {found[facts.PART].value}"] if result.filter or result.subset else []
    return f"{', '.join(about)} ({result.fingerprint})"


def examples_of(result: Result) -> tuple[str | None, ...]:
    """Equal for results that may stand in one table."""
    return tuple(fact.value for what, fact in result.facts().items() if what in OF_THE_EXAMPLES)


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The mean, and with several values their sample standard deviation."""
    numbers = list(values)
    if not numbers:
        return ""
    deviation = f" ± {statistics.stdev(numbers):.{digits}f}" if numbers[1:] else ""
    return f"{statistics.mean(numbers):.{digits}f}{deviation}"


@dataclass(frozen=True)
class Group:
    """Results that differ in their seeds alone."""

    label: str
    results: list[Result]

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def splits(self) -> list[str]:
        names = {name for result in self.results for name in result.splits}
        return sorted(names, key=benchmark_named(self.first.benchmark).split_order)

    @property
    def data(self) -> str:
        return describe_data(self.first)

    @property
    def seeds(self) -> list[str]:
        return ["?" if r.training_seed is None else str(r.training_seed) for r in self.results]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for result in self.results for note in result.notes))

    @property
    def budget(self) -> str:
        done = [result.training.progress for result in self.results if result.training]
        if not done:
            unknown = "untrained" if self.first.agent in UNTRAINED else "not recorded"
            return str(self.first.get("budget", unknown))
        steps, seconds = (statistics.mean(d[key] for d in done) for key in ("step", "cpu_seconds"))
        time = f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:.1f} min"
        return f"{steps:,.0f} steps, " * (steps > 1) + time

    def having(self, split: str) -> list[Result]:
        return [result for result in self.results if split in result.splits]

    def scores(self, split: str, metric: str = "exact_match") -> list[float]:
        return [result["splits"][split][metric] for result in self.having(split)]

    def remarks(self, split: str) -> list[str]:
        return list(dict.fromkeys(text for r in self.having(split) for text in r.remarks(split)))


def _is_same_model(one: Result, other: Result) -> bool:
    if one.weights and other.weights:
        return one.weights == other.weights
    return all(one.splits[s] == other.splits[s] for s in one.splits.keys() & other.splits)


def _join(members: list[Result], result: Result) -> bool:
    """Add a result to a row if it belongs there. Two scorings of one model count once."""
    if result in members:
        return True
    if result.label != members[0].label or differences(members[0], result, OF_A_SEED):
        return False
    if result.answers_id and any(each.answers_id == result.answers_id for each in members):
        return True
    twins = [i for i, each in enumerate(members) if each.training_seed == result.training_seed]
    for i in twins:
        if _is_same_model(members[i], result):
            members[i] = members[i].changed(splits=result.splits | members[i].splits)
            return True
    if twins and result.training_seed is not None:
        return False
    members.append(result)
    return True


def told_apart(groups: Sequence[Group]) -> list[Group]:
    """Groups that share a label and a table are named by how they differ."""
    named, uses = [], Counter[Any]()
    places = [(group.label, examples_of(group.first)) for group in groups]
    for group, place in zip(groups, places, strict=True):
        names = {group.label: None}
        for other in (
            g for g, p in zip(groups, places, strict=True) if p == place and g is not group
        ):
            found = differences(group.first, other.first, OF_A_SEED)
            for each in (found or differences(group.first, other.first))[:1]:
                names[f"{each.what.removeprefix('setting ')} {each.ours}"] = None
        uses[key := (", ".join(names), place)] += 1
        named.append(Group(key[0] + f" #{uses[key]}" * (uses[key] > 1), group.results))
    return named


def grouped(results: Iterable[Result]) -> list[Group]:
    rows: list[list[Result]] = []
    for result in results:
        if not any(_join(members, result) for members in rows):
            rows.append([result])
    ordered = (sorted(members, key=lambda result: result.training_seed or 0) for members in rows)
    return told_apart([Group(members[0].label, members) for members in ordered])


def find_documents(place: Path, format: str) -> Iterator[Path]:
    """The files of one format in and below a folder. Any others there are passed over."""
    if not place.exists():
        raise GscanError(f"{place} does not exist; give a result, or a folder of results")
    for path in sorted(place.rglob("[!.]*.json")) if place.is_dir() else [place]:
        if path.is_file() and path.stat().st_size <= _LARGEST:
            try:
                document = parse_json(path)
            except GscanError:
                if f'"{format}"'.encode() in path.read_bytes():  # a seed must not drop out unseen
                    raise
            else:
                if isinstance(document, dict) and document.get("format") == format:
                    yield path


def read_results(*places: Path) -> dict[Path, Result]:
    paths = (path for place in places for path in find_documents(place, RESULT_FORMAT))
    found = {path: Result.read(path) for path in paths}
    if not found:
        raise GscanError(
            f"{', '.join(map(str, places))} holds no results. gscan sweep and gscan evaluate "
            "--json write them"
        )
    return {path: r.changed(label=r.label or path.stem) for path, r in found.items()}
