"""`Examples`: a split, or any selection from one, as a sequence and as arrays."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from gscan_env.core.rules import replay_each
from gscan_env.core.world import DONE, NO_ACTION, Scenes, encode_grids
from gscan_env.data import conditions as conditions_module
from gscan_env.data import demonstrations
from gscan_env.data.example import Example
from gscan_env.data.ragged import Ragged
from gscan_env.data.storage import Table, world_hashes
from gscan_env.data.support import Support
from gscan_env.language.command_list import CommandList
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.arrays import combine_hashes, frozen
from gscan_env.utils.errors import GscanError, brief, whole_number
from gscan_env.utils.notebook import shown_by
from gscan_env.utils.rng import Stream
from gscan_env.utils.validation import plain

if TYPE_CHECKING:
    from gscan_env.data.dataset import Dataset

IGNORED = -100
"""Pads the actions of a training batch. torch's losses skip it by default."""


class _BatchRow(Example, Mapping[str, np.ndarray]):
    """An example that torch's default collation takes for a dictionary of arrays."""

    _arrays: Mapping[str, np.ndarray]

    def __getitem__(self, key: str) -> np.ndarray:
        return self._arrays[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


class Choice(NamedTuple):
    """How some examples were taken from a whole split: by a condition, then by a seeded sample."""

    filter: Mapping[str, Any] = {}
    limit: int | None = None
    seed: int = 0


def part_caveat(filter: Mapping[str, Any]) -> str:
    which = f"those in which {conditions_module.in_words(filter)}" if filter else "no seeded sample"
    return f"These examples are only a part of the split: {which}."


class Examples(Sequence[Example]):
    """The examples of a split, which also come as whole arrays for fast training.

    Indexing gives an `Example`; slices, index arrays, `filter` and `sample` give `Examples`.
    """

    def __init__(
        self,
        table: Table,
        rows: np.ndarray,
        name: str = "",
        dataset: "Dataset | None" = None,
        choice: Choice | None = None,
    ) -> None:
        self.table = table
        self.rows = frozen(rows.astype(np.int64, copy=False))
        self.name = name
        self.dataset = dataset
        """The data set that they were taken from, which knows what is held out."""
        self.choice = choice
        """How they were taken from their split; None if in any other way, as by a slice."""

    def __reduce__(self) -> tuple[Any, ...]:
        if self.dataset is not None and self.dataset.get(self.name) is self:
            return self.dataset.__getitem__, (self.name,)
        return Examples, (self.table, self.rows, self.name, self.dataset, self.choice)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Examples":
        return self

    _repr_html_ = shown_by("examples_html")

    def __repr__(self) -> str:
        return f"<{len(self):,} examples of {self.name or self.table.benchmark.title}>"

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "Examples": ...
    def __getitem__(self, index: int | slice | np.ndarray) -> "Example | Examples":
        rows = self.rows[index]
        if rows.ndim:
            return Examples(self.table, rows, self.name, self.dataset)
        return self.table.example(int(rows))

    def __getitems__(self, indices: Sequence[int]) -> list[Example]:
        """How torch's `DataLoader` fetches a batch, which is then padded alike."""
        batch = self[np.asarray(indices)]
        arrays = batch.training_arrays()
        examples = [self.table.example(row, _BatchRow) for row in batch.rows.tolist()]
        for i, example in enumerate(examples):
            vars(example)["_arrays"] = {key: array[i] for key, array in arrays.items()}
        return examples

    def training_arrays(self, closed_loop: bool = False) -> dict[str, np.ndarray]:
        """One batch for teacher forcing: `grid`, `command`, `previous`, `actions`, `target`.

        `actions` is each demonstration, then DONE, padded with -100. `previous` is what comes
        before each of those: a first 7, then the demonstration, padded with 7. `target` is
        row * side + column. With `closed_loop`, `grid` has the grid before each action.
        """
        answers = self.actions
        lengths = answers.lengths
        padded = answers.padded(lengths.max(initial=0) + 1).astype(np.int64)
        actions = np.where(padded == NO_ACTION, IGNORED, padded)
        actions[np.arange(len(self)), lengths] = DONE
        return {
            "grid": (self.step_grids if closed_loop else self.grids).astype(np.float32),
            "command": self.tokens,
            "previous": np.roll(padded, 1, axis=1),
            "actions": actions,
            "target": self.targets @ [self.table.grid_size, 1],
        }

    @cached_property
    def _facts(self) -> np.ndarray:
        return self.table.facts.take(self.rows)

    def _fact(self, name: str) -> np.ndarray:
        return self._facts[name].astype(np.int64)

    @property
    def whole(self) -> "Examples":
        """The split that they were taken from."""
        return self.dataset.get(self.name, self) if self.dataset else self

    @property
    def indices(self) -> np.ndarray:
        """Each one's position in that whole split."""
        order = np.argsort(self.whole.rows)
        return order[np.searchsorted(self.whole.rows, self.rows, sorter=order)]

    @property
    def commands(self) -> CommandList:
        """The distinct commands of the whole data set, each as its words."""
        return self.table.commands

    @property
    def command_ids(self) -> np.ndarray:
        """The position of each example's command in `commands`."""
        return self._fact("command")

    @property
    def words(self) -> set[str]:
        """Those that their commands use."""
        return {word for i in np.unique(self.command_ids) for word in self.commands[i]}

    @property
    def poses(self) -> np.ndarray:
        """Each agent's first row, column and heading."""
        return self._fact("agent")

    @property
    def targets(self) -> np.ndarray:
        """Each target's row and column."""
        return self._fact("target")

    @property
    def lengths(self) -> np.ndarray:
        """The number of actions in each demonstration, without DONE."""
        return self._fact("length")

    @property
    def offsets(self) -> np.ndarray:
        """Rows and columns from each agent to its target."""
        targets, agents = self._facts["target"], self._facts["agent"]
        return np.stack([targets[:, i].astype(np.int64) - agents[:, i] for i in range(2)], 1)

    @property
    def cells(self) -> np.ndarray:
        """`[example, row, column]`: a code for the object in each cell, or 0."""
        return self.table.cells[self.rows]

    @property
    def scenes(self) -> Scenes:
        """Everything but the answers, in the form that the oracle takes."""
        return self.table.scenes(self.rows)

    @property
    def target_codes(self) -> np.ndarray:
        """The entry of `cells` at each target."""
        cells, (rows, columns) = self.table.cells, self._facts["target"].T
        return cells.take((self.rows * cells.shape[1] + rows) * cells.shape[2] + columns)

    @property
    def reference_codes(self) -> np.ndarray:
        """`[example, clause]`: the code of each clause's reference object, or 0."""
        return self.scenes.reference_codes

    @property
    def tokens(self) -> np.ndarray:
        """The `command` observation of every example."""
        return self.commands.tokens[self.command_ids]

    def tokens_in(self, vocabulary: Vocabulary) -> np.ndarray:
        """`tokens` with the ids of another vocabulary."""
        return self.commands.tokens_in(vocabulary)[self.command_ids]

    @property
    def grids(self) -> np.ndarray:
        """The first `grid` observation of every example."""
        return encode_grids(self.cells, self.poses, self.table.boxes[self.rows])

    @property
    def step_grids(self) -> np.ndarray:
        """`[example, step]`: the `grid` before each demonstrated action, padded with the last."""
        cells, poses = replay_each(self.cells, self.poses, self.actions.padded())
        boxes = self.table.boxes[self.rows.repeat(cells.shape[1])]
        grids = encode_grids(cells.reshape(-1, *cells.shape[2:]), poses.reshape(-1, 3), boxes)
        return grids.reshape(*cells.shape, -1)

    @property
    def actions(self) -> Ragged:
        """The demonstrations, without DONE. `actions[i]` is an array."""
        return self.table.actions.take(self.rows)

    def attribute(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The values that a filter's key, such as "verb", takes here, and each example's index."""
        return conditions_module.attribute(self, name)

    def matches(self, condition: Mapping[str, Any]) -> np.ndarray:
        """Which examples meet a condition, given as a dictionary of `filter`'s keys."""
        return conditions_module.matches(self, condition)

    def filter(self, **conditions: Any) -> "Examples":
        """The examples that meet every condition, such as `verb="walk", adverb=None`.

        A key takes a value or a list of values. The manual's page on splits lists the keys.
        """
        if not conditions:
            return self
        conditions_module.check_keys(conditions)
        kept = self.matches(conditions)
        if not kept.any():
            raise GscanError(
                f"the filter {brief(conditions)} leaves none of the {len(self):,} examples of "
                f"{self.name or 'this set'}. Loosen it, or choose another split"
            )
        choice = self.choice
        if choice and choice.limit is None:
            both = {"all": [choice.filter, conditions]} if choice.filter else conditions
            return self._chosen(kept, Choice(plain("the filter", both)))
        return self[kept]

    def _chosen(self, index: np.ndarray, choice: Choice | None) -> "Examples":
        return Examples(self.table, self.rows[index], self.name, self.dataset, choice)

    def sample(self, count: int | None, seed: int = 0) -> "Examples":
        """A seeded random sample in the split's own order; everything if `count` is None."""
        if count is None or whole_number("the limit", count, 1) >= len(self):
            return self
        drawn = np.sort(Stream(seed, "sample").permutation(len(self))[:count])
        unsampled = self.choice if self.choice and self.choice.limit is None else None
        return self._chosen(drawn, unsampled and Choice(unsampled.filter, count, seed))

    def support_for(self, examples: Sequence[Example], n: int, seed: int = 0) -> "list[Examples]":
        """For each question, `n` others from these: first those that share its rarest words."""
        asked = [self.commands.grammar.observed(example.command) for example in examples]
        vocabulary = Vocabulary.including([*self.table.vocabulary.words, *chain(*asked)])
        support, found = Support(self, n, seed, vocabulary), []
        for words, example in zip(asked, examples, strict=True):
            found.append(support(vocabulary.encode(words, len(words))[None], example.grid[None]))
        return found

    @property
    def digest(self) -> str:
        """Equal for the same examples in the same order."""
        return hashlib.sha256(self.table.digests[self.rows].tobytes()).hexdigest()[:16]

    def equivalence_keys(self) -> np.ndarray:
        """Equal where command, actions and the target's cell are: gSCAN's duplicate test."""
        words = self.commands.digests[self.command_ids]
        return combine_hashes(words, self.actions.hashes(), *self.targets.T)

    def question_keys(self) -> np.ndarray:
        """Equal where command and scene are, whichever data set they come from."""
        worlds = world_hashes(self.cells, self.table.boxes[self.rows])
        return combine_hashes(self.commands.digests[self.command_ids], worlds, *self.poses.T)

    def misnamed(self) -> np.ndarray:
        """Where the target does not fit the command, as after an edit that kept the old one."""
        commands, scenes = self.commands, self.scenes
        targets, fits = commands.grammar.resolve(commands.outlines, scenes)
        unfit = (fits == 0) | (targets != scenes.targets).any(1)
        return unfit & commands.understood[scenes.command_ids]

    def oracle_answers(self) -> tuple[np.ndarray, Ragged]:
        """Where the oracle can answer from the command and the scene alone, and its answers.

        Where several objects fit, it goes to the stored target. Where none does, or the command is
        outside the grammar, the stored answer is returned.
        """
        commands, scenes = self.commands, self.scenes
        targets, fits = commands.grammar.resolve(commands.outlines, scenes)
        fits = fits * commands.understood[scenes.command_ids]
        scenes = scenes._replace(targets=np.where(fits[:, None] == 1, targets, scenes.targets))
        if fits.all():
            return fits == 1, demonstrations.demonstrate(commands, scenes)
        rows = np.flatnonzero(fits)
        return fits == 1, self.actions.replace(
            rows, demonstrations.demonstrate(commands, scenes.take(rows))
        )
