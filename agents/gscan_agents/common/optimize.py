"""Optimisers and learning-rate schedules."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from gscan_agents.common.config import GradientConfig
from gscan_env.errors import GscanError

_WARM_UP_STEPS = 50
_SMALLEST_MATRIX_SIDE, _LARGE_SIDE = 16, 128


def _orthogonalized(x: Tensor) -> Tensor:
    """Push the singular values of a batch of wide matrices toward 1, by Newton-Schulz steps."""
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        mixing = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, mixing, x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum (Jordan et al. 2024), scaled to share Adam's learning rate.

    torch's own Muon works in bfloat16, which most laptop processors can only emulate, slowly.
    """

    def __init__(self, parameters: list[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is not None:
                state = self.state[parameter]
                momentum = state.setdefault("momentum", torch.zeros_like(parameter))
                update = parameter.grad.lerp(momentum.lerp_(parameter.grad, 0.05), 0.95).flatten(1)
                # The cost grows with the square of the shorter side. An LSTM's gates part well.
                blocks = 4 if min(update.shape) > _LARGE_SIDE and len(update) % 4 == 0 else 1
                update = update.view(blocks, -1, update.shape[1])
                by_shape[update.shape].append((parameter, update))
        for (blocks, rows, columns), pairs in by_shape.items():
            updates = torch.cat([update for _, update in pairs])
            updates = _orthogonalized(updates.mT).mT if rows > columns else _orthogonalized(updates)
            rate = group["lr"] * 0.2 * max(rows, columns) ** 0.5
            for (parameter, _), update in zip(pairs, updates.split(blocks), strict=True):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(update.reshape(parameter.shape), alpha=rate)


class Descent:
    """Gradient descent on one network, as a config prescribes."""

    def __init__(self, network: nn.Module, config: GradientConfig) -> None:
        self._config, self._parameters = config, list(network.parameters())
        rate, decay = config.learning_rate, config.weight_decay
        self.optimizers: list[torch.optim.Optimizer]
        if config.optimizer == "adam":
            self.optimizers = [
                torch.optim.Adam(self._parameters, rate, weight_decay=decay, fused=True)
            ]
            return
        tables = {id(m.weight) for m in network.modules() if isinstance(m, nn.Embedding)}
        matrices: list[nn.Parameter] = []
        rest: list[nn.Parameter] = []
        for p in self._parameters:
            is_matrix = p.ndim > 1 and min(p.flatten(1).shape) >= _SMALLEST_MATRIX_SIDE
            (matrices if is_matrix and id(p) not in tables else rest).append(p)
        self.optimizers = [torch.optim.Adam(rest, rate, betas=(0.9, 0.99), fused=True)]
        if matrices:
            self.optimizers.append(Muon(matrices, rate, decay))

    def _rate(self, number: int, spent: float) -> float:
        config = self._config
        if config.schedule == "paper":
            return float(config.learning_rate * 0.9 ** (number / 20_000))
        warm_up, decay = (number + 1) / _WARM_UP_STEPS, (1 - spent) / config.decay_share
        return config.learning_rate * min(warm_up, 1.0, decay)

    def step(self, loss: Tensor, number: int, spent: float) -> float:
        if not torch.isfinite(loss):
            raise GscanError(f"the loss is {loss.item()} at step {number}; lower learning_rate")
        loss.backward()
        if self._config.clip_norm is not None:
            nn.utils.clip_grad_norm_(self._parameters, self._config.clip_norm, foreach=True)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = self._rate(number, spent)
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()
