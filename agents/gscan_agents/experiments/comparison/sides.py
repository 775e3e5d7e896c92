"""From what a user names to the runs of one side, and the check that two sides can be compared."""

import os
from collections.abc import Sequence
from pathlib import Path

from gscan_agents.experiments.groups import (
    Group,
    checked_result,
    describe_data,
    grouped,
    read_results,
    sample_of,
)
from gscan_env import GscanError, Result
from gscan_env.support.errors import unknown
from gscan_env.support.files import PathLike

SideLike = PathLike | Result | Sequence[PathLike | Result]


def results_at(place: PathLike) -> dict[Path, Result]:
    """A file, a folder, or `FOLDER/LABEL` for the results in a folder that have this label."""
    path = Path(place).expanduser()
    if path.exists() or not path.parent.is_dir() or path.parent == Path() or path.suffix == ".json":
        return read_results(path)
    found = read_results(path.parent)
    labels = {result.label for result in found.values()}
    if path.name not in labels:
        raise GscanError(f"{path} does not exist: {unknown('label', path.name, sorted(labels))}")
    return {file: result for file, result in found.items() if result.label == path.name}


def _results(side: SideLike) -> list[Result]:
    if isinstance(side, str | os.PathLike):
        return list(results_at(side).values())
    if isinstance(side, dict):
        return [checked_result(side, Path("unnamed"))]
    return [result for each in side for result in _results(each)]


def read_side(side: SideLike) -> Group:
    results = _results(side)
    if not results:
        raise GscanError("a side of a comparison needs at least one result")
    check_same_data(results)
    name = Path(side).expanduser().resolve().name if isinstance(side, str | os.PathLike) else "SIDE"
    # Models from elsewhere are known by their files' names, which differ from seed to seed.
    unlabelled = not any("label" in result or result.training for result in results)
    if unlabelled and len({result.label for result in results}) > 1:
        results = [Result(result, label=name) for result in results]
    groups = grouped(results)
    if len(groups) > 1:
        raise GscanError(
            f"{name} holds several agents or settings: {', '.join(g.label for g in groups)}. "
            "A side is one agent's seeds; pick it by its label, as in "
            f"{name}/{groups[0].first.label}"
        )
    return groups[0]


def check_same_data(results: Sequence[Result]) -> None:
    first = results[0]
    digests: dict[str, object] = {}
    for result in results:
        same = result["fingerprint"] == first["fingerprint"]
        for split, scores in result["splits"].items():
            digest = scores.get("outcomes", {}).get("examples")
            same &= digests.setdefault(f"size of {split}", scores["examples"]) == scores["examples"]
            if digest and split in first["splits"] and "outcomes" in first["splits"][split]:
                same &= digests.setdefault(split, digest) == digest
            else:
                same &= sample_of(result) == sample_of(first)
        if not same:
            raise GscanError(
                f"these results are on different data: {first.label} on {describe_data(first)}, "
                f"and {result.label} on {describe_data(result)}. Evaluate both with the same data "
                "options, --limit, --seed and --filter"
            )
