"""Reads one side of a comparison: the results of one agent, with a result for each seed."""

import os
from collections.abc import Sequence
from pathlib import Path

from gscan_agents.experiments.groups import Group, grouped, read_results
from gscan_env import GscanError, Result
from gscan_env.records.differences import OF_THE_EXAMPLES, differences, in_a_sentence
from gscan_env.utils.errors import unknown
from gscan_env.utils.files import PathLike

SideLike = PathLike | Result | Sequence[PathLike | Result]


def _readings(name: PathLike) -> list[tuple[Path, str | None]]:
    """Return each way to read a side's name as a path and a label, the longest path first.

    There can be several, since the label in "FOLDER/LABEL" may have slashes of its own.
    """
    # This works on the text, because a `Path` would tidy up the label's slashes.
    text = os.path.expanduser(name)  # noqa: PTH111
    if os.path.exists(text):  # noqa: PTH110
        return [(Path(text), None)]

    readings: list[tuple[Path, str | None]] = []
    for i in reversed(range(1, len(text))):
        if text[i] in ("/", os.sep) and os.path.isdir(text[:i]):  # noqa: PTH112
            readings.append((Path(text[:i]), text[i + 1 :]))
    return readings or [(Path(text), None)]


def path_of_side(name: PathLike) -> Path:
    """Return the file or the folder in which a side's results are looked for first."""
    path, _label = _readings(name)[0]
    return path


def _results_with_label(folder: Path, label: str) -> list[Result]:
    """Return the results in a folder that have this label in a report, or else in their files."""
    groups = grouped(read_results(folder).values())
    chosen = [group for group in groups if group.label == label]
    if not chosen:
        chosen = [group for group in groups if group.first.label == label]
    if not chosen:
        raise GscanError(unknown("label", label, sorted(group.label for group in groups)))
    return [result for group in chosen for result in group.results]


def _results_named(name: PathLike) -> list[Result]:
    """Return the results that a path, or "FOLDER/LABEL", stands for."""
    problems = []
    for path, label in _readings(name):
        if label is None:
            return list(read_results(path).values())
        try:
            return _results_with_label(path, label)
        except GscanError as error:
            problems.append(str(error))
    raise GscanError(f"{name} does not exist: {problems[0]}")


def _results(side: SideLike) -> list[Result]:
    if isinstance(side, Result):
        return [side.changed(label=side.label or "unnamed")]
    if isinstance(side, str | os.PathLike):
        return _results_named(side)
    return [result for each in side for result in _results(each)]


def _is_unlabeled(result: Result) -> bool:
    """Say whether a model from elsewhere has no label but the name of its file."""
    return not result.training and (not result.agent or result.label == result.agent)


def read_side(side: SideLike) -> Group:
    """Return the results that the user gave for one agent, and refuse a mix of several agents."""
    results = _results(side)
    if not results:
        raise GscanError("each side of a comparison needs at least one result")
    check_same_data(results)

    name = Path(side).expanduser().resolve().name if isinstance(side, str | os.PathLike) else "SIDE"
    # The names of the files differ from seed to seed, so such results take their folder's name.
    if all(map(_is_unlabeled, results)) and len({result.label for result in results}) > 1:
        results = [result.changed(label=name) for result in results]

    groups = grouped(results)
    if len(groups) > 1:
        labels = "; ".join(group.label for group in groups)
        raise GscanError(
            f"{name} holds several agents or settings: {labels}. Pick one by its label, as in "
            f"'FOLDER/{groups[0].label}'"
        )
    return groups[0]


def check_same_data(results: Sequence[Result]) -> None:
    """Refuse results that were not all scored on the same examples."""
    first = results[0]
    for result in results:
        found = [each for each in differences(first, result) if each.what in OF_THE_EXAMPLES]
        if found:
            raise GscanError(
                f"these results are on different data: compared with {result.label}, {first.label} "
                f"has {in_a_sentence(found)}. Evaluate both with the same data options, --limit, "
                "--seed and --filter"
            )
