"""New scenes without end, from a split's own distribution.

A new scene keeps the command, the target object and the target's offset of a stored example, and
the benchmark's generator draws the rest again. Scenes are made many at a time, as a stock. Each
follows from one seed alone, so the size of the stock and the number of environments change nothing.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from gscan_env.data.benchmark import DEV, RANDOM, TRAIN
from gscan_env.data.holdouts import independent_of_distractors, match_each
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import kernel
from gscan_env.utils.rng import GOLDEN, below_each, upcoming

NO_INDEX = -1
"""The `index` of a scene that is none of an environment's `examples`."""

_STOCK = 1 << 17
"""About this many scenes are made at once, for all environments together."""
_LEAST_EACH, _MOST_EACH = 4, 256
"""How many of them one environment gets."""
_BUCKETS = 1 << 18
_TRIES_AN_EXAMPLE = 4
"""Some stored examples have hardly any allowed variant. Another then takes their place."""
_KEPT_APART = {TRAIN: (RANDOM,), DEV: (RANDOM,), RANDOM: (TRAIN, DEV)}
"""A new scene of a split must not be equivalent to an example of these others."""


class EndlessScenes:
    """The stock of scenes for `count` environments."""

    def __init__(self, examples: Examples, count: int, max_steps: int) -> None:
        dataset = examples.dataset
        if dataset is None or not examples.table.generated:
            raise GscanError(
                "endless=True needs generated data, whose recipe is known. Give the name of a "
                "generated set, or what load made of one, as the dataset"
            )
        self._longest = max(max_steps - 1, examples.table.longest_answer)

        # Most hold-outs depend only on what a new scene keeps. The others must be checked again.
        self._held_out = dataset.held_out
        safe = independent_of_distractors(dataset.held_out)
        self._at_risk = {name: each for name, each in self._held_out.items() if name not in safe}

        others = [dataset[name] for name in _KEPT_APART.get(examples.name, ()) if name in dataset]
        keys = [np.zeros(0, np.uint64), *(other.near_copy_keys() for other in others)]
        self._forbidden_keys = np.unique(np.concatenate(keys))
        # A table of the keys' remainders spares most new keys the search among the forbidden ones.
        self._may_be_forbidden = np.zeros(_BUCKETS, bool)
        self._may_be_forbidden[self._forbidden_keys % _BUCKETS] = True

        self._scenes_each = int(np.clip(_STOCK // count, _LEAST_EACH, _MOST_EACH))
        self._seeds = np.zeros((count, self._scenes_each), np.uint64)
        self._used = np.zeros(count, np.int64)
        self.current_seeds = np.zeros(count, np.uint64)
        """The seed of the scene that each environment is in."""

    def draw_like(self, examples: Examples, condition: Mapping[str, Any]) -> None:
        """From now on, make variants of these examples that meet the condition."""
        self._examples, self._condition = examples, dict(condition)
        met = match_each(examples, self._held_out)  # [hold-out, example]
        self._met_at_risk = met[[name in self._at_risk for name in self._held_out]]
        self._is_few_shot = np.asarray(met.any(0)) & (examples.name == TRAIN)
        self.discard_stock()

    def discard_stock(self) -> None:
        """Drop the scenes that were made ahead, since a seed or the filter has changed."""
        self._used[:] = self._scenes_each
        self._stock: list[Table] = []

    def new_stock(self, streams: np.ndarray) -> Table:
        """Return the next scenes of every environment, one environment after another."""
        each = self._scenes_each
        self._seeds = upcoming(streams, each)

        # When the first environment runs out, the others still have scenes left, which are kept.
        positions = self._used[:, None] + np.arange(each)  # [environment, scene]
        rows = positions + each * np.arange(len(positions))[:, None]
        is_new = positions >= each
        table, rows[is_new] = self._draw(self._seeds[is_new], self._stock)

        self._stock = [table.take(rows.reshape(-1))]
        self._used[:] = 0
        return self._stock[0]

    def take(self, which: np.ndarray, streams: np.ndarray) -> np.ndarray | None:
        """Return the stock's next row for the environments `which`, or None if one has run out."""
        rows = np.empty_like(which)
        enough = _take(which, streams, self._seeds, self._used, self.current_seeds, rows)
        return rows if enough else None

    def current_scenes(self) -> Table:
        """Make the scenes of `current_seeds` again, as after a checkpoint."""
        table, rows = self._draw(self.current_seeds, [])
        return table.take(rows)

    def _draw(self, seeds: np.ndarray, earlier: list[Table]) -> tuple[Table, np.ndarray]:
        """Return a table that begins with the `earlier` ones, and each seed's row in it."""
        examples, stored = self._examples, self._examples.table
        streams, waiting = seeds.copy(), np.arange(len(seeds))
        tables, rows = list(earlier), np.zeros(len(seeds), np.int64)

        for attempt in itertools.count():
            if attempt % _TRIES_AN_EXAMPLE == 0:
                picks = below_each(streams, np.full(len(streams), len(examples)))
            originals = examples[picks]
            scenes, drawn = stored.benchmark.redraw(originals, streams)

            # The few shots of a held-out split must stay few, so they are served as they are.
            few_shot = self._is_few_shot[picks]
            unchanged = few_shot | ~drawn
            for array, original in zip(scenes, originals[unchanged].scenes, strict=True):
                array[unchanged] = original

            table = Table.build(stored.benchmark, stored.commands, scenes)
            allowed = self._allowed(Examples(table, np.arange(len(table))), picks)
            good = few_shot | (drawn & allowed)
            rows[waiting[good]] = sum(map(len, tables)) + np.flatnonzero(good)
            tables.append(table)

            waiting, streams, picks = waiting[~good], streams[~good], picks[~good]
            if not len(waiting):
                break
        return Table.concatenate(tables), rows

    def _allowed(self, new: Examples, picks: np.ndarray) -> np.ndarray:
        """Return which new scenes belong to the same splits as the stored examples `picks`."""
        keys = new.near_copy_keys()
        forbidden = self._may_be_forbidden[keys % _BUCKETS]
        forbidden[forbidden] = among(keys[forbidden], self._forbidden_keys)
        same_splits = (match_each(new, self._at_risk) == self._met_at_risk[:, picks]).all(0)
        fits = new.matches(self._condition) & (new.lengths <= self._longest)
        return fits & same_splits & ~forbidden


@kernel
def _take(which: Any, streams: Any, seeds: Any, used: Any, current_seeds: Any, rows: Any) -> bool:
    scenes_each = seeds.shape[1]
    for i in which:
        if used[i] == scenes_each:
            return False
    for j, i in enumerate(which):
        current_seeds[i] = seeds[i, used[i]]
        rows[j] = i * scenes_each + used[i]
        used[i] += 1
        streams[i] += GOLDEN  # This is one draw from the environment's stream.
    return True
