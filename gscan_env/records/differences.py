"""The one comparison of two records.

Resuming, sweeps, averaging, comparing and replacing a file all ask it. Each names the facts that
may differ for its purpose.
"""

import json
from collections.abc import Collection, Mapping
from pathlib import PureWindowsPath
from typing import Any, NamedTuple, Protocol

from gscan_env.data.conditions import in_words
from gscan_env.utils.rng import hash64

KIND, CODE, SEED = "kind", "code", "seed"
WEIGHTS, SOURCE_WEIGHTS = "weights", "weights taken over"
TRAINING, EARLIER_BUDGETS = "training", "earlier budgets"
DATA, SAMPLE, PART, SPLITS = "data", "sample", "part", "splits"

OF_A_SEED = (SEED, WEIGHTS, SOURCE_WEIGHTS, SPLITS)
"""What may differ between the results in one row of a table."""
OF_THE_EXAMPLES = (DATA, SAMPLE, PART)
"""What must agree between the rows of one table."""


class Fact(NamedTuple):
    """One thing that decides a run or a score. A `value` of None was never recorded."""

    value: str | None
    """Content, and never a path or a name."""
    parts: Mapping[str, str] = {}
    """For people: those of these that differ stand in place of the value."""
    default: bool = False
    """A setting at its default, which is how runs from before it existed behave."""

    @classmethod
    def of(cls, value: Any, default: bool = False) -> "Fact":
        return cls(json.dumps(value, sort_keys=True, ensure_ascii=False), default=default)

    def beside(self, other: "Fact") -> str:
        names = [
            k for k in {**self.parts, **other.parts} if self.parts.get(k) != other.parts.get(k)
        ]
        if self.value is None or not names:
            return (self.value or "unknown").strip('"')
        texts = (f"{k} {self.parts[k]}" if k in self.parts else f"no {k}" for k in names)
        return f"({', '.join(texts)})"


_ADDED_SCORES = ("obeyed", "command_reward")


def _as_first_stored(value: Any) -> Any:
    """Leave out the unknown scores that a migration adds to an older result."""
    if isinstance(value, list):
        return [_as_first_stored(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _as_first_stored(each)
        for key, each in value.items()
        if each is not None or key not in _ADDED_SCORES
    }


def digest_of(value: Any) -> str:
    """Return a short hash of plain data. Files store these, so a migration must not change one."""
    return f"{hash64(Fact.of(_as_first_stored(value)).value):016x}"


def file_name(path: Any) -> str:
    """Without its folders, whichever system wrote it."""
    return PureWindowsPath(str(path)).name


def code_fact(files: Mapping[str, str] | None) -> Fact:
    if files is None:
        return Fact(None)
    return Fact(" ".join(sorted(files.values())) or "none", {k: v[:6] for k, v in files.items()})


def data_fact(content: str, options: Mapping[str, Any], held_out: Mapping[str, Any]) -> Fact:
    parts = {k: str(v) for k, v in options.items() if v is not None and k != "held_out"}
    parts["dataset"] = file_name(options["dataset"])
    if options.get("held_out"):
        parts |= {f"hold-out {name}": f"[{in_words(c)}]" for name, c in held_out.items()}
    return Fact(content, parts)


class Record(Protocol):
    def facts(self) -> dict[str, Fact]:
        """All that decides it."""


class Difference(NamedTuple):
    what: str
    ours: str
    theirs: str
    certain: bool
    """False where one side never recorded it."""


def differences(one: Record, other: Record, ignoring: Collection[str] = ()) -> list[Difference]:
    """What was never recorded matches nothing, not even what was never recorded either."""
    ours, theirs, found = one.facts(), other.facts(), []
    for what in ours | theirs:
        a, b = ours.get(what, Fact(None)), theirs.get(what, Fact(None))
        certain = None not in (a.value, b.value)
        if what not in ignoring and (
            a.value != b.value if certain else not (a.default or b.default)
        ):
            found.append(Difference(what, a.beside(b), b.beside(a), certain))
    return found


def in_a_sentence(found: list[Difference]) -> str:
    """As in "width 12, not 16". Two kinds of agent differ in everything, so that says it all."""
    found = [each for each in found if each.what == KIND] or found
    return "; ".join(f"{each.what} {each.ours}, not {each.theirs}" for each in found)
