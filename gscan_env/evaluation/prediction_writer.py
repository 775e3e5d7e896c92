"""Writes rollouts as a `predict.json`, the authors' format for predictions."""

import json
from collections.abc import Iterator, Mapping
from functools import cache

from gscan_env.core.world import ACTION_NAMES
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.lexicon import rules_entry
from gscan_env.data.formats.records import situation_json
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.utils.files import PathLike, write_sealed


@cache
def _names_json(actions: bytes) -> str:
    return json.dumps([ACTION_NAMES[action] for action in actions])


def _records(name: str, rollouts: Rollouts, fingerprint: str) -> Iterator[str]:
    examples, accuracies = rollouts.examples, 100 * rollouts.token_accuracy
    table, narrowed = examples.table, examples.choice is None or examples.choice.filter
    about = {"split": name, "fingerprint": fingerprint}

    @cache
    def command(i: int) -> str:
        words = table.commands[i]
        entries = {
            "out_of": len(examples.whole if narrowed else examples),
            "input": words,
            "meaning": table.language.to_english(words),
            "derivation": [table.benchmark.dialect.entries(table.commands, i)[0]["derivation"]],
            "attention_weights_input": [],
            "attention_weights_situation": [],
        }
        return json.dumps(about | entries)[1:-1]

    for i, row in enumerate(examples.rows):
        yield (
            f"{command(int(table.facts[row]['command']))}, "
            f'"prediction": {_names_json(rollouts.actions[i].tobytes())}, '
            f'"target": {_names_json(table.actions[row].tobytes())}, '
            f'"situation": [{situation_json(table, row)}], "accuracy": {accuracies[i]}, '
            f'"exact_match": {str(rollouts.exact_match[i]).lower()}, '
            f'"stopped": {str(rollouts.stopped[i]).lower()}'
        )


def write_predictions(
    rollouts: Mapping[str, Rollouts], dataset: Dataset, path: PathLike, made_by: str
) -> None:
    """A record has the authors' keys, and those of ours that the manual lists.

    The first also has `made_by`, a digest of the record, and
    the data's `rules`, so that its targets can be checked.
    """
    first = {"made_by": made_by} | rules_entry(dataset)
    opening = f"[\n{json.dumps(first)[:-1]}, "
    records = (r for k, each in rollouts.items() for r in _records(k, each, dataset.fingerprint))
    parts = (("},\n{" if i else opening) + record for i, record in enumerate(records))
    write_sealed(path, map(str.encode, parts), ', "checksum": "*"}\n]\n')
    _names_json.cache_clear()
