"""What the modules of both designs have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import PADDING
from gscan_agents.zoo.pipeline.stages import Stages
from gscan_env.toolkit import Ragged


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
