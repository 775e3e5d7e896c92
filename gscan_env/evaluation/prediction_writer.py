"""Writes rollouts as a `predict.json`, the gSCAN authors' format for predictions.

A file can hold a hundred thousand records, which share few commands and few answers. So each
record is joined from pieces of JSON text, and a piece that repeats is encoded only once.
"""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from gscan_env.core.actions import ACTION_NAMES
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.lexicon import rules_entry
from gscan_env.data.formats.records import situation_json
from gscan_env.data.selection import Examples
from gscan_env.evaluation.prediction_selection import Selection, common_selection
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.utils.files import PathLike, write_with_checksum

_ENDING = ', "checksum": "*"}\n]\n'
"""Closes the last record and the list. The file's checksum takes the place of the `*`."""


def _entries_json(entries: Mapping[str, Any]) -> str:
    """Return a dictionary as JSON without its braces, so that more entries can be joined to it."""
    return json.dumps(entries)[1:-1]


def _out_of(examples: Examples) -> int:
    """Return how many records a fair score needs, so that a reader can tell if some are missing.

    A seeded sample is enough, but the examples of a filter or a slice are not.
    """
    is_part = examples.choice is None or bool(examples.choice.filter)
    return len(examples.whole) if is_part else len(examples)


def _records(name: str, rollouts: Rollouts, shared: dict[str, Any]) -> Iterator[str]:
    """Yield the JSON of each episode's record, without its braces. Each has `shared` in it."""
    examples = rollouts.examples
    table = examples.table
    split_entries = {"split": name, **shared, "out_of": _out_of(examples)}
    accuracies = 100 * rollouts.token_accuracy

    @cache
    def command_json(command_id: int) -> str:
        words = table.commands[command_id]
        derivation = table.benchmark.dialect.entries(table.commands, command_id)[0]["derivation"]
        entries = {
            "input": words,
            "meaning": table.language.to_english(words),
            "derivation": [derivation],
            "attention_weights_input": [],
            "attention_weights_situation": [],
        }
        return _entries_json(split_entries | entries)

    @cache
    def actions_json(actions: bytes) -> str:
        return json.dumps([ACTION_NAMES[action] for action in actions])

    for i, row in enumerate(examples.rows):
        yield (
            f"{command_json(int(table.facts[row]['command']))}, "
            f'"prediction": {actions_json(rollouts.actions[i].tobytes())}, '
            f'"target": {actions_json(table.actions[row].tobytes())}, '
            f'"situation": [{situation_json(table, row)}], '
            f'"accuracy": {accuracies[i]}, '
            f'"exact_match": {str(rollouts.exact_match[i]).lower()}, '
            f'"stopped": {str(rollouts.stopped[i]).lower()}'
        )


def _pieces(rollouts: Mapping[str, Rollouts], dataset: Dataset, made_by: str) -> Iterator[bytes]:
    """Yield the file's text, up to the closing brace of the last record."""
    header = {"made_by": made_by} | rules_entry(dataset)
    selection = common_selection(Selection.of(each.examples) for each in rollouts.values())
    shared = {"fingerprint": dataset.fingerprint} | selection.record_entries()

    before_record = "[\n{" + _entries_json(header) + ", "
    for name, split_rollouts in rollouts.items():
        for record in _records(name, split_rollouts, shared):
            yield (before_record + record).encode()
            before_record = "},\n{"


def write_predictions(
    rollouts: Mapping[str, Rollouts], dataset: Dataset, path: PathLike, made_by: str
) -> None:
    """Write a record for each episode, with the authors' keys and ours (see docs/scoring.md).

    The first record also has `made_by`, which is a digest of the agent and the data that made the
    file, and the data's `rules` if they are not the official ones.
    """
    write_with_checksum(path, _pieces(rollouts, dataset, made_by), _ENDING)
