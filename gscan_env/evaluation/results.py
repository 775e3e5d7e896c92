"""The result document: what `evaluate` returns and `--json` writes."""

import base64
import hashlib
import os
import platform
import zlib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.benchmark import DEFAULT_BENCHMARK, Benchmark, benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.selection import Examples
from gscan_env.support.errors import GscanError, brief, unknown, whole_number
from gscan_env.support.extras import require_extra
from gscan_env.support.files import PathLike, read_json, write_json
from gscan_env.support.markup import html_table

RESULT_FORMAT, RESULT_VERSION = "gscan-env result", 2
METRICS = ("exact_match", "token_accuracy", "goal_reached")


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


class Result(dict[str, Any]):
    """The scores of one agent on one data set: a plain dictionary, with a few conveniences."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        splits: dict[str, Any],
        label: str | None = None,
        training_seed: int | None = None,
        **about: Any,
    ) -> "Result":
        """A result for the summaries of `splits`, with what it takes to know the data again."""
        if label is not None:
            if not isinstance(label, str) or not label.strip():
                raise GscanError(f"a label is a text that is not empty, not {brief(label)}")
            about["label"] = label
        if training_seed is not None:
            about["training_seed"] = whole_number("training_seed", training_seed, 0)
        return cls(
            format=RESULT_FORMAT,
            version=RESULT_VERSION,
            release=version("gscan-env"),
            hardware=hardware(),
            benchmark=dataset.benchmark.name,
            data=dataset.source,
            fingerprint=dataset.fingerprint,
            held_out=dataset.held_out,
            **about,
            splits=splits,
        )

    @classmethod
    def read(cls, path: PathLike) -> "Result":
        """Open a file that `save`, `--json` or a sweep has written, in any release."""
        return cls(read_json(Path(path).expanduser(), RESULT_FORMAT, RESULT_VERSION))

    def save(self, path: PathLike) -> None:
        """Write it as JSON, for `gscan report` and `gscan compare`."""
        write_json(path, self)

    @property
    def benchmark(self) -> Benchmark:
        """The benchmark of its data."""
        return benchmark_named(self.get("benchmark", DEFAULT_BENCHMARK))

    @property
    def training(self) -> Mapping[str, Any]:
        """The record of the run that was scored; empty for an agent from elsewhere."""
        return self.get("training") or {}

    @property
    def label(self) -> str:
        """What reports call the agent."""
        return str(self.get("label") or self.training.get("kind") or self.get("agent") or "")

    @property
    def training_seed(self) -> int:
        """The seed by which a report tells the runs of one agent apart."""
        own = self.training.get("settings", self).get("seed")
        return int(self.get("training_seed", own) or 0)

    def outcomes(self, split: str) -> np.ndarray | None:
        """Whether each example was an exact match; None in a result of format version 1."""
        scores = self["splits"][split]
        if "outcomes" not in scores:
            return None
        try:
            packed = base64.b64decode(scores["outcomes"]["exact_match"])
            bits = zlib.decompressobj().decompress(packed, scores["examples"] // 8 + 1)
            if len(bits) * 8 < scores["examples"]:
                raise ValueError
        except (ValueError, KeyError, TypeError, zlib.error):
            raise GscanError(f"the outcomes of {self.label} are damaged; evaluate again") from None
        return np.unpackbits(np.frombuffer(bits, np.uint8), count=scores["examples"]).astype(bool)

    def to_frame(self, by: str | None = None) -> Any:
        """A pandas data frame with a row for each split, or for each value of a breakdown in it."""
        require_extra("notebook", "a data frame")
        import pandas as pd

        rows = []
        for split, scores in self["splits"].items():
            if by is not None and by not in scores["breakdowns"]:
                raise GscanError(unknown("breakdown", by, scores["breakdowns"]))
            parts = {None: scores} if by is None else scores["breakdowns"][by]
            for value, part in parts.items():
                row = {"agent": self.label, "seed": self.training_seed, "split": split}
                row |= {} if by is None else {by: value}
                row |= {key: part[key] for key in ("examples", *METRICS)}
                rows.append(row | {"caveats": " ".join(scores.get("caveats", ()))})
        return pd.DataFrame(rows)

    def _repr_html_(self) -> str:
        rows = [
            [name, s["examples"], *(s[m] for m in METRICS), " ".join(s.get("caveats", ()))]
            for name, s in self["splits"].items()
        ]
        header = ["split", "examples", *(metric.replace("_", " ") for metric in METRICS), "caveats"]
        return html_table(f"{self.label} on {self['data']['dataset']}", header, rows)
