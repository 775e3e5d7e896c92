"""From what a user names to the runs of one side, and the check that two sides can be compared."""

import os
from collections.abc import Sequence
from pathlib import Path

from gscan_agents.experiments.groups import Group, grouped, read_results
from gscan_env import GscanError, Result
from gscan_env.records.differences import OF_THE_EXAMPLES, differences, in_a_sentence
from gscan_env.utils.errors import unknown
from gscan_env.utils.files import PathLike

SideLike = PathLike | Result | Sequence[PathLike | Result]


def folder_and_label(place: PathLike) -> list[tuple[Path, str | None]]:
    """The ways to read a side's name. In `FOLDER/LABEL`, the label may have slashes of its own."""
    text = os.path.expanduser(place)  # noqa: PTH111 (a Path would tidy the label's slashes)
    cuts = (i for i in reversed(range(1, len(text))) if text[i] in ("/", os.sep))
    ways = [(Path(text[:i]), text[i + 1 :]) for i in cuts if os.path.isdir(text[:i])]  # noqa: PTH112
    return [(Path(text), None)] if os.path.exists(text) or not ways else [*ways]  # noqa: PTH110


def _results_at(place: PathLike) -> list[Result]:
    problem = None
    for folder, label in folder_and_label(place):
        if label is None:
            return list(read_results(folder).values())
        try:
            groups = grouped(read_results(folder).values())
        except GscanError as error:
            problem = problem or str(error)
            continue
        if chosen := [g for g in groups if g.label == label] or [
            g for g in groups if g.first.label == label
        ]:
            return [result for group in chosen for result in group.results]
        problem = problem or unknown("label", label, sorted(group.label for group in groups))
    raise GscanError(f"{place} does not exist: {problem}")


def _results(side: SideLike) -> list[Result]:
    if isinstance(side, Result):
        return [side.changed(label=side.label or "unnamed")]
    if isinstance(side, str | os.PathLike):
        return _results_at(side)
    return [result for each in side for result in _results(each)]


def read_side(side: SideLike) -> Group:
    if not (results := _results(side)):
        raise GscanError("a side of a comparison needs at least one result")
    check_same_data(results)
    name = Path(side).expanduser().resolve().name if isinstance(side, str | os.PathLike) else "SIDE"
    # Models from elsewhere are known by their files' names, which differ from seed to seed.
    unlabelled = all(not r.training and (not r.agent or r.label == r.agent) for r in results)
    if unlabelled and len({result.label for result in results}) > 1:
        results = [result.changed(label=name) for result in results]
    groups = grouped(results)
    if len(groups) > 1:
        raise GscanError(
            f"{name} holds several agents or settings: {'; '.join(g.label for g in groups)}. "
            f"A side is one agent's seeds; pick it by its label, as in 'FOLDER/{groups[0].label}'"
        )
    return groups[0]


def check_same_data(results: Sequence[Result]) -> None:
    for result in results:
        if found := [d for d in differences(results[0], result) if d.what in OF_THE_EXAMPLES]:
            raise GscanError(
                f"these results are on different data: beside {result.label}, {results[0].label} "
                f"has {in_a_sentence(found)}. Evaluate both with the same data options, --limit, "
                "--seed and --filter"
            )
