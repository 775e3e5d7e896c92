"""Scores anyone's `predict.json`, with its own scenes or against a given data set."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gscan_env.chat.replies import FAULTS, Reply, read_reply, reply_caveats
from gscan_env.core.world import DONE, STAY, action_of, tokens_of
from gscan_env.data.builder import SceneBuilder
from gscan_env.data.conditions import SHOTS
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.data.formats.lexicon import Glosses, language_of, stated_hold_outs
from gscan_env.data.formats.records import parse_record
from gscan_env.data.formats.sources import open_text
from gscan_env.data.ragged import Ragged
from gscan_env.data.scene import MAX_ACTIONS, command_words, number
from gscan_env.data.selection import Examples, part_caveat
from gscan_env.data.storage import Table
from gscan_env.evaluation.caveats import caveats
from gscan_env.evaluation.policy import BATCH_SIZE, Origin, Replay
from gscan_env.evaluation.results import Result
from gscan_env.evaluation.rollout import roll_out
from gscan_env.evaluation.scores import plan_result, summarize
from gscan_env.loading.spec import load
from gscan_env.utils.errors import GscanError, brief, whole_number
from gscan_env.utils.files import PathLike, file_digest

UNNAMED_SPLIT = "predictions"
_ACTIONS_A_BATCH = 2**20
"""A batch has room for the longest answer in every row, so long answers make batches smaller."""
_SAME_DATA = "Give the data, and the options such as --k, on which the predictions were made"
_START_TOKENS = ("<sos>", "<start>", "<bos>", "<s>")
_END_TOKENS = ("<eos>", "<end>", "</s>")


class _Answer(NamedTuple):
    actions: bytes = b""
    stopped: bool = False
    odd: bool = False
    """It has a token that is no action, which stands as a `stay` here."""
    fault: str | None = None
    """For a raw reply: why it gave no actions, or nothing if it did."""


def _answer(record: dict[str, Any]) -> _Answer:
    if "reply" in record and "prediction" not in record:
        if not isinstance(text := record["reply"], str | None):
            raise GscanError(f"a reply is the model's text, not {brief(text)}")
        reading = read_reply(Reply(text, record.get("finish_reason"), record.get("refusal")))
        if isinstance(reading, str):
            return _Answer(fault=reading)
        return _answer({"prediction": reading})._replace(fault="")
    actions, odd = bytearray(), False
    for position, token in enumerate(tokens_of(record["prediction"])):
        word = token.strip().lower() if isinstance(token, str) else token
        if position or word not in _START_TOKENS:
            try:
                action = DONE if word in _END_TOKENS else action_of(token)
            except GscanError:
                action, odd = STAY, True
            if action == DONE:
                break
            actions.append(action)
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
        self._builder, self._glosses = SceneBuilder(), Glosses()
        self._header: dict[str, Any] = {}
        self._rows: dict[str, list[int]] = {}
        self._answers: list[_Answer] = []
        self._out_of: dict[int, Any] = {}

    def add(self, record: dict[str, Any]) -> None:
        if "situation" not in record and "index" in record:
            raise GscanError("it names its example by index, so give the data with --dataset")
        scene = _scene_of(record)
        if not self._answers:
            self._header = record
            self._builder.keys.update(re.findall(r"[\w$]+", str(record.get("derivation"))))
        self._builder.add(scene)
        self._glosses.add(scene.command, record.get("meaning"))
        row = len(self._answers)
        self._rows.setdefault(str(record.get("split", UNNAMED_SPLIT)), []).append(row)
        self._out_of[row] = record.get("out_of")
        self._answers.append(_answer(record))

    def finish(self, path: PathLike) -> tuple[Dataset, dict[str, list[_Answer | None]]]:
        language = language_of(self._header, self._glosses)
        table = Table.build(*self._builder.finish(language, lambda row: f"record {row}"))
        rows: dict[str, list[int]] = {}
        for key, each in self._rows.items():
            rows.setdefault(table.benchmark.split_name(key), []).extend(each)
        arrays = {name: np.array(each) for name, each in rows.items()}
        dataset = Dataset(table, arrays, {"dataset": str(path)}, stated_hold_outs(self._header))
        return dataset, {name: [self._answers[row] for row in rows[name]] for name in dataset}

    def doubts(self, examples: Examples) -> list[str]:
        """Only a file of ours says how many examples make its split, or its seeded sample."""
        whole = self._out_of[examples.rows[0]]
        if whole is None and examples.table.benchmark.split(examples.name).letter:
            return ["Nothing shows that these examples are the whole split. Score with --dataset."]
        return [part_caveat({})] * (isinstance(whole, int) and len(examples) < whole)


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
        self._by_index_alone: set[str] = set()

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
        if record.get("fingerprint", dataset.fingerprint) != dataset.fingerprint:
            raise GscanError(
                f"it answers the data with the fingerprint {brief(record['fingerprint'])}, and "
                f"this is {dataset.fingerprint}. {_SAME_DATA}"
            )
        if "index" in record or "situation" not in record:
            if split is None:
                raise GscanError("it names no split; add the key 'split', or give --split")
            examples = dataset.nonempty(str(split))
            index = whole_number("index", number(record["index"]), 0, len(examples) - 1)
            if "input" in record and command_words(record["input"]) != examples[index].command:
                raise GscanError(
                    f"its command is not that of example {index} of {examples.name}. {_SAME_DATA}"
                )
            if record.keys().isdisjoint(("input", "fingerprint")):
                self._by_index_alone.add(examples.name)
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
        for name in self._by_index_alone:
            given, size = len(self._answers[name]), len(dataset[name])
            if SHOTS in dataset.held_out.get(name, {}) and given < size:
                raise GscanError(
                    f"it answers {given:,} of the {size:,} examples of {name}, whose indices shift "
                    f"with its shots. {_SAME_DATA}, or give each record its data's fingerprint"
                )
        return dataset, {
            name: [self._answers[name].get(index) for index in range(len(dataset[name]))]
            for name in dataset
            if name in self._answers
        }

    def doubts(self, examples: Examples) -> list[str]:
        missing = len(examples) - len(self._answers[examples.name])
        return [f"{missing:,} examples have no answer, and count as wrong."] * bool(missing)


def _key(words: tuple[str, ...], cells: Any, boxes: Any, pose: Any) -> bytes:
    boxes = bytes(boxes)
    return ",".join(words).encode() + bytes(cells) + bytes(pose) + (boxes if any(boxes) else b"")


def _summary(examples: Examples, given: list[_Answer | None], reasons: list[str]) -> Any:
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
    counts = {"odd_tokens": int(odd.sum()), "missing": given.count(None)}
    counts = {key: count for key, count in counts.items() if count}
    if faults := [answer.fault for answer in answers if answer.fault is not None]:
        counts |= {fault: faults.count(fault) for fault in FAULTS}
    return summarize(replayed, reasons + reply_caveats(counts)) | counts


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
    with open_text(file_path := Path(path).expanduser()) as file:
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
    chosen = {name: dataset[name] for name in answers}
    origin = Origin(weights=file_digest(file_path) if file_path.is_file() else None)
    about = {"agent": file_path.name, "label": label, "training_seed": training_seed}
    result = plan_result(dataset, chosen, origin, from_predictions=True, **about)
    for name, each in chosen.items():
        reasons = [*records.doubts(each), *caveats(each, dataset)]
        result.splits[name] = _summary(each, answers[name], reasons)
    return result
