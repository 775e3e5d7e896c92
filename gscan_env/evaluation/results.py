"""The result document: what `evaluate` returns and `--json` writes."""

import base64
import os
import platform
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, NonNegativeInt, PositiveInt
from typing_extensions import TypedDict

from gscan_env.data.benchmark import TRAIN, Condition, benchmark_named
from gscan_env.data.conditions import clause_attributes, spelled_alike
from gscan_env.data.dataset import Dataset
from gscan_env.data.selection import Examples
from gscan_env.evaluation.failures import FAILURE_KINDS
from gscan_env.evaluation.sections import NoteSection, StoredSection
from gscan_env.loading.spec import DataSpec
from gscan_env.records import differences as names
from gscan_env.records.differences import Fact, code_fact, data_fact, digest_of, file_name
from gscan_env.records.stored import Document
from gscan_env.records.training import RunRecord, TrainingData, setting_facts
from gscan_env.utils.errors import GscanError, unknown, whole_number
from gscan_env.utils.extras import require_extra
from gscan_env.utils.tables import TextTable, noted

RESULT_FORMAT = "gscan-env result"
METRICS = ("exact_match", "token_accuracy", "goal_reached")
NUMBERS = ("examples", *METRICS)
UNCHECKED = "Not checked: the training data is unknown, so no leak could be found."
BREAKDOWNS = ("verb", "adverb", "phrase", "direction", "distance", "length")
"""A benchmark with clauses adds the relation and the pattern."""
ATTRIBUTES = (*BREAKDOWNS, "target_color", "target_size", "target_shape")
_COUNTS = {
    "odd_tokens": "Answers with a token that is no action, each counted as wrong",
    "unreadable": "Replies that could not be read, each counted as wrong",
}


def hardware() -> str:
    name = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).is_file():
        models = [
            line for line in info.read_text("utf-8").splitlines() if line.startswith("model name")
        ]
        name = models[0].partition(":")[2].strip() if models else name
    return f"{name}, {os.cpu_count()} cores, {platform.system()}"


def pack_outcomes(examples: Examples, **columns: np.ndarray) -> dict[str, str]:
    packed = {k: base64.b64encode(zlib.compress(v.tobytes())).decode() for k, v in columns.items()}
    return {"examples": examples.digest, **packed}


def chosen_examples(
    dataset: Dataset,
    splits: Iterable[str] | str | None,
    limit: int | None = None,
    seed: int = 0,
    filter: Mapping[str, Any] | None = None,
) -> dict[str, Examples]:
    """What gets scored of each split."""
    names = [splits] if isinstance(splits, str) else list(splits or dataset.test_splits)
    if not names:
        filled = " or ".join(name for name in dataset if len(dataset[name]))
        raise GscanError(
            f"{dataset.source['dataset']} has no test examples; name a split: {filled}"
        )
    parts = (dataset.nonempty(name).filter(**(filter or {})) for name in names)
    return {part.name: part.sample(limit, seed) for part in parts}


class Scores(TypedDict):
    """One split of a result. A policy's `diagnose` may add entries."""

    __pydantic_config__ = ConfigDict(extra="allow", allow_inf_nan=False)  # type: ignore[misc]
    examples: PositiveInt
    exact_match: float
    token_accuracy: float | None
    goal_reached: float | None
    obeyed: float | None
    command_reward: float | None
    """These four are None in a quick result, and the last two in one from before version 4."""
    caveats: list[str]
    checked: bool
    """False if the training data is unknown, so that no caveat about it could be found."""
    breakdowns: dict[str, dict[str, dict[str, int | float | None]]]
    failures: dict[str, dict[str, Any]]
    endings: dict[str, dict[str, Any]]
    paths: dict[str, list[str]]
    outcomes: dict[str, str] | None


class _AtHand(dict[str, Examples]):
    def __eq__(self, other: object) -> bool:
        return True  # a result equals its stored copy


class Result(Document):
    """The scores of one agent on one data set, with the record of all that made them.

    It reads as its JSON does: `result["splits"]["random"]["exact_match"]`.
    """

    model_config = ConfigDict(extra="allow")
    format: str = RESULT_FORMAT
    version: int = 4
    release: str = ""
    hardware: str = ""
    command: str = ""
    agent: str = ""
    opened_as: list[str] = []
    """The agent's name and options, as `gscan watch` takes them."""
    label: str = ""
    training_seed: NonNegativeInt | None = None

    training: RunRecord | None = None
    trained_on: list[TrainingData] = []
    """What an own loop was said to have trained on."""
    weights: str | None = None
    """The checksum of the weights, or of a file of predictions."""
    code: dict[str, str] | None = {}
    """As it was when the agent was scored."""
    settings: dict[str, Any] = {}
    """The arguments of a policy's factory."""
    contents: dict[str, str | None] = {}
    neutral_settings: list[str] = []
    """The settings that cannot change an answer, such as a number of workers."""
    identity: dict[str, Any] = {}
    """What the policy found out about itself while it was scored, such as the served model."""
    answers_id: str | None = None
    """Results that have the same one share their stored answers, and so are a single run."""
    usage: dict[str, int] = {}
    """Counts of the work that the policy did, such as the requests that it sent."""
    support: dict[str, Any] = {}
    """How solved examples were drawn for each question, if any were."""
    train_at_scoring: str | None = None
    """The fingerprint of the data that it was given, where that has another train than `data`."""
    observation: str = "grid"
    observation_asked: str | None = None

    decoding: str = ""
    """Such as "beam 4"; empty for the agent's usual way."""
    quick: bool = False
    benchmark: str
    data: dict[str, Any]
    fingerprint: str
    held_out: dict[str, Condition]
    filter: dict[str, Any] = {}
    subset: str | None = None
    """A digest of the examples, if neither a filter nor a sample chose them."""
    limit: int | None = None
    seed: int = 0

    analysis: dict[str, Any] = {}
    sections: list[StoredSection] = []
    splits: dict[str, Scores] = {}
    _chosen: _AtHand = _AtHand()

    @classmethod
    def of(cls, dataset: Dataset, chosen: Mapping[str, Examples], **about: Any) -> "Result":
        """A result on some data, as yet without scores."""
        about |= {"release": version("gscan-env"), "hardware": hardware(), "data": dataset.source}
        about |= {"benchmark": dataset.benchmark.name, "fingerprint": dataset.fingerprint}
        if dataset.original and TRAIN not in chosen:
            about["data"] = {k: v for k, v in dataset.source.items() if k != "train_fraction"}
            about["train_at_scoring"] = None if about.get("training") else dataset.fingerprint
            about["fingerprint"] = dataset.original
        if about.get("training_seed") is not None:
            about["training_seed"] = whole_number("training_seed", about["training_seed"], 0)
        about |= {"label": str(about["label"]), "held_out": dataset.held_out}
        return cls.model_validate(about).changed(splits=dict.fromkeys(chosen))

    def facts(self) -> dict[str, Fact]:
        """All that decides its scores."""
        run = self.training.facts() if self.training else {}
        own = {k: spelled_alike(c) for k, c in self.held_out.items() if not self.letter(k)}
        data = self.fingerprint + (f" with {digest_of(own)[:6]}" if own else "")
        kind = "predictions" if "from_predictions" in self else self.agent.rpartition(":")[2]
        facts = {names.KIND: Fact(kind), names.CODE: code_fact(self.code)} | run
        facts |= setting_facts(self.settings, self.contents, [])
        for name in self.neutral_settings:
            facts.pop(f"setting {name}", None)
        # A result that is only planned has no identity yet, which is no difference.
        facts |= {name: Fact.of(value, default=True) for name, value in self.identity.items()}
        edited = self.training and self.code != self.training.code
        return facts | {
            "code at scoring": code_fact(self.code) if edited else Fact("as in training"),
            "own training data": Fact.of([each.fingerprint for each in self.trained_on]),
            "train at scoring": Fact(self.train_at_scoring or "as in the data"),
            "support": Fact(", ".join(f"{k} {v}" for k, v in self.support.items()) or "none"),
            "observation": Fact(self.observation_asked or "grid"),
            "decoding": Fact((self.decoding or "greedy") + ", quick" * self.quick),
            names.SEED: Fact.of(self.training_seed),
            names.WEIGHTS: Fact(self.weights or (None if run or kind == "predictions" else "none")),
            names.DATA: data_fact(data, self.data, self.held_out),
            names.SAMPLE: Fact(f"of {self.limit:,} by seed {self.seed}" if self.limit else "none"),
            names.PART: Fact(self.subset or spelled_alike(self.filter) or "all"),
            names.SPLITS: Fact(" ".join(sorted(self.splits))),
        }

    def letter(self, split: str) -> str:
        """What papers call a split; nothing for a user's own hold-out."""
        return benchmark_named(self.benchmark).letter(split, self.held_out)

    def split_name(self, alias: str) -> str:
        """The name of one of its splits, from a name, a letter or an official key."""
        name = alias if alias in self.splits else benchmark_named(self.benchmark).split_name(alias)
        if name not in self.splits:
            raise GscanError(unknown("split of this result", alias, self.splits))
        return name

    @property
    def notes(self) -> list[str]:
        """The sentences that stand beside the agent's scores."""
        return [f"{s.title}: {s.text}" for s in self.sections if isinstance(s, NoteSection)]

    def remarks(self, split: str) -> list[str]:
        """All that a reader must know of one score: its caveats, and what was not counted."""
        scores: Mapping[str, Any] = self.splits[split]
        counts = [f"{text}: {scores[key]:,}." for key, text in _COUNTS.items() if scores.get(key)]
        caveats = [f"Caveat: {caveat}" for caveat in scores["caveats"]]
        return [*caveats, *counts, *[UNCHECKED] * (not scores["checked"])]

    def split_label(self, split: str) -> str:
        """The one name that a split has throughout a report."""
        return self.letter(split) or split

    def _unpacked(self, split: str, column: str, size: int) -> np.ndarray | None:
        if column not in (outcomes := self.splits[split]["outcomes"] or {}):
            return None
        with suppress(ValueError, zlib.error):
            packed = base64.b64decode(outcomes[column])
            if len(values := zlib.decompressobj().decompress(packed, size + 1)) == size:
                return np.frombuffer(values, np.uint8)
        raise GscanError(f"the outcomes of {self.label} are damaged; evaluate again")

    def outcomes(self, split: str) -> np.ndarray | None:
        """Whether each example was an exact match; None if that was never recorded."""
        count = self.splits[split]["examples"]
        bits = self._unpacked(split, "exact_match", -(-count // 8))
        return None if bits is None else np.unpackbits(bits, count=count).astype(bool)

    def examples(self, split: str) -> Examples | None:
        """What was scored of a split; None if that is not at hand, or was never recorded."""
        digest = (self.splits[split]["outcomes"] or {}).get("examples")
        with suppress(GscanError, OSError):
            if (found := self._chosen.get(split)) is None:
                data = DataSpec.of(self.data).load(quiet=True)
                found = chosen_examples(data, split, self.limit, self.seed, self.filter)[split]
            return found if found.digest == digest else None
        return None

    def with_examples(self, chosen: Mapping[str, Examples]) -> "Result":
        """It keeps these at hand while it is in memory, since they may exist nowhere else."""
        self._chosen = _AtHand(chosen)
        return self

    def _each_example(self, split: str) -> dict[str, Any]:
        examples, right = self.examples(split), self.outcomes(split)
        if examples is None or right is None:
            raise GscanError(
                f"the examples of {split} are not at hand, or their outcomes were never recorded. "
                "Put the data back, or evaluate again"
            )
        said = np.array([" ".join(words) for words in examples.commands], object)
        columns = {"index": examples.indices, "command": said[examples.command_ids]}
        for name in (*ATTRIBUTES, *clause_attributes(examples)):
            values, which = examples.attribute(name)
            columns[name] = values[which]
        failures = np.full(len(right), None, object)
        kinds = self._unpacked(split, "failure", int((~right).sum()))
        failures[~right] = (
            "unknown" if kinds is None else np.take(FAILURE_KINDS, kinds, mode="clip")
        )
        return columns | {"exact_match": right, "failure": failures}

    def to_frame(self, by: str | None = None) -> Any:
        """A pandas data frame with a row for each split, or for each value of a breakdown in it.

        With `by="example"`, each example has a row, with its attributes and its kind of failure.
        """
        require_extra("notebook", "a data frame")
        import pandas as pd

        frames = []
        for split, scores in self.splits.items():
            parts: Any = scores["breakdowns"].get(by) if by else {None: scores}
            if by == "example":
                columns = self._each_example(split)
            elif parts is None:
                raise GscanError(unknown("breakdown", by, ["example", *scores["breakdowns"]]))
            else:
                columns = {by: list(parts)} if by else {}
                columns |= {key: [part[key] for part in parts.values()] for key in NUMBERS}
            about = {"agent": self.label, "seed": self.training_seed, "split": split}
            remarks = {"caveats": " ".join(scores["caveats"]), "checked": scores["checked"]}
            frames.append(pd.DataFrame(about | columns | remarks))
        return pd.concat(frames, ignore_index=True)

    def table(self) -> TextTable:
        """Each split's scores, with its caveats and with what is built into the agent."""
        rows = []
        for name, scores in self["splits"].items():
            title = benchmark_named(self.benchmark).title_of(name, self.held_out)
            rows.append([noted(title, self.remarks(name)), *(scores[key] for key in NUMBERS)])
        title = (
            f"{self.label} on {file_name(self.data['dataset'])} (fingerprint {self.fingerprint})"
        )
        notes = self.notes
        if self.usage:
            counts = ", ".join(f"{what}: {count:,}" for what, count in self.usage.items())
            notes.append(f"{counts[0].upper()}{counts[1:]}.")
        return TextTable(title, ["split", *(n.replace("_", " ") for n in NUMBERS)], rows, notes)

    def _repr_html_(self) -> str:
        return self.table().to_html()
