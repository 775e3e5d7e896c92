"""Writes rollouts as a `predict.json`, the authors' format for predictions."""

import json
from collections.abc import Iterator, Mapping
from functools import cache

from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.lexicon import rules_entry
from gscan_env.data.formats.records import situation_json
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.support.files import PathLike, atomic_write
from gscan_env.world.state import ACTION_NAMES


@cache
def _names_json(actions: bytes) -> str:
    return json.dumps([ACTION_NAMES[action] for action in actions])


def _records(name: str, rollouts: Rollouts) -> Iterator[str]:
    table, accuracies = rollouts.examples.table, 100 * rollouts.token_accuracy

    @cache
    def command(i: int) -> str:
        words = table.commands[i]
        entries = {
            "split": name,
            "input": words,
            "meaning": table.language.to_english(words),
            "derivation": [table.benchmark.dialect.entries(table.commands, i)[0]["derivation"]],
            "attention_weights_input": [],
            "attention_weights_situation": [],
        }
        return json.dumps(entries)[1:-1]

    for i, row in enumerate(rollouts.examples.rows):
        yield (
            f"{command(int(table.facts[row]['command']))}, "
            f'"prediction": {_names_json(rollouts.actions[i].tobytes())}, '
            f'"target": {_names_json(table.actions[row].tobytes())}, '
            f'"situation": [{situation_json(table, row)}], "accuracy": {accuracies[i]}, '
            f'"exact_match": {str(rollouts.exact_match[i]).lower()}, '
            f'"stopped": {str(rollouts.stopped[i]).lower()}'
        )


def write_predictions(rollouts: Mapping[str, Rollouts], dataset: Dataset, path: PathLike) -> None:
    """Besides the authors' keys, a record has `split`, `meaning`, and `stopped` (it said DONE).

    The first also has the data's `rules`, if it has any, so that its targets can be checked.
    """
    rules = rules_entry(dataset)
    separator, extra = "[\n", f", {json.dumps(rules)[1:-1]}" if rules else ""
    with atomic_write(path) as file:
        for name, each in rollouts.items():
            for record in _records(name, each):
                file.write(f"{separator}{{{record}{extra}}}".encode())
                separator, extra = ",\n", ""
        file.write(b"\n]\n")
    _names_json.cache_clear()
