"""Compares the records of two runs or results.

A record lists its facts: everything that decides its weights or its scores. Resuming, sweeps,
averaging, comparing and replacing a file all call `differences`, and each names the facts that may
differ for its purpose.
"""

import json
from collections.abc import Collection, Mapping
from pathlib import PureWindowsPath
from typing import Any, NamedTuple, Protocol

from gscan_env.data.conditions import in_words
from gscan_env.utils.rng import hash64

# The names of the facts that other code refers to. Messages show them as they are.
KIND = "kind"
CODE = "code"
SEED = "seed"
WEIGHTS = "weights"
SOURCE_WEIGHTS = "weights taken over"
TRAINING = "training"
TRAINING_DATA = "training data"
EARLIER_BUDGETS = "earlier budgets"
DATA = "data"
SAMPLE = "sample"
PART = "part"
SPLITS = "splits"

OF_A_SEED = (SEED, WEIGHTS, SOURCE_WEIGHTS, SPLITS)
"""The facts that may differ between the results in one row of a table."""
OF_THE_EXAMPLES = (DATA, SAMPLE, PART)
"""The facts that must agree between the rows of one table."""

SHOWN_DIGITS = 6
"""How much of a digest a message shows."""
_SCORES_OF_VERSION_4 = ("obeyed", "command_reward")


class Fact(NamedTuple):
    """One thing that decides a run or a score."""

    value: str | None
    """It stands for content, never for a path. None means that it was never recorded."""
    parts: Mapping[str, str] = {}
    """Named pieces of the value. A message shows those that differ, in place of the value."""
    default: bool = False
    """Whether a record that lacks this fact agrees with it, as for a setting at its default."""

    @classmethod
    def of(cls, value: Any, default: bool = False) -> "Fact":
        """Make a fact of any plain data."""
        return cls(json.dumps(value, sort_keys=True, ensure_ascii=False), default=default)

    def in_contrast_to(self, other: "Fact") -> str:
        """Describe this fact in a message, by what sets it apart from `other`."""
        if self.value is None:
            return "unknown"
        texts = []
        for name in {**self.parts, **other.parts}:
            if name not in self.parts:
                texts.append(f"no {name}")
            elif self.parts[name] != other.parts.get(name):
                texts.append(f"{name} {self.parts[name]}")
        return f"({', '.join(texts)})" if texts else self.value.strip('"')


UNKNOWN = Fact(None)


def _without_added_scores(value: Any) -> Any:
    """Leave out the unknown scores that a migration adds to an older result."""
    if isinstance(value, list):
        return [_without_added_scores(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_added_scores(each)
        for key, each in value.items()
        if each is not None or key not in _SCORES_OF_VERSION_4
    }


def digest_of(value: Any) -> str:
    """Return a short hash of plain data. Files store these, so a migration must not change one."""
    return f"{hash64(Fact.of(_without_added_scores(value)).value):016x}"


def file_name(path: Any) -> str:
    """Return a path without its folders, whichever system wrote it."""
    return PureWindowsPath(str(path)).name


def setting_name(setting: str) -> str:
    """Return the name of the fact that holds a setting."""
    return SEED if setting == SEED else f"setting {setting}"


def setting_facts(
    settings: Mapping[str, Any], contents: Mapping[str, str | None], at_default: Collection[str]
) -> dict[str, Fact]:
    """Return a fact for each setting. One that names a file or a run goes by its content."""
    facts = {}
    for name, value in {**settings, **contents}.items():
        has_unknown_content = name in contents and value is None
        if not has_unknown_content:
            facts[setting_name(name)] = Fact.of(value, default=name in at_default)
    return facts


def code_fact(digests: Mapping[str, str] | None) -> Fact:
    """Return the fact for a user's code. The names of its files do not count."""
    if digests is None:
        return UNKNOWN
    parts = {name: digest[:SHOWN_DIGITS] for name, digest in digests.items()}
    return Fact(" ".join(sorted(digests.values())) or "none", parts)


def data_fact(content: str, options: Mapping[str, Any], held_out: Mapping[str, Any]) -> Fact:
    """Return the fact for a dataset. Its content decides, and its options explain a difference."""
    parts = {}
    for name, value in options.items():
        if value is not None and name != "held_out":
            parts[name] = str(value)
    parts["dataset"] = file_name(options["dataset"])
    if options.get("held_out"):
        for name, condition in held_out.items():
            parts[f"hold-out {name}"] = f"[{in_words(condition)}]"
    return Fact(content, parts)


class Record(Protocol):
    """A run or a result."""

    def facts(self) -> dict[str, Fact]:
        """Return everything that decides it, by name."""


class Difference(NamedTuple):
    """A fact in which two records differ, with a description of it on each side."""

    what: str
    ours: str
    theirs: str
    certain: bool
    """False if one side never recorded the fact."""


def differences(one: Record, other: Record, ignoring: Collection[str] = ()) -> list[Difference]:
    """Return the facts that differ. An unknown value counts as different."""
    our_facts, their_facts = one.facts(), other.facts()
    found = []
    for what in our_facts | their_facts:
        if what in ignoring:
            continue
        ours, theirs = our_facts.get(what, UNKNOWN), their_facts.get(what, UNKNOWN)
        certain = ours.value is not None and theirs.value is not None
        if certain and ours.value == theirs.value:
            continue
        if not certain and (ours.default or theirs.default):
            continue
        texts = ours.in_contrast_to(theirs), theirs.in_contrast_to(ours)
        found.append(Difference(what, *texts, certain))
    return found


def in_a_sentence(found: list[Difference]) -> str:
    """Describe differences, as in "setting width 12, not 16"."""
    # Two kinds of agent differ in nearly everything, so it is enough to name the kinds.
    shown = [each for each in found if each.what == KIND] or found
    return "; ".join(f"{each.what} {each.ours}, not {each.theirs}" for each in shown)
