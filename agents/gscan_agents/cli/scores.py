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
from gscan_agents.training.flags import command_line, data_flags
from gscan_env import Result, TableSection, load, score_predictions
from gscan_env.evaluation.prediction_writer import write_predictions
from gscan_env.evaluation.results import BREAKDOWNS, NUMBERS
from gscan_env.records.differences import digest_of
from gscan_env.utils.errors import GscanError, unknown, warn_of_idle
from gscan_env.utils.tables import TextTable

_BREAKDOWNS = (*BREAKDOWNS, "relation", "pattern")
By = Annotated[list[str] | None, Option(help=f"Also print scores by {', '.join(_BREAKDOWNS)}.")]
Label = Annotated[str | None, Option(help="What a report calls the agent, and averages it by.")]
TrainingSeed = Annotated[
    int | None, Option(min=0, help="The seed of a model that was trained elsewhere.")
]


def _check_options(by: list[str] | None, json: Path | None, training_seed: int | None) -> None:
    for name in by or ():
        if name not in _BREAKDOWNS:
            raise GscanError(unknown("breakdown", name, _BREAKDOWNS))
    idle = training_seed is not None and not json
    warn_of_idle("it goes into the file that --json writes", {"--training-seed": idle})


def _present(result: Result, by: list[str] | None, json: Path | None) -> None:
    if json:
        result.save(json)
    print_with_notes(table := result.table())
    for section in result.sections:
        if isinstance(section, TableSection) and section.in_terminal:
            print_with_notes(TextTable(f"{section.title}:", section.header, section.rows))
    for name in by or ():
        for split, scores in result.splits.items():
            parts = scores["breakdowns"].get(name, {})
            warn_of_idle("these commands have no clauses", {f"--by {name}": not parts})
            if rows := [[value, *(part[key] for key in NUMBERS)] for value, part in parts.items()]:
                print_with_notes(TextTable("", [f"{split} by {name}", *table.header[1:]], rows))


@options.with_data_options
def evaluate(
    context: Context,
    agent: options.AgentName,
    split: Annotated[
        list[str] | None, Option(help="One or more splits; by default every test split.")
    ] = None,
    limit: options.Limit = None,
    seed: Annotated[int, Option(min=0, help="For the sample, and the random agent.")] = 0,
    filter: options.Filter = None,
    by: By = None,
    json: options.JsonFile = None,
    predictions: Annotated[Path | None, Option(help="Write a predict.json here.")] = None,
    quick: Annotated[
        bool,
        Option("--quick", help="End each rollout at its first wrong action: exact match alone."),
    ] = False,
    beam: options.Beam = 1,
    label: Label = None,
    training_seed: TrainingSeed = None,
    setting: options.FactorySettings = None,
    observation: options.Observation = None,
    code: options.Code = None,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Roll an agent out once on each example, and score it in percent.

    A trained agent meets the data set that it was trained on, unless options say otherwise.
    """
    if context.args and not split:
        raise GscanError(f"unexpected argument {context.args[0]!r}; splits follow --split")
    if quick and predictions:
        raise GscanError("--quick cuts the answers short, so leave it out to write --predictions")
    _check_options(by, json, training_seed)
    splits, settings = [*(split or ()), *context.args], options.pairs(setting, "--set")
    named = NamedAgent(agent, code, settings, observation, device, threads, seed, beam)
    named.warn_of_idle_options(samples=limit is not None)
    spec, conditions = named.data_spec(data, splits), options.pairs(filter, "--filter")
    about: dict[str, Any] = {"label": label, "training_seed": training_seed, "quick": quick}
    evaluation = Evaluation(named, spec.load(), splits, limit, conditions, **about)
    made_by = digest_of([fact.value for fact in evaluation.plan.facts().values()])
    outputs = result_output(json, evaluation.plan), predictions_output(predictions, made_by)
    check_outputs(outputs, [*named.files, *options.data_files(data, spec)], force)
    result, rollouts = evaluation.run(progress=True)
    _present(result, by, json)
    if predictions:
        write_predictions(rollouts, evaluation.dataset, predictions, made_by)


@options.with_data_options
def score(
    predictions: Annotated[Path, Argument(help="A predict.json or JSON Lines, plain or packed.")],
    split: Annotated[str | None, Option(help="The split of records that name none.")] = None,
    by: By = None,
    json: options.JsonFile = None,
    label: Label = None,
    training_seed: TrainingSeed = None,
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Replay anyone's predictions, and score them afresh.

    With --dataset, answers and splits come from that data, and each split is scored whole.
    """
    _check_options(by, json, training_seed)
    inputs = [predictions, *options.data_files(data)]
    check_outputs([Output(json)], inputs, force and bool(json))
    dataset = load(**data) if data else None
    result = score_predictions(
        predictions, dataset, split=split, label=label, training_seed=training_seed
    )
    words = ["gscan", "score", predictions.name, *data_flags(dataset.source if dataset else {})]
    result.command = command_line([*words, "--split", split] if split else words)
    check_outputs([result_output(json, result)], inputs, force)
    _present(result, by, json)
