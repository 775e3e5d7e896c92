"""Finds results, and groups those that may be averaged: the seeds of one agent on one dataset."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gscan_agents.experiments.named import UNTRAINED
from gscan_env import GscanError, Result
from gscan_env.data import worlds
from gscan_env.data.benchmark import benchmark_named
from gscan_env.evaluation.results import RESULT_FORMAT
from gscan_env.records.behaviour import behaviour_change
from gscan_env.records.differences import (
    OF_A_SEED,
    OF_THE_EXAMPLES,
    PART,
    SHOWN_DIGITS,
    differences,
    digest_of,
    file_name,
)
from gscan_env.utils.files import parse_json

_LARGEST_RESULT = 64 * 2**20
"""In bytes. A larger file, such as one of predictions, is not read to see whether it is one."""
_NAMED_FIRST = ("dataset", "colors", "shapes", "verbs")
"""The data options that the start of a description covers, with the dataset and its world."""


def describe_data(result: Result) -> str:
    """Return a phrase that says which examples a result is on."""
    parts = [file_name(result.data["dataset"])]
    if result.own_world is not None:
        parts[0] += f" with {worlds.in_words(result.world)}"
    for key, value in result.data.items():
        if key == "held_out" and isinstance(value, dict):
            parts.append(f"held out {' and '.join(value)}")
        elif key not in _NAMED_FIRST and value is not None:
            parts.append(f"{key} {value}")
    parts += result.samples
    if result.filter or result.subset:
        parts.append(f"only {result.facts()[PART].value}")
    return f"{', '.join(parts)} ({result.fingerprint})"


def examples_of(result: Result) -> tuple[str | None, ...]:
    """Return a key that is equal for results that may stand in one table."""
    return tuple(fact.value for what, fact in result.facts().items() if what in OF_THE_EXAMPLES)


def spread(values: Iterable[float], digits: int = 2) -> str:
    """Write the mean of some values, and if there are several, their sample standard deviation."""
    numbers = list(values)
    if not numbers:
        return ""
    mean = f"{statistics.mean(numbers):.{digits}f}"
    if len(numbers) == 1:
        return mean
    return f"{mean} ± {statistics.stdev(numbers):.{digits}f}"


@dataclass(frozen=True)
class Group:
    """Results that differ in their seeds alone. It is one row of a report."""

    label: str
    results: list[Result]

    @property
    def first(self) -> Result:
        """The result with the lowest seed."""
        return self.results[0]

    @property
    def splits(self) -> list[str]:
        """The splits that any of its results has, in the benchmark's order."""
        names = {name for result in self.results for name in result.splits}
        return sorted(names, key=benchmark_named(self.first.benchmark).split_order)

    @property
    def data(self) -> str:
        """A phrase that says which examples it is on."""
        return describe_data(self.first)

    @property
    def seeds(self) -> list[str]:
        """The training seed of each result, or "?" where that is unknown."""
        return ["?" if r.training_seed is None else str(r.training_seed) for r in self.results]

    @property
    def notes(self) -> list[str]:
        """The notes of its results, each once."""
        return list(dict.fromkeys(note for result in self.results for note in result.notes))

    @property
    def budget(self) -> str:
        """A phrase for the mean cost of training."""
        runs = [result.training.progress for result in self.results if result.training]
        if not runs:
            default = "untrained" if self.first.agent in UNTRAINED else "not recorded"
            return str(self.first.get("budget", default))
        steps = statistics.mean(progress.step for progress in runs)
        seconds = statistics.mean(progress.cpu_seconds for progress in runs)
        time = f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:.1f} min"
        return f"{steps:,.0f} steps, {time}" if steps > 1 else time

    def having(self, split: str) -> list[Result]:
        """Return those of its results that were scored on a split."""
        return [result for result in self.results if split in result.splits]

    def scores(self, split: str, metric: str = "exact_match") -> list[float]:
        """Return one score of each result that has the split."""
        return [result["splits"][split][metric] for result in self.having(split)]

    def remarks(self, split: str) -> list[str]:
        """Return what a reader must know of its scores on a split, each sentence once."""
        return list(dict.fromkeys(text for r in self.having(split) for text in r.remarks(split)))


def _were_trained_differently(one: Result, other: Result) -> bool:
    """Return whether the trials of two runs show that their code was not the same."""
    if one.training is None or other.training is None:
        return False
    # Runs that took over other runs' weights start their trials from different ones.
    if one.training.source_weights != other.training.source_weights:
        return False
    return behaviour_change(one.training.trial, other.training.trial) is not None


def _are_one_method(one: Result, other: Result) -> bool:
    """Return whether nothing but a seed is known to set two results apart."""
    return (
        one.label == other.label
        and (one.view, one.view_size) == (other.view, other.view_size)
        and one.identity == other.identity
        and one.behaviour_changed == other.behaviour_changed
        and not differences(one, other, ignoring=OF_A_SEED)
        and not _were_trained_differently(one, other)
    )


def _are_one_run(one: Result, other: Result) -> bool:
    """Return whether two results of one method are two scorings of the same model."""
    if one.answers_id and one.answers_id == other.answers_id:
        return True
    if one.training_seed != other.training_seed or behaviour_change(one.behaviour, other.behaviour):
        return False
    if one.weights and other.weights:
        return one.weights == other.weights
    return all(one.splits[name] == other.splits[name] for name in one.splits.keys() & other.splits)


def _are_two_seeds(one: Result, other: Result) -> bool:
    """Return whether two different models of one method may be averaged."""
    if one.behaviour_changed:
        return False  # nothing shows that both have changed in the same way
    if one.training_seed is None or other.training_seed is None:
        # Files of predictions have only their label to go by. A policy could have been given a
        # seed, and without one it may as well be another policy.
        return "from_predictions" in one
    return one.training_seed != other.training_seed


def _join(row: list[Result], result: Result) -> bool:
    """Add a result to a row if it belongs there, and return whether it did."""
    if result in row:
        return True
    if not all(_are_one_method(member, result) for member in row):
        return False
    for i, member in enumerate(row):
        if _are_one_run(member, result):
            row[i] = member.changed(splits=result.splits | member.splits)
            return True
    if all(_are_two_seeds(member, result) for member in row):
        row.append(result)
        return True
    return False


def _what_sets_apart(result: Result, other: Result) -> str | None:
    """Return a few words on the first thing in which a result differs from another."""
    found = differences(result, other, ignoring=OF_A_SEED)
    if not found and result.behaviour_changed != other.behaviour_changed:
        return "behaviour changed" if result.behaviour_changed else None
    if not found and result.training and _were_trained_differently(result, other):
        trial = result.training.to_json()["trial"]
        return f"behaviour {digest_of(trial)[:SHOWN_DIGITS]}"
    found = found or differences(result, other)
    if not found:
        return None
    return f"{found[0].what.removeprefix('setting ')} {found[0].ours}"


def told_apart(groups: Sequence[Group]) -> list[Group]:
    """Rename the groups that share a label and a table, by how they differ."""
    places = [(group.label, examples_of(group.first)) for group in groups]
    uses: Counter[Any] = Counter()
    renamed = []
    for group, place in zip(groups, places, strict=True):
        rivals = [g for g, p in zip(groups, places, strict=True) if p == place and g is not group]
        reasons = [_what_sets_apart(group.first, rival.first) for rival in rivals]
        label = ", ".join(dict.fromkeys([group.label, *filter(None, reasons)]))
        uses[label, place] += 1
        if uses[label, place] > 1:
            label += f" #{uses[label, place]}"
        renamed.append(Group(label, group.results))
    return renamed


def grouped(results: Iterable[Result]) -> list[Group]:
    """Sort results into the rows of a report. When in doubt, two results get a row each."""
    rows: list[list[Result]] = []
    for result in results:
        if not any(_join(row, result) for row in rows):
            rows.append([result])
    for row in rows:
        row.sort(key=lambda result: result.training_seed or 0)
    return told_apart([Group(row[0].label, row) for row in rows])


def _has_format(path: Path, format: str) -> bool:
    if not path.is_file() or path.stat().st_size > _LARGEST_RESULT:
        return False
    try:
        document = parse_json(path)
    except GscanError:
        if f'"{format}"'.encode() in path.read_bytes():
            raise  # a damaged result must not drop out of an average unseen
        return False
    return isinstance(document, dict) and document.get("format") == format


def find_documents(place: Path, format: str) -> Iterator[Path]:
    """Yield the files of one format in and below a folder. Any others there are passed over."""
    if not place.exists():
        raise GscanError(f"{place} does not exist; give a result, or a folder of results")
    paths = sorted(place.rglob("[!.]*.json")) if place.is_dir() else [place]
    for path in paths:
        if _has_format(path, format):
            yield path


def read_results(*places: Path) -> dict[Path, Result]:
    """Read the results in some files and folders. One without a label is named after its file."""
    results = {}
    for place in places:
        for path in find_documents(place, RESULT_FORMAT):
            result = Result.read(path)
            results[path] = result.changed(label=result.label or path.stem)
    if not results:
        raise GscanError(
            f"{', '.join(map(str, places))} holds no results. gscan sweep and gscan evaluate "
            "--json write them"
        )
    return results
