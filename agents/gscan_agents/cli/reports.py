"""`gscan compare` and `gscan report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gscan_agents.experiments.comparison import result as comparing
from gscan_agents.experiments.comparison.places import widest
from gscan_agents.experiments.comparison.sides import results_at
from gscan_agents.experiments.outputs import check_outputs, json_output
from gscan_agents.experiments.report.writing import write_report
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_table, print_with_notes, printable

Side = Annotated[Path, Argument(help="A result, a folder of one agent's results, or FOLDER/LABEL.")]
_SPLITS_IN_DETAIL = 3


def _print_places(comparison: comparing.Comparison) -> None:
    splits, rows, commands = comparison["splits"], [], []
    for name in sorted(splits, key=lambda name: -abs(splits[name]["difference"]))[
        :_SPLITS_IN_DETAIL
    ]:
        found = {key: widest(parts) for key, parts in splits[name]["breakdowns"].items()}
        parts = {
            f"{key} {value}": splits[name]["breakdowns"][key][value] for key, value in found.items()
        }
        for where, part in parts.items():
            if part["difference"]:
                rows.append(
                    [
                        name,
                        where,
                        part["examples"],
                        part["a"],
                        part["b"],
                        f"{part['difference']:+.2f}",
                    ]
                )
        if parts and "watch" in parts[where := widest(parts)]:
            commands.append(f"  {parts[where]['watch']}  # {where}")
    if rows:
        print("Where they differ most (--json has every value):\n")
        labels = comparison["a"]["label"], comparison["b"]["label"]
        print_table(["split", "where", "examples", *labels, "difference"], rows, left=2)
    if commands:
        print(
            "To play an example that only one of them gets right:",
            *map(printable, commands),
            sep="\n",
        )


def compare(a: Side, b: Side, json: options.JsonFile = None, force: options.Force = False) -> None:
    """Test whether two agents really differ, A less B, and show where."""
    inputs = [*results_at(a), *results_at(b)]
    check_outputs([json_output(json, comparing.COMPARISON_FORMAT)], inputs, force)
    comparison = comparing.compare(a, b)
    if json:
        comparison.save(json)
    print_with_notes(comparing.comparison_table(comparison))
    _print_places(comparison)


def report(
    folder: Annotated[Path, Argument(help="Results and comparisons are sought in and below it.")],
    more: Annotated[list[Path] | None, Argument(help="More folders or files.")] = None,
    out: Annotated[
        list[Path] | None,
        Option(help="Files ending in .html, .md, .csv or .tex; by default report.html."),
    ] = None,
    figure: Annotated[list[Path] | None, Option(help="A picture to include.")] = None,
    force: options.Force = False,
) -> None:
    """Turn result files into one self-contained HTML page, or into tables."""
    outs = out or [Path("report.html")]
    count = write_report([folder, *(more or ())], outs, figures=figure or (), force=force)
    print(f"Wrote {count} results to {', '.join(map(str, outs))}")
