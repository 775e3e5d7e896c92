"""New scenes without end, from a split's own distribution.

A new scene keeps the command, the target object and the offset of a stored example, and the
benchmark's recipe draws the rest again. It follows from one seed alone, so how many are made at
once, and for how many environments, changes nothing.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from gscan_env.data.benchmark import DEV, RANDOM, TRAIN
from gscan_env.data.holdouts import decided_by_draft, meeting
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import kernel
from gscan_env.utils.rng import GOLDEN, below_each, upcoming

_STOCK = 1 << 17
"""About this many scenes are made at once, for all environments together."""
_BUCKETS = 1 << 18
_DEPTHS = 4, 256
_TRIES_AN_EXAMPLE = 4
"""Some stored examples have hardly any allowed variant; another then takes their place."""
_KEPT_APART = {TRAIN: (RANDOM,), DEV: (RANDOM,), RANDOM: (TRAIN, DEV)}


@kernel
def _take(which: Any, streams: Any, seeds: Any, used: Any, current: Any, rows: Any) -> bool:
    for i in which:
        if used[i] == seeds.shape[1]:
            return False
    for j, i in enumerate(which):
        current[i], rows[j] = seeds[i, used[i]], i * seeds.shape[1] + used[i]
        used[i] += 1
        streams[i] += GOLDEN
    return True


class EndlessScenes:
    """The stock of scenes for `count` environments."""

    def __init__(self, examples: Examples, count: int, max_steps: int) -> None:
        dataset = examples.dataset
        if dataset is None or not examples.table.generated:
            raise GscanError(
                "endless=True needs generated data, whose recipe is known. Give the name of a "
                "generated set, or what load made of one, as the dataset"
            )
        self._held_out, kept = dataset.held_out, decided_by_draft(dataset.held_out)
        # A new scene keeps all that decides the others.
        self._at_risk = {name: each for name, each in self._held_out.items() if name not in kept}
        self._longest = max(max_steps - 1, examples.table.longest_answer)
        apart = [dataset[name] for name in _KEPT_APART.get(examples.name, ()) if name in dataset]
        keys = [np.zeros(0, np.uint64), *(each.equivalence_keys() for each in apart)]
        self._forbidden, self._suspect = np.unique(np.concatenate(keys)), np.zeros(_BUCKETS, bool)
        self._suspect[self._forbidden % _BUCKETS] = True  # spares most keys the search
        self._depth = int(np.clip(_STOCK // count, *_DEPTHS))
        self._seeds = np.zeros((count, self._depth), np.uint64)
        self._used = np.zeros(count, np.int64)
        self.current_seeds = np.zeros(count, np.uint64)

    def draw_like(self, examples: Examples, condition: Mapping[str, Any]) -> None:
        self._examples, self._condition = examples, dict(condition)
        met = meeting(examples, self._held_out)
        self._met = met[[name in self._at_risk for name in self._held_out]]
        self._shots = (met.sum(0) > 0) & (examples.name == TRAIN)
        self.discard_stock()

    def discard_stock(self) -> None:
        self._used[:] = self._depth
        self._stock: list[Table] = []

    def new_stock(self, streams: np.ndarray) -> Table:
        """The next scenes of every environment, one environment after another."""
        self._seeds = upcoming(streams, self._depth)
        # When the first environment runs out, the others still have a third of theirs to use.
        places = self._used[:, None] + np.arange(self._depth)
        rows = places + self._depth * np.arange(len(places))[:, None]
        new = places >= self._depth
        table, rows[new] = self._draw(self._seeds[new], self._stock)
        self._stock = [table.take(rows.reshape(-1))]
        self._used[:] = 0
        return self._stock[0]

    def take(self, which: np.ndarray, streams: np.ndarray) -> np.ndarray | None:
        """The stock's rows on which some environments start next, unless one has run out."""
        rows = np.empty_like(which)
        enough = _take(which, streams, self._seeds, self._used, self.current_seeds, rows)
        return rows if enough else None

    def current_scenes(self) -> Table:
        table, rows = self._draw(self.current_seeds, [])
        return table.take(rows)

    def _allowed(self, new: Examples, picks: np.ndarray) -> np.ndarray:
        keys = new.equivalence_keys()
        twin = self._suspect[keys % _BUCKETS]
        twin[twin] = among(keys[twin], self._forbidden)
        same_splits = (meeting(new, self._at_risk) == self._met[:, picks]).all(0)
        fits = new.matches(self._condition) & (new.lengths <= self._longest)
        return fits & same_splits & ~twin

    def _draw(self, seeds: np.ndarray, earlier: list[Table]) -> tuple[Table, np.ndarray]:
        """A table that begins with the `earlier` ones, and each seed's row in it."""
        examples, stored = self._examples, self._examples.table
        states, waiting = seeds.copy(), np.arange(len(seeds))
        tables, rows, made = [*earlier], np.zeros(len(seeds), np.int64), sum(map(len, earlier))
        for attempt in itertools.count():
            if attempt % _TRIES_AN_EXAMPLE == 0:
                picks = below_each(states, np.full(len(states), len(examples)))
            like = examples[picks]
            scenes, drawn = stored.benchmark.redraw(like, states)
            # The few shots of a split must stay few, so they are served as they are.
            shots = self._shots[picks]
            for array, original in zip(scenes, like[shots | ~drawn].scenes, strict=True):
                array[shots | ~drawn] = original
            table = Table.build(stored.benchmark, stored.commands, scenes)
            good = shots | (drawn & self._allowed(Examples(table, np.arange(len(table))), picks))
            tables.append(table)
            rows[waiting[good]] = made + np.flatnonzero(good)
            made += len(table)
            waiting, states, picks = waiting[~good], states[~good], picks[~good]
            if not len(waiting):
                break
        return Table.concatenate(tables), rows
