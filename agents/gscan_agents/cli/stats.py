"""`gscan stats`."""

from typing import Annotated, Any

from typer import Argument

from gscan_agents.experiments.outputs import check_outputs, json_output
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_table
from gscan_env import Dataset, load
from gscan_env.data import worlds
from gscan_env.data.audit import FAULTS, FINDINGS, STATISTICS_FORMAT, statistics
from gscan_env.data.conditions import in_words
from gscan_env.utils.errors import warn_if_ignored
from gscan_env.utils.files import write_json
from gscan_env.utils.plain_text import printable

_COLUMNS = ("examples", "commands", "mean_length", "longest")


def _print_sizes(dataset: Dataset, splits: dict[str, Any]) -> None:
    rows = []
    for name, split in splits.items():
        title = dataset.benchmark.title_of(name, dataset.held_out)
        rows.append([title, *(split[column] for column in _COLUMNS)])
    print_table(["split", *(column.replace("_", " ") for column in _COLUMNS)], rows)


def _print_hold_outs(dataset: Dataset) -> None:
    if not dataset.held_out:
        return
    print("What each split holds out of train:")
    for name, condition in dataset.held_out.items():
        print(printable(f"  {name}: {in_words(condition)}"))
    print()


def _print_distributions(name: str, split: dict[str, Any]) -> None:
    print(printable(f"In {name}:"))
    distributions = {"tokens": split["tokens"], **split["distributions"]}
    distributions.pop("length", None)  # It has too many values for a line, and is in the JSON.
    for title, counts in distributions.items():
        listed = "; ".join(f"{value} {count:,}" for value, count in counts.items())
        print(printable(f"  {title}: {listed}"))
    print()


def _print_audit(audit: dict[str, Any]) -> None:
    print(f"Audit: {'passed' if audit['passed'] else 'FAILED'}")
    for kind, title in FINDINGS.items():
        findings = audit[kind]
        total = sum(finding["examples"] for finding in findings.values())
        # A fault fails the audit, and is listed even when there is none. The rest are notes.
        if kind in FAULTS:
            print(f"  {title}: {total:,}")
        elif findings:
            print(f"  note: {title}: {total:,}")

        for name, finding in findings.items():
            # A leak is listed under the split that it gives away, but its examples are in train.
            split = "train" if kind == "leaks" else name
            indices = ", ".join(map(str, finding["first"]))
            print(printable(f"    {name}: {finding['examples']:,}, first at {split} {indices}"))


@options.with_data_options
def stats(
    path: Annotated[str | None, Argument(help="The same as --dataset.")] = None,
    split: options.Split = None,
    json: options.JsonFile = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Describe a dataset, and check it for leaks and wrong answers.

    This prints the size of every split, and the distributions in the one that --split names.
    """
    if path:
        warn_if_ignored(f"{path} is given too", {"--dataset": data.get("dataset", path) != path})
        data = data | {"dataset": path}
    check_outputs([json_output(json, STATISTICS_FORMAT)], options.data_files(data), force)

    dataset = load(**data)
    shown = dataset.nonempty(split).name if split else None
    report = statistics(dataset)
    if json:
        write_json(json, report)

    size, splits = report["grid_size"], report["splits"]
    print(
        f"{dataset.source['dataset']}: {size}x{size} grid, k = {report['k']}, "
        f"fingerprint {dataset.fingerprint}"
    )
    if dataset.benchmark.own_world is not None:
        print(f"Its world has {worlds.in_words(dataset.world)}.")
    print()
    _print_sizes(dataset, splits)
    _print_hold_outs(dataset)
    shown = shown or next(iter(splits))
    _print_distributions(shown, splits[shown])
    _print_audit(report["audit"])
