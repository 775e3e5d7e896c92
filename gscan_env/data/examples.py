"""A split: a sequence of examples that is also a set of arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, overload

import numpy as np

from gscan_env import oracle
from gscan_env.data.example import Example
from gscan_env.data.splits import held_out_conditions
from gscan_env.data.table import Table
from gscan_env.errors import GscanError, brief, unknown, whole_number
from gscan_env.language.reference import resolve
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.ragged import Ragged, combine_hashes, frozen
from gscan_env.rng import Stream
from gscan_env.world.state import COLORS, SHAPES, encode_grids

_DIRECTIONS = np.array([["nw", "n", "ne"], ["w", "here", "e"], ["sw", "s", "se"]])
_COMMAND_PARTS = ("verb", "adverb", "phrase", "color", "size", "shape")
_NUMBERS = ("distance", "length")
ATTRIBUTES = (*_COMMAND_PARTS, "direction", *_NUMBERS)
FILTER_KEYS = (*ATTRIBUTES, *(f"{end}_{number}" for number in _NUMBERS for end in ("min", "max")))
NONE = "none"


class Examples(Sequence[Example]):
    """Indexing gives an `Example`; slices, index arrays, `filter` and `sample` give `Examples`."""

    def __init__(self, table: Table, rows: np.ndarray, name: str = "") -> None:
        self.table, self.rows, self.name = table, frozen(rows.astype(np.int64, copy=False)), name
        self.reopen: Callable[[], Examples] | None = None
        """Set for a whole split of cached data, so that a pickle need not carry the rows."""

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen is not None:
            return self.reopen, ()
        return Examples, (self.table, self.rows, self.name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Examples":
        return self

    def __repr__(self) -> str:
        return f"<{len(self):,} examples of {self.name or 'gSCAN'}>"

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "Examples": ...
    def __getitem__(self, index: int | slice | np.ndarray) -> "Example | Examples":
        rows = self.rows[index]
        return Examples(self.table, rows, self.name) if rows.ndim else self.table.example(int(rows))

    def _fact(self, name: str) -> np.ndarray:
        return self.table.facts[name][self.rows].astype(np.int64)

    @property
    def command_ids(self) -> np.ndarray:
        return self._fact("command")

    @property
    def poses(self) -> np.ndarray:
        return self._fact("agent")

    @property
    def targets(self) -> np.ndarray:
        return self._fact("target")

    @property
    def lengths(self) -> np.ndarray:
        return self._fact("length")

    @property
    def offsets(self) -> np.ndarray:
        return self.targets - self.poses[:, :2]

    @property
    def cells(self) -> np.ndarray:
        return self.table.cells[self.rows]

    @property
    def target_codes(self) -> np.ndarray:
        return self.table.cells[self.rows, *self.targets.T]

    @property
    def tokens(self) -> np.ndarray:
        """The `command` observation of every example."""
        return self.table.tokens[self.command_ids]

    def tokens_in(self, vocabulary: Vocabulary) -> np.ndarray:
        return self.table.tokens_in(vocabulary)[self.command_ids]

    @property
    def grids(self) -> np.ndarray:
        """The first `grid` observation of every example."""
        return encode_grids(self.cells, self.poses)

    @property
    def actions(self) -> Ragged:
        return self.table.actions.take(self.rows)

    def attribute(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The values that one of `ATTRIBUTES` can take here, and which one each example has."""
        if name in _COMMAND_PARTS:
            parts = [getattr(outline, name) or NONE for outline in self.table.outlines]
            values, of_command = np.unique(parts, return_inverse=True)
            return values, of_command[self.command_ids]
        if name == "direction":
            return _DIRECTIONS.ravel(), (np.sign(self.offsets) + 1) @ np.array([3, 1])
        if name not in _NUMBERS:
            raise GscanError(unknown("attribute", name, ATTRIBUTES))
        numbers = self.lengths if name == "length" else np.abs(self.offsets).sum(1)
        return np.arange(numbers.max(initial=0) + 1), numbers

    def _matching(self, key: str, wanted: Any) -> np.ndarray:
        bound, _, name = key.rpartition("_")
        if name in _NUMBERS and bound in ("min", "max"):
            numbers, limit = self.attribute(name)[1], whole_number(key, wanted, 0)
            return numbers >= limit if bound == "min" else numbers <= limit
        if key not in ATTRIBUTES:
            raise GscanError(unknown("filter", key, FILTER_KEYS))
        values, which = self.attribute(key)
        many = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        choices = list(wanted) if many else [wanted]
        if key in _NUMBERS:
            return np.isin(which, [whole_number(key, choice, 0) for choice in choices])
        choices = [choice or NONE for choice in choices]
        known = dict.fromkeys([*values.tolist(), *{"color": COLORS, "shape": SHAPES}.get(key, ())])
        for choice in choices:
            if not isinstance(choice, str) or choice not in known:
                raise GscanError(unknown(key, choice, known))
        return np.isin(values, choices)[which]

    def filter(self, **conditions: Any) -> "Examples":
        """The examples that meet every condition, such as `verb="walk", adverb=None`.

        A key is one of `ATTRIBUTES`, with a value or a list of values, or a bound: `min_length`,
        `max_length`, `min_distance` or `max_distance`.
        """
        if not conditions:
            return self
        kept = np.ones(len(self), bool)
        for key, wanted in conditions.items():
            kept &= self._matching(key, wanted)
        if not kept.any():
            raise GscanError(
                f"the filter {brief(conditions)} leaves none of the {len(self):,} examples of "
                f"{self.name or 'this set'}. Loosen it, or choose another split"
            )
        return self[kept]

    def sample(self, count: int | None, seed: int = 0) -> "Examples":
        """A seeded random sample in the split's own order; everything if `count` is None."""
        if count is None or whole_number("the limit", count, 1) >= len(self):
            return self
        return self[np.sort(Stream(seed, "sample").permutation(len(self))[:count])]

    def conditions(self) -> dict[str, np.ndarray]:
        """Which examples meet the condition of each of the splits B to H."""
        outlines = self.table.outlines
        return held_out_conditions(outlines, self.command_ids, self.target_codes, self.offsets)

    def equivalence_keys(self) -> np.ndarray:
        """Equal where command, actions and the target's cell are: gSCAN's duplicate test."""
        return combine_hashes(self.command_ids, self.actions.hashes(), *self.targets.T)

    def oracle_answers(self) -> tuple[np.ndarray, Ragged]:
        """Where the oracle can answer, and its answers, worked out without the stored ones.

        Elsewhere (outside the grammar, or no single object fits) the stored answer is returned.
        """
        table, which, cells = self.table, self.command_ids, self.cells
        understood = np.zeros(len(table.commands), bool)
        for i in np.unique(which):
            understood[i] = table.language.understands(table.commands[i])
        targets, matches = resolve(table.outlines, which, cells)
        able = understood[which] & (matches == 1)
        scenes = which[able], cells[able], self.poses[able], targets[able]
        answers = oracle.demonstrate(table.language, table.outlines, *scenes)
        return able, self.actions.replace(np.flatnonzero(able), answers)
