"""`gscan evaluate` and `gscan score`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import (
    Output,
    check_outputs,
    predictions_output,
    result_output,
)
from gscan_agents.experiments.scoring import Evaluation
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_with_notes
from gscan_agents.training.flags import command_line, data_flags, pair_flags
from gscan_env import Result, TableSection, load, score_predictions
from gscan_env.evaluation.outcomes import BREAKDOWNS
from gscan_env.evaluation.prediction_writer import write_predictions
from gscan_env.records.differences import digest_of
from gscan_env.utils.errors import GscanError, unknown, warn_if_ignored
from gscan_env.utils.tables import TextTable

_NEEDED_FOR = {"relation": "clauses", "pattern": "clauses", "blocked": "walls"}
"""The breakdowns that only some data has, each with what the data needs for it."""
_BREAKDOWNS = (*BREAKDOWNS, *_NEEDED_FOR)
By = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help=f"Also break the scores down by {', '.join(_BREAKDOWNS)}."),
]
Label = Annotated[
    str | None,
    Option(
        metavar="TEXT", help="The agent's name in reports. Seeds with the same label are averaged."
    ),
]
TrainingSeed = Annotated[
    int | None, Option(min=0, metavar="N", help="The seed of a model that was trained elsewhere.")
]


def _check_options(by: list[str] | None, json: Path | None, training_seed: int | None) -> None:
    for name in by or ():
        if name not in _BREAKDOWNS:
            raise GscanError(unknown("breakdown", name, _BREAKDOWNS))
    if json is None:
        given = {"--training-seed": training_seed is not None}
        warn_if_ignored("it goes into the file that --json writes", given)


def _print_breakdown(result: Result, attribute: str) -> None:
    """Print a table for each split, with a row for each value of the attribute."""
    for split, scores in result.splits.items():
        parts = scores["breakdowns"].get(attribute, {})
        if not parts:
            reason = f"this data has no {_NEEDED_FOR[attribute]}"
            warn_if_ignored(reason, {f"--by {attribute}": True})
            continue

        # `--quick` leaves all scores but exact match unknown.
        first = next(iter(parts.values()))
        columns = [name for name, value in first.items() if value is not None]
        header = [f"{split} by {attribute}", *(name.replace("_", " ") for name in columns)]
        rows = [[value, *(part[name] for name in columns)] for value, part in parts.items()]
        print_with_notes(TextTable("", header, rows))


def _save_and_print(result: Result, by: list[str] | None, json: Path | None) -> None:
    if json:
        result.save(json)

    print_with_notes(result.table())
    for section in result.sections:
        if isinstance(section, TableSection) and section.in_terminal:
            print_with_notes(TextTable(f"{section.title}:", section.header, section.rows))
    for attribute in by or ():
        _print_breakdown(result, attribute)


@options.with_data_options
def evaluate(
    context: Context,
    agent: options.AgentName,
    split: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="One or more splits. The default is every test split."),
    ] = None,
    limit: options.Limit = None,
    seed: Annotated[
        int,
        Option(
            min=0, metavar="N", help="The seed for the sample of --limit, and for a random agent."
        ),
    ] = 0,
    filter: options.Filter = None,
    by: By = None,
    json: options.JsonFile = None,
    predictions: Annotated[
        Path | None,
        Option(
            metavar="PATH", help="Write every answer to this file, as the authors' predict.json."
        ),
    ] = None,
    quick: Annotated[
        bool,
        Option("--quick", help="Stop at the first wrong action, and score only exact match."),
    ] = False,
    beam: options.Beam = 1,
    label: Label = None,
    training_seed: TrainingSeed = None,
    setting: options.FactorySettings = None,
    observation: options.Observation = None,
    view: options.View = None,
    view_size: options.ViewSize = None,
    code: options.Code = None,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Run an agent once on each example, and print its scores.

    Scores are in percent, and exact match is the benchmark's score. A trained agent is scored on
    the dataset that it was trained on, unless you give data options.
    """
    # In `--split A B C`, B and C arrive as extra arguments.
    if context.args and not split:
        raise GscanError(f"unexpected argument {context.args[0]!r}. Splits go after --split")
    splits = [*(split or ()), *context.args]
    if quick and predictions:
        raise GscanError("--quick cuts the answers short, so leave it out to write --predictions")
    _check_options(by, json, training_seed)

    named = NamedAgent(
        agent,
        code=code,
        settings=options.pairs(setting, "--set"),
        observation=observation,
        view=view,
        view_size=view_size,
        device=device,
        threads=threads,
        seed=seed,
        beam=beam,
    )
    named.warn_of_ignored_options(samples=limit is not None)
    spec = named.data_spec(data, splits)
    conditions = options.pairs(filter, "--filter")
    evaluation = Evaluation(
        named,
        spec.load(),
        splits,
        limit,
        conditions,
        label=label,
        training_seed=training_seed,
        quick=quick,
    )

    # The outputs are checked first, so that no long evaluation ends in a refusal to write.
    made_by = digest_of([fact.value for fact in evaluation.plan.facts().values()])
    outputs = [result_output(json, evaluation.plan), predictions_output(predictions, made_by)]
    check_outputs(outputs, [*named.files, *options.data_files(data, spec)], force)

    result, rollouts = evaluation.run(progress=True)
    _save_and_print(result, by, json)
    if predictions:
        write_predictions(rollouts, evaluation.dataset, predictions, made_by)


@options.with_data_options
def score(
    predictions: Annotated[
        Path, Argument(help="A predict.json or a file of JSON Lines. It may be compressed.")
    ],
    split: Annotated[
        str | None, Option(metavar="TEXT", help="The split of the records that name none.")
    ] = None,
    filter: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="The --filter of the export that the file answers."),
    ] = None,
    by: By = None,
    json: options.JsonFile = None,
    label: Label = None,
    training_seed: TrainingSeed = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Score a model that ran elsewhere, from its file of predictions.

    With --dataset, a record needs only a split, an index and a prediction, and an example without
    an answer counts as wrong. Without it, each record must hold its own scene.
    """
    _check_options(by, json, training_seed)
    inputs = [predictions, *options.data_files(data)]
    if json:
        # Whether it may replace an earlier result is only known below, once there is a new one.
        check_outputs([Output(json)], inputs, force)

    dataset = load(**data) if data else None
    conditions = options.pairs(filter, "--filter")
    result = score_predictions(
        predictions,
        dataset,
        split=split,
        filter=conditions,
        label=label,
        training_seed=training_seed,
    )
    words = ["gscan", "score", predictions.name]
    if dataset is not None:
        words += data_flags(dataset.source)
    if split:
        words += ["--split", split]
    result.command = command_line(words + pair_flags("--filter", conditions))

    check_outputs([result_output(json, result)], inputs, force)
    _save_and_print(result, by, json)
    if not result.filter and any(scores.get("missing") for scores in result.splits.values()):
        print("If the file answers an export that had a --filter, give the same --filter here.")
