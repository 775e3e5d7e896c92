"""Scores anyone's `predict.json`, with its own scenes or against a given data set."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gscan_env.data.builder import TableBuilder
from gscan_env.data.dataset import Dataset
from gscan_env.data.example import MAX_ACTIONS, command_words, number
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.data.formats.lexicon import Glosses, language_of, stated_hold_outs
from gscan_env.data.formats.records import parse_record
from gscan_env.data.formats.sources import open_text
from gscan_env.data.selection import Examples
from gscan_env.evaluation.caveats import caveats
from gscan_env.evaluation.policy import Replay
from gscan_env.evaluation.results import Result
from gscan_env.evaluation.rollout import BATCH_SIZE, roll_out
from gscan_env.evaluation.scores import summarize
from gscan_env.loading.spec import load
from gscan_env.support.errors import GscanError, brief, whole_number
from gscan_env.support.files import PathLike
from gscan_env.world.ragged import Ragged
from gscan_env.world.state import ACTION_NAMES, DONE, STAY

UNNAMED_SPLIT = "predictions"
_ACTIONS_A_BATCH = 2**20
"""A batch has room for the longest answer in every row, so long answers make batches smaller."""
_START_TOKENS = ("<sos>", "<start>", "<bos>", "<s>")
_END_TOKENS = ("<eos>", "<end>", "</s>", "done", DONE)
_ACTIONS: dict[str | int, int] = {
    key: value for value, name in enumerate(ACTION_NAMES[:DONE]) for key in (name, value)
}


class _Answer(NamedTuple):
    actions: bytes = b""
    stopped: bool = False
    odd: bool = False
    """It has a token that is no action, which stands as a `stay` here."""


def _answer(record: dict[str, Any]) -> _Answer:
    tokens = record["prediction"]
    if isinstance(tokens, str):
        tokens = tokens.split(",") if tokens.strip() else []
    if not isinstance(tokens, list):
        raise GscanError(f"a prediction is a list or a text with commas, not {brief(tokens)}")
    actions, odd = bytearray(), False
    for position, token in enumerate(tokens):
        token = token.strip().lower().replace("_", " ") if isinstance(token, str) else token
        if token in _END_TOKENS:
            break
        if type(token) in (str, int) and token in _ACTIONS:
            actions.append(_ACTIONS[token])
        elif position or token not in _START_TOKENS:
            actions.append(STAY)
            odd = True
    stopped = record.get("stopped") is not False and len(actions) <= MAX_ACTIONS
    return _Answer(bytes(actions[:MAX_ACTIONS]), stopped, odd)


def _each_record(stream: JsonStream) -> Iterator[Any]:
    """The items of a JSON list, or the lines of JSON Lines."""
    if stream.peek() == "{":
        while stream.peek():
            yield stream.value()
        return
    stream.begin("[", "a predict.json")
    for _ in stream.items():
        yield stream.value()
    stream.finish()


class _OwnScenes:
    """Records that bring their scenes and targets with them."""

    def __init__(self) -> None:
        self._builder, self._glosses = TableBuilder(), Glosses()
        self._header: dict[str, Any] = {}
        self._rows: dict[str, list[int]] = {}
        self._answers: list[_Answer] = []

    def add(self, record: dict[str, Any]) -> None:
        if "situation" not in record and "index" in record:
            raise GscanError("it names its example by index, so give the data with --dataset")
        scene = _scene_of(record)
        if not self._answers:
            self._header = record
            self._builder.keys.update(re.findall(r"[\w$]+", str(record.get("derivation"))))
        self._builder.add(scene)
        self._glosses.add(scene.command, record.get("meaning"))
        self._rows.setdefault(str(record.get("split", UNNAMED_SPLIT)), []).append(
            len(self._answers)
        )
        self._answers.append(_answer(record))

    def finish(self, path: PathLike) -> tuple[Dataset, dict[str, list[_Answer | None]]]:
        language = language_of(self._header, self._glosses)
        table = self._builder.finish(language, lambda row: f"record {row}")
        rows: dict[str, list[int]] = {}
        for key, each in self._rows.items():
            rows.setdefault(table.benchmark.split_name(key), []).extend(each)
        arrays = {name: np.array(each) for name, each in rows.items()}
        dataset = Dataset(table, arrays, {"dataset": str(path)}, stated_hold_outs(self._header))
        return dataset, {name: [self._answers[row] for row in rows[name]] for name in dataset}


def _scene_of(record: dict[str, Any]) -> Any:
    situation = record["situation"]
    if isinstance(situation, list) and situation and isinstance(situation[0], dict):
        situation = situation[0]
    example = {"command": record["input"], "situation": situation}
    return parse_record(example | {"target_commands": record.get("target")})


class _KnownScenes:
    """Records that answer the examples of a given data set, by index or by their scene."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._answers: dict[str, dict[int, _Answer]] = {}
        self._places: dict[str, dict[bytes, list[int]]] = {}

    def _by_scene(self, record: dict[str, Any], name: str) -> list[int]:
        if name not in self._places:
            places = self._places.setdefault(name, {})
            scenes, commands = self._dataset[name].scenes, self._dataset[name].commands
            for i, command in enumerate(scenes.command_ids.tolist()):
                key = _key(commands[command], scenes.cells[i], scenes.boxes[i], scenes.poses[i])
                places.setdefault(key, []).append(i)
        scene = _scene_of(record)
        words = self._dataset.benchmark.grammar.tokenize(scene.command)
        return self._places[name].get(_key(words, scene.cells, scene.boxes or b"", scene.agent), [])

    def _locate(self, record: dict[str, Any]) -> tuple[Examples, list[int]]:
        dataset, split = self._dataset, record.get("split")
        if "index" in record or "situation" not in record:
            if split is None:
                raise GscanError("it names no split; add the key 'split', or give --split")
            examples = dataset.nonempty(str(split))
            index = whole_number("index", number(record["index"]), 0, len(examples) - 1)
            if "input" in record and command_words(record["input"]) != examples[index].command:
                raise GscanError(
                    f"its command is not that of example {index} of {examples.name}. "
                    "Give the data, and the options, on which the predictions were made"
                )
            return examples, [index]
        for name in [*dataset.test_splits, *dataset] if split is None else [str(split)]:
            if indices := self._by_scene(record, dataset[name].name):
                return dataset[name], indices
        raise GscanError(
            f"its command and scene are not in {split or 'any split'} of this data. "
            "Give the data on which the predictions were made, or leave --dataset out"
        )

    def add(self, record: dict[str, Any]) -> None:
        answer, (examples, indices) = _answer(record), self._locate(record)
        answers = self._answers.setdefault(examples.name, {})
        for index in indices:
            if answers.setdefault(index, answer) != answer:
                raise GscanError(
                    f"it gives a second, different answer for example {index} of {examples.name}; "
                    "keep one"
                )

    def finish(self, path: PathLike) -> tuple[Dataset, dict[str, list[_Answer | None]]]:
        if not self._answers:
            raise GscanError("there are no predictions")
        dataset = self._dataset
        return dataset, {
            name: [self._answers[name].get(index) for index in range(len(dataset[name]))]
            for name in dataset
            if name in self._answers
        }


def _key(words: tuple[str, ...], cells: Any, boxes: Any, pose: Any) -> bytes:
    boxes = bytes(boxes)
    return ",".join(words).encode() + bytes(cells) + bytes(pose) + (boxes if any(boxes) else b"")


def _summary(examples: Examples, given: list[_Answer | None], dataset: Dataset) -> dict[str, Any]:
    answers = [answer or _Answer() for answer in given]
    predictions = Ragged.of(answer.actions for answer in answers)
    # The file's author chose the step limit; ours must not cut a prediction short.
    steps = int(predictions.lengths.max()) + 1
    rows = min(BATCH_SIZE, _ACTIONS_A_BATCH // steps)
    replayed = roll_out(Replay(predictions), examples, max_steps=steps, batch_size=rows)
    stopped = np.array([answer.stopped for answer in answers])
    odd = np.array([answer.odd for answer in answers])
    replayed = replace(
        replayed,
        stopped=replayed.stopped & stopped,
        exact_match=replayed.exact_match & stopped & ~odd,
        goal_reached=replayed.goal_reached & stopped & ~odd,
    )
    reasons = caveats(examples, dataset.held_out)
    counts = {"odd_tokens": int(odd.sum()), "missing": given.count(None)}
    return summarize(replayed, reasons) | {key: count for key, count in counts.items() if count}


def score_predictions(
    path: PathLike,
    dataset: Dataset | PathLike | None = None,
    *,
    split: str | None = None,
    label: str | None = None,
    training_seed: int | None = None,
) -> Result:
    """Score a model that ran elsewhere, by replaying its `predict.json`.

    The scores written in the file are ignored. An answer ends at its end token, and any other token
    that is no action makes that example wrong.

    Args:
        dataset: takes answers and splits from this data, and scores each answered split whole. A
            record then needs only `split`, `index` and `prediction`.
        split: the split of records that name none. Without it or a `dataset`, they are scored
            together, under the name "predictions".
        label: what a report calls the model; results with one label are averaged.
        training_seed: the seed with which the model was trained.
    """
    if dataset is not None and not isinstance(dataset, Dataset):
        dataset = load(dataset)
    records = _OwnScenes() if dataset is None else _KnownScenes(dataset)
    with open_text(Path(path).expanduser()) as file:
        for row, record in enumerate(_each_record(JsonStream(file))):
            try:
                if not isinstance(record, dict):
                    raise GscanError(f"a record is a JSON object, not {brief(record)}")
                if "examples" in record and "prediction" not in record:
                    raise GscanError("this is a data set, not a predict.json")
                records.add(record if split is None else {"split": split} | record)
            except GscanError as error:
                raise GscanError(f"record {row}: {error}") from None
            except KeyError as error:
                raise GscanError(f"record {row}: the key {error} is missing") from None
        dataset, answers = records.finish(path)
    splits = {name: _summary(dataset[name], each, dataset) for name, each in answers.items()}
    about = {"agent": Path(path).name, "from_predictions": True}
    return Result.of(dataset, splits, label, training_seed, **about)
