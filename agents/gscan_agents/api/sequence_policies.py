"""The policies that decode a `SequenceModel`: greedily, or with a beam search."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gscan_agents.api.agent import device_of
from gscan_agents.api.decoding import beam_search
from gscan_agents.api.loader import support_tensors
from gscan_env import Insight, Planner, Support, Task
from gscan_env.core.actions import DONE, NO_ACTION
from gscan_env.data.ragged import Ragged
from gscan_env.evaluation.policy import Origin, PolicyParts, arguments_of
from gscan_env.records.code import class_digests

# A batch of episodes is decoded in chunks, which bounds the memory that a network takes.
_ROWS_OF_A_CHUNK = 256
_ROWS_OF_A_BEAM_CHUNK = 128


class _Chunk(NamedTuple):
    """Some rows of a batch that are decoded together."""

    rows: np.ndarray
    state: Any
    last_actions: Tensor
    """`[row]`"""


class _SequencePolicy:
    """What the two policies share. `model` is a `SequenceModel`."""

    has_fixed_input = True
    _decoding = ""

    def __init__(self, model: Any, task: Task, support: Support | None) -> None:
        self._model, self._task, self._support = model, task, support
        self._device = device_of(model)
        self.shown = [support.pool] if support and support.count else []

    @cached_property
    def origin(self) -> Origin:
        """What a result records of a model that a user's own loop has trained."""
        model = self._model
        layers = {type(layer) for layer in model.modules()}
        about = {
            "decoding": self._decoding,
            "support": self._support.record if self._support else {},
            "settings": arguments_of(model),
            "neutral_settings": list(PolicyParts(model).neutral_settings),
        }
        return Origin(class_digests(type(model).__name__, layers, repr(model)), about=about)

    def inspect(self, observation: Any) -> Insight | None:
        """Return what the model's own `inspect` says, if it has one."""
        with self._inference():
            return PolicyParts(self._model).inspect(observation)

    @contextmanager
    def _inference(self) -> Iterator[None]:
        """Switch gradients and dropout off. A user may score a model in the midst of training."""
        was_training = self._model.training
        try:
            with torch.no_grad():
                self._model.eval()
                yield
        finally:
            self._model.train(was_training)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self._device)

    def _start(self, observation: Any, size: int) -> Iterator[_Chunk]:
        """Encode the first observation of a batch, in chunks of `size` rows."""
        count = len(observation["command"])
        for first in range(0, count, size):
            rows = np.arange(first, min(first + size, count))
            grid = self._tensor(observation["grid"][rows])  # [row, *task.grid_shape]
            command = self._tensor(observation["command"][rows])  # [row, word]
            inputs: list[Any] = [grid.float(), command]
            if self._support:
                inputs.append(support_tensors(self._support, self._task, grid, command))
            state = self._model.start_decoding(*inputs)
            yield _Chunk(rows, state, command.new_full((len(rows),), NO_ACTION))


class GreedyPolicy(_SequencePolicy):
    """Takes the likeliest action at each step, and spends nothing on episodes that have ended."""

    def reset(self, observation: Any) -> None:
        """Encode a new batch."""
        with self._inference():
            self._chunks = list(self._start(observation, _ROWS_OF_A_CHUNK))

    def act(self, observation: Any) -> np.ndarray:
        """Return the next action of each row."""
        going = observation["history"][:, -1] != DONE
        with self._inference():
            self._chunks = [
                self._advance(chunk, going[chunk.rows], observation)
                for chunk in self._chunks
                if going[chunk.rows].any()
            ]
        actions = np.full(len(going), DONE)
        for chunk in self._chunks:
            actions[chunk.rows] = chunk.last_actions.cpu().numpy()
        return actions

    def _advance(self, chunk: _Chunk, going: np.ndarray, observation: Any) -> _Chunk:
        """Drop the rows that have ended, and decode one step of the others."""
        rows, state, last_actions = chunk
        if not going.all():
            flags = self._tensor(going)
            rows, last_actions = rows[going], last_actions[flags]
            state = self._model.select_rows(state, flags)
        inputs = [state, last_actions]
        if self._model.closed_loop:
            inputs.append(self._tensor(observation["grid"][rows]).float())
        logits, state = self._model.decode_step(*inputs)  # [row, 7]
        return _Chunk(rows, state, logits.argmax(1))


class BeamPolicy(_SequencePolicy, Planner):
    """Plans each episode at once, by a beam search."""

    def __init__(self, model: Any, task: Task, support: Support | None, width: int) -> None:
        super().__init__(model, task, support)
        self._width = width
        self._decoding = f"beam {width}"

    def plan(self, observation: Any) -> Ragged:
        """Return the likeliest sequence that the search finds for each row."""
        model, limit = self._model, self._task.max_steps
        with self._inference():
            plans = [
                beam_search(model.decode_step, state, first, limit, self._width, model.select_rows)
                for _, state, first in self._start(observation, _ROWS_OF_A_BEAM_CHUNK)
            ]
        return Ragged.concatenate(plans)
