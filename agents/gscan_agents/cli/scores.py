"""`gscan evaluate`, `gscan score` and `gscan report`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from gscan_agents.cli import options
from gscan_agents.cli.output import print_scores, print_table, split_label
from gscan_agents.scoring import evaluate_agent
from gscan_env.errors import GscanError, unknown
from gscan_env.evaluation.predictions import score_predictions, write_predictions
from gscan_env.evaluation.scores import BREAKDOWNS
from gscan_env.files import write_json

By = Annotated[list[str] | None, Option(help=f"Also print scores by {', '.join(BREAKDOWNS)}.")]


def _check_breakdowns(by: list[str] | None) -> None:
    for name in by or ():
        if name not in BREAKDOWNS:
            raise GscanError(unknown("breakdown", name, BREAKDOWNS))


def _present(result: dict[str, Any], by: list[str] | None, json: Path | None) -> None:
    if json:
        write_json(json, result)
    print(
        f"{result['agent']} on {result['data']['dataset']} (fingerprint {result['fingerprint']})\n"
    )
    print_scores(result["splits"])
    if modules := {name: s["modules"] for name, s in result["splits"].items() if "modules" in s}:
        print(
            "Each module's exact match on true inputs, and in brackets the failures that it "
            "caused:\n"
        )
        print_table(
            ["split", *next(iter(modules.values()))],
            (
                [
                    split_label(name),
                    *(f"{m['exact_match']:.2f} ({m['failures_caused']:,})" for m in each.values()),
                ]
                for name, each in modules.items()
            ),
        )
    for name in by or ():
        for split, scores in result["splits"].items():
            print_scores(scores["breakdowns"][name], f"{split} by {name}")


@options.with_data_options
def evaluate(
    context: Context,
    agent: options.Agent,
    split: Annotated[
        list[str] | None, Option(help="One or more splits; by default every test split.")
    ] = None,
    limit: options.Limit = None,
    seed: Annotated[int, Option(min=0, help="For the sample, and the random agent.")] = 0,
    filter: Annotated[list[str] | None, Option(help="Narrow each split, as in verb=walk.")] = None,
    by: By = None,
    json: options.Json = None,
    predictions: Annotated[Path | None, Option(help="Write a predict.json here.")] = None,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    *,
    data: dict[str, Any],
) -> None:
    """Roll an agent out once on each example, and score it in percent.

    A trained agent meets the data set that it was trained on, unless options say otherwise.
    """
    if context.args and not split:
        raise GscanError(f"unexpected argument {context.args[0]!r}; splits follow --split")
    _check_breakdowns(by)
    options.check_outputs(json, predictions, reading=data.get("dataset"))
    splits = [*(split or ()), *context.args]
    result, rollouts = evaluate_agent(
        agent,
        data,
        splits,
        limit=limit,
        seed=seed,
        filter=options.pairs(filter, "--filter"),
        device=device,
        threads=threads,
        progress=True,
    )
    _present(result, by, json)
    if predictions:
        write_predictions(rollouts, predictions)


def score(
    predictions: Annotated[Path, Argument(help="A predict.json, plain or packed.")],
    by: By = None,
    json: options.Json = None,
) -> None:
    """Replay anyone's predictions, and score them afresh."""
    _check_breakdowns(by)
    options.check_outputs(json, reading=predictions)
    _present(score_predictions(predictions), by, json)


def report(
    folder: Annotated[Path, Argument(help="Result files are sought in and below this folder.")],
    out: Annotated[
        list[Path] | None,
        Option(help="Files ending in .html, .md, .csv or .tex; by default report.html."),
    ] = None,
) -> None:
    """Turn result files into one self-contained HTML page, or into tables."""
    from gscan_agents.report import write_report  # Matplotlib takes a second to import

    outs = out or [Path("report.html")]
    options.check_outputs(*outs)
    print(f"Wrote {write_report(folder, outs)} results to {', '.join(map(str, outs))}")
