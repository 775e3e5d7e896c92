"""Reads result files, and groups those that may be averaged."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gscan_agents.training.policies import UNTRAINED
from gscan_agents.training.registry import built_in_sections
from gscan_env import GscanError, NoteSection, Result, Section
from gscan_env.evaluation.results import METRICS, RESULT_FORMAT, RESULT_VERSION
from gscan_env.evaluation.sections import read_section
from gscan_env.support.files import check_format, parse_json

_OWN_TO_A_SEED = ("seed", "reuse", "start_from")


@contextmanager
def reading(what: object) -> Iterator[None]:
    """For code that takes a stored document apart, whose entries may be anything."""
    try:
        yield
    except GscanError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise GscanError(f"{what} is damaged ({error!r}); make it again, or move it away") from None


def sections_of(result: Result) -> list[Section]:
    if result.get("sections"):
        return [read_section(stored) for stored in result["sections"]]
    return built_in_sections(result)


def notes_of(results: Iterable[Result]) -> list[str]:
    """The sentences that stand beside an agent's scores."""
    found = (s for result in results for s in sections_of(result) if isinstance(s, NoteSection))
    return list(dict.fromkeys(f"{section.title}: {section.text}" for section in found))


def caveats_of(results: Iterable[Result], split: str) -> list[str]:
    found = (result["splits"].get(split, {}).get("caveats", ()) for result in results)
    return list(dict.fromkeys(str(caveat) for each in found for caveat in each))


def _filter_of(result: Result) -> list[str]:
    """In one spelling, whatever the order of its keys and values, their case, or None's form."""
    parts = []
    for key, wanted in sorted(result.get("filter", {}).items()):
        values = wanted if isinstance(wanted, list) else [wanted]
        parts.append(f"{key}={' or '.join(sorted(str(value).lower() for value in values))}")
    return parts


def describe_data(result: Result) -> str:
    source, limit = result["data"], result.get("limit")
    about = [str(source["dataset"])]
    for key, value in source.items():
        if key == "held_out" and isinstance(value, dict):
            about.append(f"held out {' and '.join(value)}")
        elif key != "dataset" and value is not None:
            about.append(f"{key} {value}")
    about += [f"samples of {limit:,}"] if limit else []
    about += [f"only {part}" for part in _filter_of(result)]
    return f"{', '.join(about)} ({result['fingerprint']})"


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The mean, and with several values their sample standard deviation."""
    numbers = list(values)
    if not numbers:
        return ""
    deviation = f" ± {statistics.stdev(numbers):.{digits}f}" if numbers[1:] else ""
    return f"{statistics.mean(numbers):.{digits}f}{deviation}"


def budget(results: Sequence[Result]) -> str:
    done = [result.training["progress"] for result in results if result.training]
    if not done:
        unknown = "untrained" if results[0].get("agent") in UNTRAINED else "not recorded"
        return str(results[0].get("budget", unknown))
    steps, seconds = (
        statistics.mean(each[key] for each in done) for key in ("step", "cpu_seconds")
    )
    time = f"{seconds:.0f} s" if seconds < 60 else f"{seconds / 60:.1f} min"
    return f"{steps:,.0f} steps, " * (steps > 1) + time


@dataclass(frozen=True)
class Group:
    """Runs with one label, one recipe and budget, and the same training and test data."""

    label: str
    results: list[Result]

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def splits(self) -> list[str]:
        names = {name for result in self.results for name in result["splits"]}
        return sorted(names, key=self.first.benchmark.split_order)

    @property
    def data(self) -> str:
        return describe_data(self.first)

    def scores(self, split: str, metric: str = "exact_match") -> list[float]:
        return [
            result["splits"][split][metric] for result in self.results if split in result["splits"]
        ]


def settings_of(result: Result) -> dict[str, Any]:
    given = result.training.get("settings", {}) | result.get("settings", {})
    return {name: value for name, value in given.items() if name not in _OWN_TO_A_SEED}


def sample_of(result: Result) -> list[Any]:
    """What decides, within one data set, which examples were scored."""
    return [result.get("limit") and [result["limit"], result.get("seed")], _filter_of(result)]


def _method(result: Result, shared: set[str]) -> str:
    """A setting that came with a later release parts no runs, as long as it is at its default."""
    usual = set(result.training.get("at_default", ())) - shared
    settings = {name: value for name, value in settings_of(result).items() if name not in usual}
    data = result["fingerprint"], str(result["data"]["dataset"]), result.training.get("fingerprint")
    return json.dumps(
        [data, sample_of(result), settings, result.get("observation")], sort_keys=True
    )


def grouped(results: Iterable[Result]) -> list[Group]:
    by_kind, found = defaultdict(list), defaultdict(list)
    for result in results:
        by_kind[result.label, result.training.get("kind")].append(result)
    for (label, kind), members in by_kind.items():
        shared = set.intersection(*(set(settings_of(result)) for result in members))
        for result in members:
            found[label, kind, _method(result, shared)].append(result)
    groups = [
        Group(label, sorted(members, key=lambda result: result.training_seed))
        for (label, *_), members in found.items()
    ]
    uses = Counter((group.label, group.data) for group in groups)
    return [
        Group(f"{group.label} ({group.first.get('agent')})", group.results)
        if uses[group.label, group.data] > 1
        else group
        for group in groups
    ]


def read_documents(place: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Every JSON object in a file, or in and below a folder."""
    if not place.exists():
        raise GscanError(f"{place} does not exist; give a result, or a folder of results")
    for path in sorted(place.rglob("[!.]*.json")) if place.is_dir() else [place]:
        with path.open("rb") as file:
            start = file.read(64).lstrip()
        # Predictions can be huge, and as JSON Lines they are no one document.
        if not start.startswith((b"[", b'{"split"', b'{"index"', b'{"prediction"')):
            document = parse_json(path)
            if isinstance(document, dict):
                yield path, document


def checked_result(document: dict[str, Any], path: Path) -> Result:
    """A result that has what every table needs."""
    check_format(document, RESULT_FORMAT, RESULT_VERSION, path)
    result = Result(document)
    with reading(path):
        for split, scores in result["splits"].items():
            for metric in ("examples", *METRICS):
                float(scores[metric] + 0)
            caveats_of([result], split)
        _ = result.training_seed, result.benchmark, budget([result]), describe_data(result)
        _ = _method(result, set()), hash(result.training.get("kind"))
        try:
            sections_of(result)
        except GscanError as error:
            raise ValueError(str(error)) from None
        return result if result.label else Result(result, agent=path.stem)


def read_results(place: Path) -> dict[Path, Result]:
    """Every result in a file, or in and below a folder; other JSON files are passed over."""
    found = {
        path: checked_result(document, path)
        for path, document in read_documents(place)
        if document.get("format") == RESULT_FORMAT
    }
    if not found:
        raise GscanError(
            f"{place} holds no results. gscan sweep and gscan evaluate --json write them"
        )
    return found
