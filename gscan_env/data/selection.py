"""`Examples`: a split, or any selection from one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

import numpy as np

from gscan_env.core.actions import DONE, NO_ACTION
from gscan_env.data.conditions import attribute, check_keys, in_words, matches
from gscan_env.data.example import Example
from gscan_env.data.example_arrays import ExampleArrays
from gscan_env.data.storage import Table
from gscan_env.data.support import Support
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.errors import GscanError, brief, whole_number
from gscan_env.utils.notebook import shown_by
from gscan_env.utils.rng import Stream
from gscan_env.utils.validation import as_json_value

if TYPE_CHECKING:  # A split points back to the dataset that holds it.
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
    """How examples were taken from a whole split: first by a filter, then by a seeded sample.

    A result stores this, so that the same examples can be taken again.
    """

    filter: Mapping[str, Any] = {}
    limit: int | None = None
    seed: int = 0


def part_caveat(filter: Mapping[str, Any]) -> str:
    """Return the caveat for a score on a part of a split. Without a filter, any part is meant."""
    if filter:
        return f"These examples are only a part of the split: those in which {in_words(filter)}."
    return "These examples are only a part of the split, and may not be a random sample of it."


class Examples(ExampleArrays, Sequence[Example]):
    """A sequence of examples, such as one split of a dataset.

    An integer index gives one `Example`. A slice, an array of indices, `filter` and `sample` give
    `Examples` again. For fast training, `grids`, `tokens`, `poses`, `targets` and `lengths` give
    all examples at once, as arrays.

    Attributes:
        name: the name of the split that they were taken from.
        dataset: the dataset that they were taken from, which knows what is held out.
        choice: the filter and the sample that took them from their split. It is None if they were
            taken in another way, such as by a slice.

    Example:
        >>> train = gscan_env.load()["train"]
        >>> train.filter(verb="push").sample(100).grids.shape
        (100, 6, 6, 16)
    """

    def __init__(
        self,
        table: Table,
        rows: np.ndarray,
        name: str = "",
        dataset: "Dataset | None" = None,
        choice: Choice | None = None,
    ) -> None:
        super().__init__(table, rows)
        self.name = name
        self.dataset = dataset
        self.choice = choice

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "Examples": ...
    def __getitem__(self, index: int | slice | np.ndarray) -> "Example | Examples":
        rows = self.rows[index]
        if rows.ndim == 0:
            return self.table.example(int(rows))
        return Examples(self.table, rows, self.name, self.dataset)

    def take(self, positions: slice | np.ndarray, choice: Choice | None = None) -> Self:
        """Return the examples at some positions. `choice` says how those were chosen."""
        return type(self)(self.table, self.rows[positions], self.name, self.dataset, choice)

    @property
    def whole(self) -> "Examples":
        """The whole split that these examples were taken from."""
        if self.dataset is None:
            return self
        return self.dataset.get(self.name, self)

    @property
    def indices(self) -> np.ndarray:
        """`[example]`, the position of each example in the whole split."""
        whole_rows = self.whole.rows
        order = np.argsort(whole_rows)
        return order[np.searchsorted(whole_rows, self.rows, sorter=order)]

    def attribute(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Group the examples by an attribute, such as their verb.

        Args:
            name: a key of `filter` of which each example has one value, such as "verb".

        Returns:
            The attribute's values, and `[example]`, the position of each example's value in them.

        Example:
            >>> verbs, which = gscan_env.load()["H"].attribute("verb")
            >>> print(verbs[which[0]])
            pull
        """
        return attribute(self, name)

    def matches(self, condition: Mapping[str, Any]) -> np.ndarray:
        """Test which examples meet a condition.

        Args:
            condition: a dictionary with the keys of `filter`.

        Returns:
            `[example]` flags.

        Example:
            >>> print(gscan_env.load()["H"].matches({"verb": "pull"}).all())
            True
        """
        return matches(self, condition)

    def filter(self, **conditions: Any) -> "Examples":
        """Return the examples that meet every condition.

        Args:
            **conditions: each takes a value, or a list of which one must hold. The manual's page
                on hold-outs lists the keys.

        Returns:
            The examples in their order here. If there are none, a `GscanError` is raised.

        Example:
            >>> walks = gscan_env.load()["A"].filter(verb="walk", adverb=None, max_distance=3)
        """
        if not conditions:
            return self
        check_keys(conditions)
        kept = self.matches(conditions)
        if not kept.any():
            raise GscanError(
                f"the filter {brief(conditions)} leaves none of the {len(self):,} examples of "
                f"{self.name or 'this set'}. Loosen it, or choose another split"
            )

        # A `Choice` cannot describe a filter that comes after a sample.
        if self.choice is None or self.choice.limit is not None:
            return self.take(kept)
        if self.choice.filter:
            conditions = {"all": [self.choice.filter, conditions]}
        return self.take(kept, Choice(as_json_value("the filter", conditions)))

    def sample(self, count: int | None, seed: int = 0) -> "Examples":
        """Return a seeded random sample.

        Args:
            count: the size of the sample. None, or more than there are, takes all examples.
            seed: the same seed gives the same sample.

        Returns:
            The sampled examples, in their order here.

        Example:
            >>> len(gscan_env.load()["A"].sample(50))
            50
        """
        if count is None or whole_number("the limit", count, 1) >= len(self):
            return self
        drawn = np.sort(Stream(seed, "sample").permutation(len(self))[:count])

        # A `Choice` cannot describe a sample of a sample.
        if self.choice is None or self.choice.limit is not None:
            return self.take(drawn)
        return self.take(drawn, Choice(self.choice.filter, count, seed))

    def support_for(self, examples: Sequence[Example], n: int, seed: int = 0) -> "list[Examples]":
        """Draw solved examples from these for each of some questions, by the rule of `Support`.

        Args:
            examples: the questions.
            n: how many solved examples each question gets.
            seed: breaks the ties between examples that share the same words with the question.

        Returns:
            One `Examples` for each question.

        Example:
            >>> data = gscan_env.load()
            >>> (support,) = data["train"].support_for(data["G"][:1], 4)
            >>> support[0].command[-1]
            'cautiously'
        """
        commands = [self.commands.grammar.observed(example.command) for example in examples]
        # The questions may have words that these examples lack.
        all_words = set(self.vocabulary.words).union(*commands)
        vocabulary = Vocabulary.including(all_words)
        support = Support(self, n, seed, vocabulary)

        found = []
        for words, example in zip(commands, examples, strict=True):
            tokens = vocabulary.encode(words, len(words))
            found.append(support(tokens[None], example.grid[None]))
        return found

    def training_arrays(self, closed_loop: bool = False) -> dict[str, np.ndarray]:
        """Return all these examples as one batch for teacher forcing.

        Args:
            closed_loop: give the grid before every action, and not only the first grid.

        Returns:
            A dictionary of arrays:

            - `grid`: `[example, row, column, channel]`. With `closed_loop`, an axis for the step
              follows the first.
            - `command`: `[example, word]`, the token ids, padded with 0.
            - `actions`: `[example, step]`, each demonstration and then DONE, padded with -100.
            - `previous`: `[example, step]`, the action before each of those. It starts with 7,
              which means no action, and is padded with 7.
            - `target`: `[example]`, the target's cell as `row * grid_size + column`.

        Example:
            >>> batch = gscan_env.load()["train"].sample(32).training_arrays()
            >>> batch["grid"].shape
            (32, 6, 6, 16)
        """
        lengths = self.lengths
        steps = lengths.max(initial=0) + 1  # The last one is DONE.
        padded = self.actions.padded(steps).astype(np.int64)

        actions = np.where(padded == NO_ACTION, IGNORED, padded)
        actions[np.arange(len(self)), lengths] = DONE
        # Every row ends in padding, which rolls round to become the first input.
        previous = np.roll(padded, 1, axis=1)

        grids = self.step_grids if closed_loop else self.grids
        rows, columns = self.targets.T
        return {
            "grid": grids.astype(np.float32),
            "command": self.tokens,
            "previous": previous,
            "actions": actions,
            "target": rows * self.grid_size + columns,
        }

    def __getitems__(self, indices: Sequence[int]) -> list[Example]:
        """Fetch a batch for torch's `DataLoader`, with all its rows padded to the same length."""
        batch = self.take(np.asarray(indices))
        arrays = batch.training_arrays()
        examples = [self.table.example(row, _BatchRow) for row in batch.rows.tolist()]
        for i, example in enumerate(examples):
            vars(example)["_arrays"] = {key: array[i] for key, array in arrays.items()}
        return examples

    def __reduce__(self) -> tuple[Any, ...]:
        # A whole split is pickled as its dataset and its name, without its rows.
        if self.dataset is not None and self.dataset.get(self.name) is self:
            return self.dataset.__getitem__, (self.name,)
        return Examples, (self.table, self.rows, self.name, self.dataset, self.choice)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Examples":
        return self  # They never change.

    def __repr__(self) -> str:
        return f"<{len(self):,} examples of {self.name or self.benchmark.title}>"

    _repr_html_ = shown_by("examples_html")
