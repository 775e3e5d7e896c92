"""`gscan evaluate` and `gscan score`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from gscan_agents.experiments.groups import sections_of
from gscan_agents.experiments.outputs import check_outputs, json_output, predictions_output
from gscan_agents.experiments.scoring import NamedAgent, evaluate_agent
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_breakdown, print_scores, print_table, printable
from gscan_agents.training.flags import data_flags
from gscan_env import Result, TableSection, load, score_predictions
from gscan_env.evaluation.prediction_writer import write_predictions
from gscan_env.evaluation.results import RESULT_FORMAT
from gscan_env.evaluation.scores import BREAKDOWNS
from gscan_env.support.errors import GscanError, unknown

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
    reason = "it goes into the file that --json writes"
    options.warn_if_given(reason, training_seed=training_seed is not None and not json)


def _present(result: Result, by: list[str] | None, json: Path | None) -> None:
    if json:
        result.save(json)
    name, data = result.get("label") or result["agent"], result["data"]["dataset"]
    print(printable(f"{name} on {data} (fingerprint {result['fingerprint']})\n"))
    print_scores(result)
    for section in sections_of(result):
        if isinstance(section, TableSection) and section.in_terminal:
            print(printable(f"{section.title}:\n"))
            print_table(section.header, section.rows)
    for name in by or ():
        for split, scores in result["splits"].items():
            if name in scores["breakdowns"]:
                print_breakdown(f"{split} by {name}", scores["breakdowns"][name])
            else:
                options.warn_if_given("these commands have no clauses", **{f"by {name}": True})


@options.with_data_options
def evaluate(
    context: Context,
    agent: options.AgentName,
    split: Annotated[
        list[str] | None, Option(help="One or more splits; by default every test split.")
    ] = None,
    limit: options.Limit = None,
    seed: Annotated[int, Option(min=0, help="For the sample, and the random agent.")] = 0,
    filter: Annotated[list[str] | None, Option(help="Narrow each split, as in verb=walk.")] = None,
    by: By = None,
    json: options.JsonFile = None,
    predictions: Annotated[Path | None, Option(help="Write a predict.json here.")] = None,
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
    _check_options(by, json, training_seed)
    splits, settings = [*(split or ()), *context.args], options.pairs(setting, "--set")
    named = NamedAgent(agent, code, settings, observation, device, threads, seed)
    named.warn_of_idle_options(samples=limit is not None)
    inputs = [*named.files, *options.data_files(data, named.data_spec(data, splits))]
    check_outputs(
        [json_output(json, RESULT_FORMAT), predictions_output(predictions)], inputs, force
    )
    result, rollouts, dataset = evaluate_agent(
        named,
        data,
        splits,
        limit=limit,
        filter=options.pairs(filter, "--filter"),
        label=label,
        training_seed=training_seed,
        progress=True,
    )
    _present(result, by, json)
    if predictions:
        write_predictions(rollouts, dataset, predictions)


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
    check_outputs([json_output(json, RESULT_FORMAT)], inputs, force)
    dataset = load(**data) if data else None
    result = score_predictions(
        predictions, dataset, split=split, label=label, training_seed=training_seed
    )
    words = ["gscan", "score", predictions.name, *data_flags(dataset.source if dataset else {})]
    result["command"] = shlex.join([*words, "--split", split] if split else words)
    _present(result, by, json)
