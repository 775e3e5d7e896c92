"""`predict.json`, the authors' format for predictions: writing ours and scoring anyone's."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.dataset import Dataset
from gscan_env.data.example import action_values
from gscan_env.data.jsonstream import JsonStream
from gscan_env.data.reader import gloss, language_of
from gscan_env.data.records import derivation, parse_record, situation_json
from gscan_env.data.sources import open_text
from gscan_env.data.splits import split_name
from gscan_env.data.table import TableBuilder
from gscan_env.errors import GscanError, brief
from gscan_env.evaluation.policy import Replay
from gscan_env.evaluation.rollout import Rollouts, roll_out
from gscan_env.evaluation.scores import result_document, summarize
from gscan_env.files import PathLike, atomic_write
from gscan_env.ragged import Ragged
from gscan_env.world.state import ACTION_NAMES

UNNAMED_SPLIT = "predictions"
_END_TOKENS = ("<EOS>", "done")


@cache
def _names_json(actions: bytes) -> str:
    return json.dumps([ACTION_NAMES[action] for action in actions])


def write_predictions(rollouts: Mapping[str, Rollouts], path: PathLike) -> None:
    """Besides the authors' keys, a record has `split`, `meaning`, and `stopped` (it said DONE)."""
    with atomic_write(path) as file:
        separator = "[\n"
        for name, each in rollouts.items():
            table, accuracies = each.examples.table, 100 * each.token_accuracy
            commands = [
                json.dumps(
                    {
                        "split": name,
                        "input": words,
                        "meaning": table.language.to_english(words),
                        "derivation": [derivation(table.language, words)],
                        "attention_weights_input": [],
                        "attention_weights_situation": [],
                    }
                )[:-1]
                for words in table.commands
            ]
            for i, row in enumerate(each.examples.rows):
                record = (
                    f"{separator}{commands[table.facts[row]['command']]}, "
                    f'"prediction": {_names_json(each.actions[i].tobytes())}, '
                    f'"target": {_names_json(table.actions[row].tobytes())}, '
                    f'"situation": [{situation_json(table, row)}], "accuracy": {accuracies[i]}, '
                    f'"exact_match": {str(each.exact_match[i]).lower()}, '
                    f'"stopped": {str(each.stopped[i]).lower()}}}'
                )
                file.write(record.encode())
                separator = ",\n"
        file.write(b"\n]\n")
    _names_json.cache_clear()


def _prediction(actions: Any) -> bytes:
    if isinstance(actions, list) and actions and actions[-1] in _END_TOKENS:
        actions = actions[:-1]
    return action_values(actions)


def _read(stream: JsonStream) -> tuple[Dataset, Ragged, np.ndarray]:
    builder, predictions, stops = TableBuilder(), [], []
    rows: dict[str, list[int]] = {}
    glosses: dict[str, str] = {}
    stream.begin("[", "a predict.json")
    for row, _ in enumerate(stream.items()):
        try:
            record = stream.value()
            if not isinstance(record, dict):
                raise GscanError(f"a record is a JSON object, not {brief(record)}")
            situation = record["situation"]
            example = {
                "command": record["input"],
                "situation": situation[0]
                if isinstance(situation, list) and situation
                else situation,
                "target_commands": record.get("target"),
            }
            builder.add(scene := parse_record(example))
            predictions.append(_prediction(record["prediction"]))
            glosses.update(gloss(scene.command, record.get("meaning")))
        except KeyError as error:
            raise GscanError(f"record {row}: the key {error} is missing") from None
        except GscanError as error:
            raise GscanError(f"record {row}: {error}") from None
        stops.append(record.get("stopped") is not False)
        rows.setdefault(split_name(str(record.get("split", UNNAMED_SPLIT))), []).append(row)
    stream.finish()
    table = builder.finish(language_of({}, glosses), lambda row: f"record {row}")
    dataset = Dataset(table, {name: np.array(each) for name, each in rows.items()})
    return dataset, Ragged.of(predictions), np.array(stops)


def score_predictions(path: PathLike) -> dict[str, Any]:
    """Replay a `predict.json` and score it; the scores written in it are ignored.

    Records without a `split` are scored together, under the name "predictions".
    """
    with open_text(Path(path).expanduser()) as file:
        dataset, predictions, stops = _read(JsonStream(file))
    dataset.source = {"dataset": str(path)}
    # The file's author chose the step limit; ours must not cut a prediction short.
    max_steps = int(predictions.lengths.max()) + 1
    splits = {}
    for name, examples in dataset.items():
        replayed = roll_out(Replay(predictions.take(examples.rows)), examples, max_steps=max_steps)
        for flags in (replayed.stopped, replayed.exact_match, replayed.goal_reached):
            flags &= stops[examples.rows]
        splits[name] = summarize(replayed)
    return result_document(dataset, splits, agent=Path(path).name)
