"""Scores a model that ran elsewhere, from its file of predictions.

`prediction_answers.py` reads each record's answer, and `prediction_examples.py` finds its example.
Here the answers are replayed in the environment, and scored like any policy's episodes.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.chat.replies import FAULTS, reply_caveats
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.data.formats.sources import open_text
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.evaluation.caveats import caveats
from gscan_env.evaluation.policy import BATCH_SIZE, Origin, Replay
from gscan_env.evaluation.prediction_answers import Answer
from gscan_env.evaluation.prediction_examples import (
    AnsweredSplit,
    ExamplesInDataset,
    ExamplesInFile,
)
from gscan_env.evaluation.results import Result
from gscan_env.evaluation.rollout import Rollouts, roll_out
from gscan_env.evaluation.scores import plan_result, summarize
from gscan_env.loading.spec import load
from gscan_env.utils.errors import GscanError, brief
from gscan_env.utils.files import PathLike, file_digest

_MAX_ACTIONS_PER_BATCH = 2**20
"""Every row of a batch has room for the longest answer, so long answers need smaller batches."""


def _each_record(stream: JsonStream) -> Iterator[Any]:
    """Yield the items of a JSON list, or the lines of JSON Lines."""
    is_json_lines = stream.peek() == "{"
    if is_json_lines:
        while stream.peek():
            yield stream.value()
        return

    stream.begin("[", "a predict.json")
    for _ in stream.items():
        yield stream.value()
    stream.finish()


def _read_file(
    path: Path, collector: ExamplesInFile | ExamplesInDataset, default_split: str | None
) -> tuple[Dataset, list[AnsweredSplit]]:
    """Hand each record of a file to the collector, and return what it makes of them."""
    with open_text(path) as file:
        for position, record in enumerate(_each_record(JsonStream(file))):
            try:
                if not isinstance(record, dict):
                    raise GscanError(f"a record is a JSON object, not {brief(record)}")
                if "examples" in record and "prediction" not in record:
                    raise GscanError("this is a dataset, not a predict.json")
                if default_split is not None:
                    record.setdefault("split", default_split)
                collector.add(record)
            except GscanError as error:
                raise GscanError(f"record {position}: {error}") from None
            except KeyError as error:
                raise GscanError(f"record {position}: the key {error} is missing") from None
        # This stays inside `open_text`, which names the file in any error.
        return collector.finish()


def _replay(examples: Examples, answers: list[Answer]) -> Rollouts:
    """Play each answer in its example's scene."""
    actions = Ragged.of(answer.actions for answer in answers)
    # The file's author chose the step limit, so ours must not cut an answer short.
    max_steps = int(actions.lengths.max()) + 1
    batch_size = min(BATCH_SIZE, _MAX_ACTIONS_PER_BATCH // max_steps)
    rollouts = roll_out(Replay(actions), examples, max_steps=max_steps, batch_size=batch_size)

    # The replay ends every answer with DONE, but only an answer that really ended can succeed.
    stopped = np.array([answer.stopped for answer in answers])
    has_odd_token = np.array([answer.has_odd_token for answer in answers])
    can_succeed = stopped & ~has_odd_token
    return replace(
        rollouts,
        stopped=rollouts.stopped & stopped,
        exact_match=rollouts.exact_match & can_succeed,
        goal_reached=rollouts.goal_reached & can_succeed,
        obeyed=rollouts.obeyed & can_succeed,
        command_reward=np.where(can_succeed, rollouts.command_reward, 0),
    )


def _count_bad_answers(answers: list[Answer | None]) -> dict[str, int]:
    """Count the answers that are missing or cannot be played, under the keys of a result."""
    given = [answer for answer in answers if answer is not None]
    counts = {}

    odd_tokens = sum(answer.has_odd_token for answer in given)
    if odd_tokens:
        counts["odd_tokens"] = odd_tokens
    if len(given) < len(answers):
        counts["missing"] = len(answers) - len(given)

    if any(answer.is_reply for answer in given):
        for fault in FAULTS:
            counts[fault] = sum(answer.fault == fault for answer in given)
    return counts


def _score_split(split: AnsweredSplit, dataset: Dataset) -> Any:
    """Return one split's entry in the result."""
    rollouts = _replay(split.examples, [answer or Answer() for answer in split.answers])
    counts = _count_bad_answers(split.answers)
    all_caveats = [*split.caveats, *caveats(split.examples, dataset), *reply_caveats(counts)]
    return summarize(rollouts, all_caveats) | counts


def score_predictions(
    path: PathLike,
    dataset: Dataset | PathLike | None = None,
    *,
    split: str | None = None,
    filter: Mapping[str, Any] | None = None,
    label: str | None = None,
    training_seed: int | None = None,
) -> Result:
    """Score a model that ran elsewhere, by replaying the answers in its file of predictions.

    Any scores that the file states are ignored. An answer ends at its end token, and any other
    token that is no action makes that example wrong.

    Args:
        path: a `predict.json` in the authors' format, or JSON Lines. It may be compressed.
        dataset: the data that the predictions answer. A record then needs only `split`, `index`
            and `prediction`, and an example without an answer counts as wrong. The answers to an
            export that was made with `--limit` are scored on that sample.
            Without a dataset, each record must hold its own scene.
        split: the split of the records that name none. Without this or a `dataset`, they are
            scored together, under the name "predictions".
        filter: the filter with which the answered examples were exported, unless the records
            state their `selection`. Only that part of each split is scored. It needs a `dataset`.
        label: what a report calls the model. Results with the same label are averaged.
        training_seed: the seed with which the model was trained.

    Returns:
        The scores of each split that the file answers.

    Example:
        >>> result = score_predictions("answers.jsonl", "compositional", label="mine")
        >>> result.save("mine.json")
    """
    if dataset is not None and not isinstance(dataset, Dataset):
        dataset = load(dataset)
    if filter and dataset is None:
        raise GscanError("a filter picks examples from a dataset. Give --dataset, or no --filter")
    collector = (
        ExamplesInFile(path) if dataset is None else ExamplesInDataset(dataset, filter or {})
    )
    path = Path(path).expanduser()
    dataset, splits = _read_file(path, collector, split)

    # The file's checksum identifies the model, as that of its weights would. A pipe has none.
    origin = Origin(weights=file_digest(path) if path.is_file() else None)
    result = plan_result(
        dataset,
        {each.examples.name: each.examples for each in splits},
        origin,
        from_predictions=True,
        agent=path.name,
        label=label,
        training_seed=training_seed,
    )
    # A file with its own scenes is a whole dataset in itself. Only its selection says otherwise.
    selection = splits[0].selection
    if selection.limit is not None:
        result = result.changed(limit=selection.limit, seed=selection.seed)

    for each in splits:
        result.splits[each.examples.name] = _score_split(each, dataset)
    return result
