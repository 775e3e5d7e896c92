"""The Muon optimiser (Jordan et al. 2024), in float32."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95

_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
"""a, b and c of the iteration X <- a X + (b G + c G G) X, where G = X X^T."""

_ADAM_UPDATE_RMS = 0.2
"""The usual root mean square of an update of Adam's, at a learning rate of 1."""

_LARGEST_BLOCK_SIDE = 128
_LSTM_GATES = 4


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum (Jordan et al. 2024), scaled to share Adam's learning rate.

    Args:
        parameters: Matrices, or groups of them. A convolution's weight counts as a matrix with a
            row for each output channel.
        lr: The learning rate.
        weight_decay: The decoupled weight decay, as in AdamW.
        dtype: The number format of the orthogonalisation. torch's own Muon always takes bfloat16,
            which most laptop processors can only emulate, slowly.

    Example:
        >>> layer = torch.nn.Linear(32, 32, bias=False)
        >>> optimizer = Muon(layer.parameters(), lr=3e-3, weight_decay=0.1)
        >>> layer(torch.ones(32)).sum().backward()
        >>> optimizer.step()
    """

    def __init__(
        self, parameters: Any, lr: float, weight_decay: float, dtype: torch.dtype = torch.float32
    ) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        """Update every parameter that has a gradient."""
        for group in self.param_groups:
            self._step_group(group)

    def _step_group(self, group: dict[str, Any]) -> None:
        # Updates of one shape are orthogonalised together, as a batch.
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is not None:
                update = _as_blocks(self._nesterov_update(parameter, parameter.grad))
                by_shape[update.shape].append((parameter, update))

        for (blocks, rows, columns), members in by_shape.items():
            updates = torch.cat([update for _, update in members]).to(self._dtype)
            updates = _orthogonalize(updates)

            # The entries of an orthogonal matrix have a root mean square of 1 / sqrt(longer side).
            rate = group["lr"] * _ADAM_UPDATE_RMS * max(rows, columns) ** 0.5
            for (parameter, _), update in zip(members, updates.split(blocks), strict=True):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(update.reshape(parameter.shape), alpha=rate)

    def _nesterov_update(self, parameter: Tensor, gradient: Tensor) -> Tensor:
        """Fold the gradient into the momentum, and return the direction to move against."""
        momentum = self.state[parameter].setdefault("momentum", torch.zeros_like(parameter))
        momentum.lerp_(gradient, 1 - _MOMENTUM)
        return gradient.lerp(momentum, _MOMENTUM)


def _as_blocks(update: Tensor) -> Tensor:
    """Return an update as `[block, row, column]`. A large one is cut into blocks of rows.

    The cost of orthogonalising grows with the square of the shorter side. Cutting in four parts
    an LSTM's matrix into its gates.
    """
    blocks = update.flatten(1)[None]
    while min(blocks.shape[1:]) > _LARGEST_BLOCK_SIDE and blocks.shape[1] % _LSTM_GATES == 0:
        blocks = blocks.reshape(_LSTM_GATES * len(blocks), -1, blocks.shape[2])
    return blocks


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of `[batch, row, column]` matrices toward 1."""
    _, rows, columns = matrices.shape
    if rows > columns:
        # The Gram matrix of the transpose is the smaller one.
        return _orthogonalize(matrices.mT).mT

    # The iteration needs singular values of at most 1 to start from.
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)

    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT  # [batch, row, row]
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices
