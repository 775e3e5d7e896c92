"""`gscan compare` and `gscan report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gscan_agents.experiments.comparison import comparing
from gscan_agents.experiments.comparison.breakdowns import clearest_difference
from gscan_agents.experiments.comparison.document import COMPARISON_FORMAT, Comparison
from gscan_agents.experiments.comparison.sides import path_of_side
from gscan_agents.experiments.groups import find_documents
from gscan_agents.experiments.outputs import check_outputs, json_output
from gscan_agents.experiments.report.writing import write_report
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_table, print_with_notes
from gscan_env.evaluation.results import RESULT_FORMAT
from gscan_env.utils.plain_text import printable

Side = Annotated[
    str, Argument(help="A result file, a folder of one agent's results, or FOLDER/LABEL.")
]
_SPLITS_IN_DETAIL = 3


def _print_largest_differences(comparison: Comparison) -> None:
    """For the splits with the largest difference, print on which examples it is clearest."""
    by_difference = sorted(comparison.splits.items(), key=lambda item: -abs(item[1].difference))

    rows, commands = [], []
    for name, split in by_difference[:_SPLITS_IN_DETAIL]:
        # Each attribute gives one line, such as "verb push" or "adverb cautiously".
        clearest = {}
        for attribute, breakdown in split.breakdowns.items():
            value = clearest_difference(breakdown)
            clearest[f"{attribute} {value}"] = breakdown[value]
        if not clearest:
            continue

        for where, part in clearest.items():
            if part["difference"]:
                numbers = [part["examples"], part["a"], part["b"], f"{part['difference']:+.2f}"]
                rows.append([split.label or name, where, *numbers])
        where = clearest_difference(clearest)
        if "watch" in clearest[where]:
            commands.append(f"  {clearest[where]['watch']}  # {where}")

    if rows:
        print("Where they differ most (--json has every value):\n")
        agents = [comparison.a.label, comparison.b.label]
        print_table(["split", "where", "examples", *agents, "difference"], rows, left=2)
    if commands:
        print("To watch an example that only one of them gets right:")
        print(printable("\n".join(commands)))


def compare(a: Side, b: Side, json: options.JsonFile = None, force: options.Force = False) -> None:
    """Test whether two agents differ, and show where.

    For each split, this prints a's exact match minus b's, a 95% interval and a p-value.
    """
    inputs = [file for side in (a, b) for file in find_documents(path_of_side(side), RESULT_FORMAT)]
    check_outputs([json_output(json, COMPARISON_FORMAT)], inputs, force)

    comparison = comparing.compare(a, b)
    if json:
        comparison.save(json)
    print_with_notes(comparison.table())
    _print_largest_differences(comparison)


def report(
    folder: Annotated[
        Path, Argument(help="A result file, or a folder to search for results and comparisons.")
    ],
    more: Annotated[list[Path] | None, Argument(help="More files or folders.")] = None,
    out: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="A file to write: .html, .md, .csv or .tex. The default is report.html.",
        ),
    ] = None,
    figure: Annotated[
        list[Path] | None, Option(metavar="PATH", help="A picture file to include.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="TEXT", help="Mark the scores that differ from the row with this label."),
    ] = None,
    curve: Annotated[
        str | None,
        Option(metavar="TEXT", help="Draw the scores against this setting or data option."),
    ] = None,
    published: Annotated[bool, Option(help="Show published scores on the same data.")] = True,
    force: options.Force = False,
) -> None:
    """Turn result files into an HTML page, or into tables.

    Repeat --out to write several formats at once.
    """
    outs = out or [Path("report.html")]
    count = write_report(
        [folder, *(more or [])],
        outs,
        figures=figure or [],
        against=against,
        curve=curve,
        published=published,
        force=force,
    )
    results = "1 result" if count == 1 else f"{count} results"
    print(f"Wrote {results} to {', '.join(map(str, outs))}")
