"""Observations for `copy=False`: the same arrays at every step, with only the changes written."""

from typing import Any

import numpy as np

from gscan_env.core.observation import View, draw_agent, observe, write_history
from gscan_env.fast.episodes import Episodes
from gscan_env.fast.kernels import Batch, episode_at
from gscan_env.task import Observation
from gscan_env.utils.jit import kernel
from gscan_env.utils.memory import copy_bytes, prefetch

_AHEAD = 12
"""How many episodes early the cell that will be written is fetched from memory."""


class ReusedObservation:
    """The observation of a batch, which `update` brings up to date after every step."""

    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._arrays: Observation = {}
        self._read_only: Observation = {}
        self._agent_cells = np.zeros(episodes.count, np.int64)
        """Where each agent was last drawn, counted through the cells of all grids."""
        self.needs_redrawing = True

    def update(self) -> Observation:
        """Return the arrays. They are read-only, since a change from outside would stay."""
        episodes = self._episodes
        if not self._arrays:
            self._arrays = episodes.observe()
            self._read_only = {key: _guarded(array, self) for key, array in self._arrays.items()}

        # The egocentric view changes all over whenever the agent turns or moves.
        redraw = self.needs_redrawing or episodes.task.view_size is not None
        grids, commands, histories = (self._arrays[key] for key in ("grid", "command", "history"))
        seen = episodes.view, grids, commands, histories
        _update(episodes.arrays, redraw, self._agent_cells, *seen)
        if "heading" in self._arrays:
            self._arrays["heading"][:] = episodes.states["heading"]
        self.needs_redrawing = False
        return dict(self._read_only)

    def __reduce__(self) -> tuple[Any, ...]:
        return ReusedObservation, (self._episodes,)


class _Guarded(np.ndarray):
    """A read-only array that may still be the `out` of a function such as `np.stack`.

    Gymnasium's `VectorizeTransformObservation` puts its results there. Everything is then drawn
    again at the next step.
    """

    writable: np.ndarray | None = None
    owner: ReusedObservation

    def __array_function__(self, function: Any, types: Any, arguments: Any, named: Any) -> Any:
        out = named.get("out")
        if isinstance(out, _Guarded) and out.writable is not None:
            out.owner.needs_redrawing = True
            named = named | {"out": out.writable}
        return super().__array_function__(function, types, arguments, named)


def _guarded(array: np.ndarray, owner: ReusedObservation) -> np.ndarray:
    view = array.view(_Guarded)
    view.flags.writeable = False
    view.writable, view.owner = array, owner
    return view


@kernel
def _update(
    batch: Any,
    redraw: bool,
    agent_cells: np.ndarray,
    view: Any,
    grids: np.ndarray,
    commands: np.ndarray,
    histories: np.ndarray,
) -> None:
    batch, view = Batch(*batch), View(*view)
    width = len(view.cell_bits[0]["row"])  # Read from the type, this is a constant.
    count, side, _, channels = grids.shape
    codes = batch.cells.flat
    for i in range(count):
        prefetch(grids, agent_cells[min(i + _AHEAD, count - 1)] * channels)
        episode = episode_at(batch, np.uint64(i))
        state = episode.state
        now = (i * side + state.row) * side + state.column

        if redraw or state.steps == 0:
            observe(episode, view, grids[i], commands[i], histories[i])
        else:
            # An object moves only along with the agent, so at most these two cells have changed.
            for cell in (agent_cells[i], now):
                source = codes[cell] * width
                copy_bytes(grids, cell * channels, view.cell_bits, source, width)
            draw_agent(grids[i], view, state)
            write_history(histories[i], episode)
        agent_cells[i] = now
