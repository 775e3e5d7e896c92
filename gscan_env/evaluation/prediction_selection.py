"""Which examples of its splits a file of predictions set out to answer.

The answers to `gscan export --limit 50` are scored on those 50 examples, and not on the whole
split. Each record that we write states its selection, and a sample is also known by its indices.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from gscan_env.data.dataset import Dataset
from gscan_env.data.selection import Examples
from gscan_env.utils.errors import GscanError, brief, whole_number
from gscan_env.utils.validation import build

SELECTION_KEY = "selection"


@dataclass(frozen=True)
class Selection:
    """The `--filter`, `--limit` and `--seed` that picked the examples. The default picks all."""

    filter: dict[str, Any] = field(default_factory=dict)
    limit: int | None = None
    seed: int = 0

    @classmethod
    def of(cls, examples: Examples) -> "Selection":
        """Return how some examples were picked from their split."""
        if examples.choice is None:
            return cls()
        return cls(dict(examples.choice.filter), examples.choice.limit, examples.choice.seed)

    @classmethod
    def from_json(cls, stored: Any) -> "Selection":
        """Read the selection that a record states."""
        if not isinstance(stored, dict):
            raise GscanError(f'a selection looks like {{"limit": 50}}, not like {brief(stored)}')
        selection = build(cls, stored, "entry of a selection")
        whole_number("the seed of a selection", selection.seed, 0)
        if selection.limit is not None:
            whole_number("the limit of a selection", selection.limit, 1)
        return selection

    def record_entries(self) -> dict[str, Any]:
        """Return what a record says about it, which is nothing for a whole split."""
        stated = {name: value for name, value in asdict(self).items() if value}
        return {SELECTION_KEY: stated} if stated else {}

    def apply(self, split: Examples) -> Examples:
        """Return the examples that it picks from a whole split."""
        examples = split.filter(**self.filter)
        return examples if self.limit is None else examples.sample(self.limit, self.seed)


def common_selection(selections: Iterable[Selection]) -> Selection:
    """Return the selection of a whole file, given that of each split.

    A split that is smaller than the limit is taken whole, and states none. So the largest counts.
    """
    return max(selections, key=lambda selection: selection.limit or 0, default=Selection())


def recognize_sample(
    dataset: Dataset, answered: Mapping[str, Collection[int]], filter: Mapping[str, Any]
) -> Selection:
    """Return the filter's selection, with the limit that draws the answered indices if one does."""
    whole = Selection(dict(filter))
    if all(len(indices) == len(whole.apply(dataset[name])) for name, indices in answered.items()):
        return whole

    sample = replace(whole, limit=max(len(indices) for indices in answered.values()))
    for name, indices in answered.items():
        if set(sample.apply(dataset[name]).indices.tolist()) != set(indices):
            return whole
    return sample
