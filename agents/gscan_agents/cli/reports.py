"""`gscan compare` and `gscan report`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_agents.experiments.comparison import result as comparing
from gscan_agents.experiments.comparison.places import widest
from gscan_agents.experiments.comparison.sides import folder_and_label
from gscan_agents.experiments.groups import find_documents
from gscan_agents.experiments.outputs import check_outputs, json_output
from gscan_agents.experiments.report.writing import write_report
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_table, print_with_notes, printable
from gscan_env.evaluation.results import RESULT_FORMAT

Side = Annotated[str, Argument(help="A result, a folder of one agent's results, or FOLDER/LABEL.")]
_SPLITS_IN_DETAIL = 3


def _print_places(comparison: comparing.Comparison) -> None:
    rows, commands = [], []
    ordered = sorted(comparison.splits.items(), key=lambda item: -abs(item[1].difference))
    for name, gap in ordered[:_SPLITS_IN_DETAIL]:
        parts = {
            f"{key} {widest(each)}": each[widest(each)] for key, each in gap.breakdowns.items()
        }
        for where, part in parts.items():
            if part["difference"]:
                numbers = part["examples"], part["a"], part["b"], f"{part['difference']:+.2f}"
                rows.append([gap.label or name, where, *numbers])
        if parts and "watch" in parts[where := widest(parts)]:
            commands.append(printable(f"  {parts[where]['watch']}  # {where}"))
    if rows:
        print("Where they differ most (--json has every value):\n")
        labels = comparison["a"]["label"], comparison["b"]["label"]
        print_table(["split", "where", "examples", *labels, "difference"], rows, left=2)
    if commands:
        print("To play an example that only one of them gets right:", *commands, sep="\n")


def compare(a: Side, b: Side, json: options.JsonFile = None, force: options.Force = False) -> None:
    """Test whether two agents really differ, A less B, and show where."""
    places = [folder_and_label(side)[0][0] for side in (a, b)]
    inputs = [path for place in places for path in find_documents(place, RESULT_FORMAT)]
    check_outputs([json_output(json, comparing.COMPARISON_FORMAT)], inputs, force)
    comparison = comparing.compare(a, b)
    if json:
        comparison.save(json)
    print_with_notes(comparison.table())
    _print_places(comparison)


def report(
    folder: Annotated[Path, Argument(help="Results and comparisons are sought in and below it.")],
    more: Annotated[list[Path] | None, Argument(help="More folders or files.")] = None,
    out: Annotated[
        list[Path] | None,
        Option(help="Files ending in .html, .md, .csv or .tex; by default report.html."),
    ] = None,
    figure: Annotated[list[Path] | None, Option(help="A picture to include.")] = None,
    against: Annotated[
        str | None, Option(help="Mark the scores that differ from the row with this label.")
    ] = None,
    curve: Annotated[
        str | None, Option(help="Draw the scores against this setting or data option.")
    ] = None,
    published: Annotated[bool, Option(help="Show published scores on the same data.")] = True,
    force: options.Force = False,
) -> None:
    """Turn result files into one self-contained HTML page, or into tables."""
    outs = out or [Path("report.html")]
    shown: Any = {
        "figures": figure or (),
        "against": against,
        "curve": curve,
        "published": published,
    }
    count = write_report([folder, *(more or ())], outs, **shown, force=force)
    print(f"Wrote {count} results to {', '.join(map(str, outs))}")
