"""Finds the example that each record of a predictions file answers.

Either the records bring their own scenes (`ExamplesInFile`), or they point into a dataset that the
user names (`ExamplesInDataset`). Both take records one by one with `add`, and then `finish`.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gscan_env.data import worlds
from gscan_env.data.builder import TableBuilder
from gscan_env.data.checks import command_words, number
from gscan_env.data.conditions import SHOTS
from gscan_env.data.dataset import Dataset
from gscan_env.data.example import Example, layers_of
from gscan_env.data.formats.lexicon import Glosses, language_of, stated_benchmark, stated_hold_outs
from gscan_env.data.formats.records import parse_record
from gscan_env.data.selection import Examples, part_caveat
from gscan_env.evaluation.prediction_answers import Answer, read_answer
from gscan_env.evaluation.prediction_selection import (
    SELECTION_KEY,
    Selection,
    common_selection,
    recognize_sample,
)
from gscan_env.utils.errors import GscanError, brief, whole_number
from gscan_env.utils.files import PathLike

UNNAMED_SPLIT = "predictions"
_ASK_FOR_SAME_DATA = (
    "Give the data, and the options such as --k, on which the predictions were made"
)


class AnsweredSplit(NamedTuple):
    """The examples of one split that are to be scored."""

    examples: Examples
    answers: list[Answer | None]
    """One for each example; None where the file has no answer."""
    caveats: list[str]
    selection: Selection
    """How they were picked from the whole split."""


def _scene_of(record: dict[str, Any]) -> Example:
    """Read a record's scene, which a `predict.json` stores under other keys than a dataset."""
    situation = record["situation"]
    # The authors' code writes a batch of one situation.
    if isinstance(situation, list) and situation and isinstance(situation[0], dict):
        situation = situation[0]
    return parse_record(
        {
            "command": record["input"],
            "situation": situation,
            "target_commands": record.get("target"),
        }
    )


class ExamplesInFile:
    """Builds a dataset from records that hold their own scenes and target actions."""

    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._builder = TableBuilder()
        self._glosses = Glosses()
        self._first_record: dict[str, Any] = {}
        # These three have an entry for each record.
        self._split_keys: list[str] = []
        self._answers: list[Answer] = []
        self._out_of: list[Any] = []

    def add(self, record: dict[str, Any]) -> None:
        """Take in the next record."""
        if "situation" not in record and "index" in record:
            raise GscanError("it names its example by index, so give the data with --dataset")
        scene = _scene_of(record)

        if not self._answers:
            # The first record doubles as the file's header. The symbols in its derivation show
            # which benchmark the file belongs to.
            self._first_record = record
            self._builder.keys.update(re.findall(r"[\w$]+", str(record.get("derivation"))))

        self._builder.add(scene)
        self._glosses.add(scene.command, record.get("meaning"))
        self._split_keys.append(str(record.get("split", UNNAMED_SPLIT)).strip())
        self._answers.append(read_answer(record))
        self._out_of.append(record.get("out_of"))

    def finish(self) -> tuple[Dataset, list[AnsweredSplit]]:
        """Return the dataset that the records make up, and its splits with their answers."""
        language = language_of(self._first_record, self._glosses)
        benchmark = stated_benchmark(self._first_record)
        table = self._builder.build(language, lambda row: f"record {row}", benchmark)

        # Several keys, such as "A" and "test", can name the same split.
        name_of_key = {key: table.benchmark.split_name(key) for key in set(self._split_keys)}
        rows: dict[str, list[int]] = {}
        for row, key in enumerate(self._split_keys):
            rows.setdefault(name_of_key[key], []).append(row)

        dataset = Dataset(
            table,
            {name: np.array(split_rows) for name, split_rows in rows.items()},
            {"dataset": str(self._path)},
            stated_hold_outs(self._first_record),
        )
        return dataset, [self._answered(examples) for examples in dataset.values()]

    def _answered(self, examples: Examples) -> AnsweredSplit:
        # Only a file that we wrote says how many examples make up the split, or its sample.
        out_of = self._out_of[examples.rows[0]]
        is_official_split = bool(examples.benchmark.split(examples.name).letter)
        caveats = []
        if out_of is None and is_official_split:
            caveats.append(
                "Nothing shows that these examples are the whole split. Score with --dataset."
            )
        elif isinstance(out_of, int) and len(examples) < out_of:
            caveats.append(part_caveat({}))

        answers: list[Answer | None] = [self._answers[row] for row in examples.rows]
        selection = Selection.from_json(self._first_record.get(SELECTION_KEY) or {})
        return AnsweredSplit(examples, answers, caveats, selection)


def _question_key(words: tuple[str, ...], cells: Any, boxes: Any, pose: Any) -> bytes:
    """Return bytes that are equal for the same command in the same scene."""
    key = ",".join(words).encode() + bytes(cells) + bytes(pose)
    # A scene without boxes has either zeros or nothing in their place.
    boxes = bytes(boxes)
    if any(boxes):
        key += boxes
    return key


def _indices_by_question(examples: Examples) -> dict[bytes, list[int]]:
    """Return the indices at which each question stands in a split. Some occur twice."""
    scenes = examples.scenes
    indices: dict[bytes, list[int]] = {}
    for i, command_id in enumerate(scenes.command_ids.tolist()):
        words = examples.commands[command_id]
        key = _question_key(words, scenes.cells[i], scenes.boxes[i], scenes.poses[i])
        indices.setdefault(key, []).append(i)
    return indices


class ExamplesInDataset:
    """Matches records to the examples of a dataset, by their index or else by their scene."""

    def __init__(self, dataset: Dataset, filter: Mapping[str, Any]) -> None:
        self._dataset = dataset
        self._filter = filter
        """The filter that the user says the answered examples meet. It may be empty."""
        self._answers: dict[str, dict[int, Answer]] = {}
        """For each split, the answers by the index of their example."""
        self._questions: dict[str, dict[bytes, list[int]]] = {}
        """`_indices_by_question` of each split that has been searched."""
        self._unverified: set[str] = set()
        """The splits with a record that has only an index, and nothing to check it against."""
        self._selections: dict[str, Selection] = {}
        """The distinct selections that the records state, by their text."""

    def add(self, record: dict[str, Any]) -> None:
        """Take in the next record."""
        answer = read_answer(record)
        fingerprint = self._dataset.fingerprint
        if record.get("fingerprint", fingerprint) != fingerprint:
            raise GscanError(
                f"it answers the data with the fingerprint {brief(record['fingerprint'])}, and "
                f"this is {fingerprint}. {_ASK_FOR_SAME_DATA}"
            )

        stated = record.get(SELECTION_KEY)
        if stated is not None and repr(stated) not in self._selections:
            self._selections[repr(stated)] = Selection.from_json(stated)

        if "index" in record or "situation" not in record:
            split, indices = self._find_by_index(record)
        else:
            split, indices = self._find_by_scene(record)

        answers = self._answers.setdefault(split, {})
        for index in indices:
            if answers.get(index, answer) != answer:
                raise GscanError(
                    f"it gives a second, different answer for example {index} of {split}; keep one"
                )
            answers[index] = answer

    def _find_by_index(self, record: dict[str, Any]) -> tuple[str, list[int]]:
        """Return the name of the record's split, and its index there."""
        if record.get("split") is None:
            raise GscanError("it names no split; add the key 'split', or give --split")
        examples = self._dataset.nonempty(str(record["split"]))
        index = whole_number("index", number(record["index"]), 0, len(examples) - 1)

        if "input" in record and command_words(record["input"]) != examples[index].command:
            raise GscanError(
                f"its command is not that of example {index} of {examples.name}. "
                f"{_ASK_FOR_SAME_DATA}"
            )
        if "input" not in record and "fingerprint" not in record:
            self._unverified.add(examples.name)
        return examples.name, [index]

    def _find_by_scene(self, record: dict[str, Any]) -> tuple[str, list[int]]:
        """Return the first split that has the record's question, and its indices there."""
        dataset = self._dataset
        scene = _scene_of(record)
        words = dataset.benchmark.grammar.tokenize(scene.command)
        try:
            cells, boxes = layers_of(scene, dataset.world)
        except GscanError:
            raise GscanError(
                f"its scene does not fit this data's world of {worlds.in_words(dataset.world)}. "
                f"{_ASK_FOR_SAME_DATA}"
            ) from None
        key = _question_key(words, cells, boxes, scene.agent)

        split = record.get("split")
        candidates = [*dataset.test_splits, *dataset] if split is None else [str(split)]
        for candidate in candidates:
            examples = dataset[candidate]
            if examples.name not in self._questions:
                self._questions[examples.name] = _indices_by_question(examples)
            if key in self._questions[examples.name]:
                return examples.name, self._questions[examples.name][key]
        raise GscanError(
            f"its command and scene are not in {split or 'any split'} of this data. "
            "Give the data on which the predictions were made, or leave --dataset out"
        )

    def finish(self) -> tuple[Dataset, list[AnsweredSplit]]:
        """Return the dataset, and each split that has an answer."""
        if not self._answers:
            raise GscanError("there are no predictions")
        for name in self._unverified:
            self._check_indices_are_safe(name)

        if self._selections:
            selection = common_selection(self._selections.values())
            if self._filter and self._filter != selection.filter:
                raise GscanError(
                    f"its records state the filter {selection.filter}. Leave --filter out"
                )
        else:
            selection = recognize_sample(self._dataset, self._answers, self._filter)
        names = [name for name in self._dataset if name in self._answers]
        return self._dataset, [self._answered(name, selection) for name in names]

    def _check_indices_are_safe(self, name: str) -> None:
        """Refuse bare indices that may have been made with another k.

        Shots are examples that move from a split to train, so another k shifts the indices. Only
        answers that fill such a split show that its size is the same.
        """
        answered, size = len(self._answers[name]), len(self._dataset[name])
        if answered < size and SHOTS in self._dataset.held_out.get(name, {}):
            raise GscanError(
                f"it answers {answered:,} of the {size:,} examples of {name}, whose indices shift "
                f"with its shots. {_ASK_FOR_SAME_DATA}, or give each record its data's fingerprint"
            )

    def _answered(self, name: str, selection: Selection) -> AnsweredSplit:
        examples = selection.apply(self._dataset[name])
        indices = examples.indices.tolist()
        outside = self._answers[name].keys() - set(indices)
        if outside:
            raise GscanError(
                f"it answers example {min(outside)} of {name}, which is not in the selection that "
                "its records or --filter state. Score each export's answers in a file of their own"
            )

        answers = [self._answers[name].get(index) for index in indices]
        missing = answers.count(None)
        caveats = [f"{missing:,} examples have no answer, and count as wrong."] if missing else []
        return AnsweredSplit(examples, answers, caveats, selection)
