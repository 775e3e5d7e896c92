"""What the modules of both designs have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import BEGIN, PADDING, greedy, teacher_forcing
from gscan_agents.zoo.pipeline.stages import Stages
from gscan_env.toolkit import Ragged

Context = list[Tensor]
"""A vector for each row; then, for attention, states and which of them are real."""


@dataclass(frozen=True)
class Memo:
    """What one module has written so far, by the hash of its input. Inputs repeat heavily."""

    max_steps: int
    outputs: dict[int, bytes] = field(default_factory=dict)

    def recall(self, rows: np.ndarray, write: Callable[[list[int]], Ragged]) -> Ragged:
        """The output for each row of whole numbers. `write` is asked for the new ones."""
        # Inputs are padded to the widest of their batch, which must not change their keys.
        widths = rows.shape[1] - (rows[:, ::-1] != PADDING).argmax(1)
        keys = (
            Ragged.from_padded(rows.astype(np.int32).view(np.uint8), 4 * widths).hashes().tolist()
        )
        if new := {key: row for row, key in enumerate(keys) if key not in self.outputs}:
            written = write(list(new.values()))
            self.outputs.update((key, written[i].tobytes()) for i, key in enumerate(new))
        return Ragged.of(self.outputs[key] for key in keys)


class Module(nn.Module, ABC):
    """It takes the commands, the grids and the stages before its own."""

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=next(self.parameters()).device)

    @abstractmethod
    def loss(self, commands: np.ndarray, grids: np.ndarray, truth: Stages) -> Tensor: ...

    @abstractmethod
    def fill(self, commands: np.ndarray, grids: np.ndarray, stages: Stages, memo: Memo) -> Stages:
        """`stages` with this module's own part predicted."""


class Perceiver(Module):
    """Its `forward` gives logits for the agent's cell, the target's cell and the heading."""

    loss_weights = 1.0, 1.0, 1.0

    def loss(self, commands: np.ndarray, grids: np.ndarray, truth: Stages) -> Tensor:
        strides = np.array([grids.shape[1], 1])
        labels = truth.poses[:, :2] @ strides, truth.targets @ strides, truth.poses[:, 2]
        parts = zip(self.loss_weights, self(commands, grids), labels, strict=True)
        losses = [w * nn.functional.cross_entropy(x, self.tensor(label)) for w, x, label in parts]
        return torch.stack(losses).sum()

    def fill(self, commands: np.ndarray, grids: np.ndarray, stages: Stages, memo: Memo) -> Stages:
        agent, target, heading = (
            logits.argmax(1).cpu().numpy() for logits in self(commands, grids)
        )
        size = grids.shape[1]
        return replace(
            stages,
            poses=np.c_[*np.divmod(agent, size), heading],
            targets=np.c_[*np.divmod(target, size)],
        )


class Speller(nn.Module):
    """A recurrent decoder: `forward(symbols, context, state)` gives logits and the next state."""

    def loss(self, context: Context, answers: Ragged) -> Tensor:
        inputs, targets = (context[0].new_tensor(part).long() for part in teacher_forcing(answers))
        logits = self(inputs, context)[0].flatten(0, 1)
        return nn.functional.cross_entropy(logits, targets.flatten(), ignore_index=PADDING)

    def _step(self, state: list[Any], symbols: Tensor) -> tuple[Tensor, list[Any]]:
        context, *memory = state
        logits, memory = self(symbols[:, None], context, tuple(x[None] for x in memory) or None)
        logits[..., [PADDING, BEGIN]] = -torch.inf
        return logits[:, 0], [context, *(part[0] for part in memory)]

    def write(self, context: Context, max_steps: int) -> Ragged:
        first = torch.full((len(context[0]),), BEGIN, device=context[0].device)
        return greedy(self._step, [context], first, max_steps)


class Writing(Module):
    """Writes the stage `output`, from the command and one row of whole numbers."""

    output: str

    @abstractmethod
    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray: ...

    @abstractmethod
    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Context: ...

    @property
    def speller(self) -> Speller:
        return next(child for child in self.children() if isinstance(child, Speller))

    def answers(self, truth: Stages) -> Ragged:
        return getattr(truth, self.output)

    def relevant(self, commands: np.ndarray) -> np.ndarray:
        """The part of the commands on which its output depends."""
        return commands

    def loss(self, commands: np.ndarray, grids: np.ndarray, truth: Stages) -> Tensor:
        context = self.encode(commands, self.inputs(grids, truth))
        return self.speller.loss(context, self.answers(truth))

    def fill(self, commands: np.ndarray, grids: np.ndarray, stages: Stages, memo: Memo) -> Stages:
        inputs = self.inputs(grids, stages)

        def write(rows: list[int]) -> Ragged:
            return self.speller.write(self.encode(commands[rows], inputs[rows]), memo.max_steps)

        written: Any = memo.recall(np.c_[self.relevant(commands), inputs], write)
        return replace(stages, **{self.output: written})


def attend(queries: Tensor, states: Tensor, real: Tensor | None = None) -> Tensor:
    scores = queries @ states.mT
    if real is not None:
        scores = scores.masked_fill(~real[:, None], -torch.inf)
    return scores.softmax(2) @ states
