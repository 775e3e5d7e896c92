"""The result document: what `evaluate` returns and `--json` writes."""

import base64
import hashlib
import os
import platform
import zlib
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, NonNegativeInt, PositiveInt
from typing_extensions import TypedDict

from gscan_env.data.benchmark import Condition, benchmark_named
from gscan_env.data.conditions import spelled_alike
from gscan_env.data.dataset import Dataset
from gscan_env.data.selection import Examples
from gscan_env.evaluation.sections import NoteSection, StoredSection
from gscan_env.records import differences as names
from gscan_env.records.differences import Fact, code_fact, data_fact, digest_of, file_name
from gscan_env.records.stored import Document
from gscan_env.records.training import RunRecord, TrainingData, setting_facts
from gscan_env.support.errors import GscanError, unknown, whole_number
from gscan_env.support.extras import require_extra
from gscan_env.support.tables import TextTable, noted

RESULT_FORMAT = "gscan-env result"
METRICS = ("exact_match", "token_accuracy", "goal_reached")
NUMBERS = ("examples", *METRICS)
UNCHECKED = "Not checked: the training data is unknown, so no leak could be found."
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


def examples_digest(examples: Examples) -> str:
    """Equal for the same examples in the same order."""
    return hashlib.sha256(examples.table.facts["digest"][examples.rows].tobytes()).hexdigest()[:16]


def pack_outcomes(examples: Examples, exact_match: np.ndarray) -> dict[str, str]:
    bits = zlib.compress(np.packbits(exact_match).tobytes())
    return {"examples": examples_digest(examples), "exact_match": base64.b64encode(bits).decode()}


class Scores(TypedDict):
    """One split of a result. A policy's `diagnose` may add entries."""

    __pydantic_config__ = ConfigDict(extra="allow", allow_inf_nan=False)  # type: ignore[misc]
    examples: PositiveInt
    exact_match: float
    token_accuracy: float | None
    goal_reached: float | None
    """These two are None in a quick result."""
    caveats: list[str]
    checked: bool
    """False if the training data is unknown, so that no caveat about it could be found."""
    breakdowns: dict[str, dict[str, dict[str, int | float | None]]]
    failures: dict[str, dict[str, Any]]
    endings: dict[str, dict[str, Any]]
    paths: dict[str, list[str]]
    outcomes: dict[str, str] | None


class Result(Document):
    """The scores of one agent on one data set, with the record of all that made them.

    It reads as its JSON does: `result["splits"]["random"]["exact_match"]`.
    """

    model_config = ConfigDict(extra="allow")
    format: str = RESULT_FORMAT
    version: int = 3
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

    @classmethod
    def of(cls, dataset: Dataset, **about: Any) -> "Result":
        """A result on some data, as yet without scores."""
        about |= {"release": version("gscan-env"), "hardware": hardware(), "data": dataset.source}
        about |= {"benchmark": dataset.benchmark.name, "fingerprint": dataset.fingerprint}
        if about.get("training_seed") is not None:
            about["training_seed"] = whole_number("training_seed", about["training_seed"], 0)
        return cls.model_validate(
            about | {"label": str(about["label"]), "held_out": dataset.held_out}
        )

    def facts(self) -> dict[str, Fact]:
        """All that decides its scores."""
        run = self.training.facts() if self.training else {}
        own = {k: spelled_alike(c) for k, c in self.held_out.items() if not self.letter(k)}
        data = self.fingerprint + (f" with {digest_of(own)[:6]}" if own else "")
        kind = "predictions" if "from_predictions" in self else self.agent.rpartition(":")[2]
        facts = {names.KIND: Fact(kind), names.CODE: code_fact(self.code)} | run
        facts |= setting_facts(self.settings, self.contents, [])
        edited = self.training and self.code != self.training.code
        return facts | {
            "code at scoring": code_fact(self.code) if edited else Fact("as in training"),
            "own training data": Fact.of([each.fingerprint for each in self.trained_on]),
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

    def outcomes(self, split: str) -> np.ndarray | None:
        """Whether each example was an exact match; None if that was never recorded."""
        count, outcomes = self.splits[split]["examples"], self.splits[split]["outcomes"]
        if outcomes is None:
            return None
        with suppress(ValueError, KeyError, zlib.error):
            packed = base64.b64decode(outcomes["exact_match"])
            bits = np.frombuffer(zlib.decompressobj().decompress(packed, count // 8 + 1), np.uint8)
            if len(bits) * 8 >= count:
                return np.unpackbits(bits, count=count).astype(bool)
        raise GscanError(f"the outcomes of {self.label} are damaged; evaluate again")

    def to_frame(self, by: str | None = None) -> Any:
        """A pandas data frame with a row for each split, or for each value of a breakdown in it."""
        require_extra("notebook", "a data frame")
        import pandas as pd

        rows = []
        for split, scores in self.splits.items():
            if by is not None and by not in scores["breakdowns"]:
                raise GscanError(unknown("breakdown", by, scores["breakdowns"]))
            parts: Any = {None: scores} if by is None else scores["breakdowns"][by]
            for value, part in parts.items():
                row = {"agent": self.label, "seed": self.training_seed, "split": split}
                row |= ({} if by is None else {by: value}) | {key: part[key] for key in NUMBERS}
                caveats = " ".join(scores["caveats"])
                rows.append(row | {"caveats": caveats, "checked": scores["checked"]})
        return pd.DataFrame(rows)

    def table(self) -> TextTable:
        """Each split's scores, with its caveats and with what is built into the agent."""
        rows = []
        for name, scores in self["splits"].items():
            title = benchmark_named(self.benchmark).title_of(name, self.held_out)
            rows.append([noted(title, self.remarks(name)), *(scores[key] for key in NUMBERS)])
        title = (
            f"{self.label} on {file_name(self.data['dataset'])} (fingerprint {self.fingerprint})"
        )
        return TextTable(
            title, ["split", *(n.replace("_", " ") for n in NUMBERS)], rows, self.notes
        )

    def _repr_html_(self) -> str:
        return self.table().to_html()
