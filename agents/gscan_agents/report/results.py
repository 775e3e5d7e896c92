"""Reads result files, and groups those that may be averaged."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gscan_env.data.splits import split_order
from gscan_env.errors import GscanError
from gscan_env.evaluation.scores import METRICS, RESULT_FORMAT, RESULT_VERSION
from gscan_env.files import check_format, parse_json

Result = dict[str, Any]
_OWN_TO_A_SEED = ("seed", "reuse", "start_from")


def training(result: Result) -> dict[str, Any]:
    return result.get("training") or {}


def settings(result: Result) -> dict[str, Any]:
    return dict(training(result).get("settings", {}))


def seed(result: Result) -> int:
    return int((settings(result) or result).get("seed") or 0)


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The mean, and with several values their sample standard deviation."""
    numbers = list(values)
    if not numbers:
        return ""
    deviation = f" ± {statistics.stdev(numbers):.{digits}f}" if numbers[1:] else ""
    return f"{statistics.mean(numbers):.{digits}f}{deviation}"


def budget(results: Iterable[Result]) -> str:
    done = [training(result)["progress"] for result in results if training(result)]
    if not done:
        return "untrained"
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
        return sorted(
            {name for result in self.results for name in result["splits"]}, key=split_order
        )

    @property
    def data(self) -> str:
        source, limit = self.first["data"], self.first.get("limit")
        options = [
            f"{key} {value}"
            for key, value in source.items()
            if key != "dataset" and value is not None
        ]
        about = [str(source["dataset"]), *options, *([f"samples of {limit:,}"] if limit else [])]
        about += [f"only {key}={value}" for key, value in self.first.get("filter", {}).items()]
        return f"{', '.join(about)} ({self.first['fingerprint']})"

    def scores(self, split: str, metric: str = "exact_match") -> list[float]:
        return [
            result["splits"][split][metric] for result in self.results if split in result["splits"]
        ]


def _key(result: Result, path: Path) -> tuple[str, str]:
    """Also checks that the result has what every table needs."""
    try:
        for scores in result["splits"].values():
            for metric in ("examples", *METRICS):
                float(scores[metric] + 0)
        label = str(
            result.get("label") or training(result).get("kind") or result.get("agent") or path.stem
        )
        alike = {key: value for key, value in settings(result).items() if key not in _OWN_TO_A_SEED}
        sample = result.get("limit") and [result["limit"], result.get("seed")]
        data = (
            result["fingerprint"],
            str(result["data"]["dataset"]),
            training(result).get("fingerprint"),
        )
        return label, json.dumps([data, sample, result.get("filter"), alike], sort_keys=True)
    except (KeyError, TypeError, AttributeError) as error:
        raise GscanError(
            f"{path} is damaged ({error!r}); evaluate again, or move it away"
        ) from None


def read_groups(folder: Path) -> list[Group]:
    """Every result in or below a folder; other JSON files are passed over."""
    if not folder.exists():
        raise GscanError(
            f"{folder} does not exist; give a folder of results, such as benchmarks/results"
        )
    grouped: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for path in [folder] if folder.is_file() else sorted(folder.rglob("[!.]*.json")):
        with path.open("rb") as file:
            if file.read(64).lstrip().startswith(b"["):  # a predict.json, which can be huge
                continue
        document = parse_json(path)
        if isinstance(document, dict) and document.get("format") == RESULT_FORMAT:
            check_format(document, RESULT_FORMAT, RESULT_VERSION, path)
            grouped[_key(document, path)].append(document)
    if not grouped:
        raise GscanError(
            f"{folder} holds no results. gscan sweep and gscan evaluate --json write them"
        )
    groups = [Group(label, sorted(results, key=seed)) for (label, _), results in grouped.items()]
    uses = Counter((group.label, group.data) for group in groups)
    return [
        Group(f"{group.label} ({group.first.get('agent')})", group.results)
        if uses[group.label, group.data] > 1
        else group
        for group in groups
    ]
