"""Stores how each example of a split came out, in few bytes, and reads that back."""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from gscan_env.data.conditions import extra_attributes
from gscan_env.data.selection import Examples
from gscan_env.evaluation.failures import FAILURE_KINDS
from gscan_env.utils.errors import GscanError

BREAKDOWNS = ("verb", "adverb", "phrase", "direction", "distance", "length")
"""The attributes by which a result breaks its scores down. Clauses add their own."""
_TARGET_ATTRIBUTES = ("target_color", "target_size", "target_shape")

Outcomes = Mapping[str, str]
"""A digest under "examples", a bit for each under "exact_match", and a byte for each "failure"."""


def _packed(values: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(values.tobytes())).decode()


def _unpacked(text: str, size: int) -> np.ndarray:
    try:
        # The limit keeps a damaged file from unpacking to any size.
        values = zlib.decompressobj().decompress(base64.b64decode(text), size + 1)
    except (ValueError, zlib.error):
        values = None
    if values is None or len(values) != size:
        raise GscanError("its outcomes are damaged; evaluate again")
    return np.frombuffer(values, np.uint8)


def pack_outcomes(
    examples: Examples, exact_match: np.ndarray, failures: np.ndarray | None
) -> dict[str, str]:
    """Pack a split's outcomes. `failures` has a place in `FAILURE_KINDS` for each wrong answer."""
    outcomes = {"examples": examples.digest, "exact_match": _packed(np.packbits(exact_match))}
    if failures is not None:
        outcomes["failure"] = _packed(failures.astype(np.uint8))
    return outcomes


def exact_matches(outcomes: Outcomes, count: int) -> np.ndarray | None:
    """Return whether each of `count` examples was right, or None if that was not recorded."""
    if "exact_match" not in outcomes:
        return None
    bits = _unpacked(outcomes["exact_match"], (count + 7) // 8)
    return np.unpackbits(bits, count=count).astype(bool)


def example_columns(examples: Examples, right: np.ndarray, outcomes: Outcomes) -> dict[str, Any]:
    """Return the columns of a table with each example's attributes and its kind of failure."""
    commands = np.array([" ".join(words) for words in examples.commands], object)
    columns = {"index": examples.indices, "command": commands[examples.command_ids]}
    for name in (*BREAKDOWNS, *_TARGET_ATTRIBUTES, *extra_attributes(examples)):
        values, which = examples.attribute(name)
        columns[name] = values[which]

    failures = np.full(len(right), None, object)
    if "failure" in outcomes:
        kinds = _unpacked(outcomes["failure"], int((~right).sum()))
        failures[~right] = np.take(FAILURE_KINDS, kinds, mode="clip")
    else:
        failures[~right] = "unknown"
    return columns | {"exact_match": right, "failure": failures}
