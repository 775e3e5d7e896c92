"""Optimisers and learning-rate schedules."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from gscan_agents.api.config import GradientConfig
from gscan_env.utils.errors import GscanError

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

    torch's own Muon works in bfloat16, which most laptop processors can only emulate, slowly. Here
    that is a choice, `dtype`.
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
            self._step(group)

    def _step(self, group: dict[str, Any]) -> None:
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is not None:
                state = self.state[parameter]
                momentum = state.setdefault("momentum", torch.zeros_like(parameter))
                update = parameter.grad.lerp(momentum.lerp_(parameter.grad, 0.05), 0.95).flatten(1)
                # The cost grows with the square of the shorter side. An LSTM's gates part well.
                update = update[None]
                while min(update.shape[1:]) > _LARGE_SIDE and update.shape[1] % 4 == 0:
                    update = update.reshape(4 * len(update), -1, update.shape[2])
                by_shape[update.shape].append((parameter, update))
        for (blocks, rows, columns), pairs in by_shape.items():
            updates = torch.cat([update for _, update in pairs]).to(self._dtype)
            updates = _orthogonalized(updates.mT).mT if rows > columns else _orthogonalized(updates)
            rate = group["lr"] * 0.2 * max(rows, columns) ** 0.5
            for (parameter, _), update in zip(pairs, updates.split(blocks), strict=True):
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(update.reshape(parameter.shape), alpha=rate)


class Descent:
    """Gradient descent on one network, as a config prescribes. Give a learner its `optimizers`.

    Args:
        slow: for some submodules, the share of the learning rate at which they learn.
        dtype: of Muon's own arithmetic.
    """

    def __init__(
        self,
        network: nn.Module,
        config: GradientConfig,
        slow: Mapping[nn.Module, float] | None = None,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self._config, self._parameters = config, list(network.parameters())
        self._shares = {id(p): s for part, s in (slow or {}).items() for p in part.parameters()}
        self.optimizers = self._optimizers(network, dtype)

    def _groups(self, parameters: list[nn.Parameter]) -> list[dict[str, Any]]:
        by_share = defaultdict(list)
        for parameter in parameters:
            by_share[self._shares.get(id(parameter), 1.0)].append(parameter)
        return [{"params": members, "share": share} for share, members in by_share.items()]

    def _optimizers(self, network: nn.Module, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
        config = self._config
        rate, decay = config.learning_rate, config.weight_decay
        if not self._parameters:
            raise GscanError(
                "the model has no parameters. Keep its layers in attributes or an nn.ModuleList"
            )
        if config.optimizer != "muon":
            adam = torch.optim.Adam if config.optimizer == "adam" else torch.optim.AdamW
            spared = {id(p) for p in self._parameters if config.spare_vectors and p.ndim < 2}
            groups = self._groups([p for p in self._parameters if id(p) not in spared])
            for group in self._groups([p for p in self._parameters if id(p) in spared]):
                groups.append(group | {"weight_decay": 0.0})
            return [adam(groups, rate, weight_decay=decay, fused=True)]
        tables = {id(m.weight) for m in network.modules() if isinstance(m, nn.Embedding)}
        matrices: list[nn.Parameter] = []
        decaying: list[nn.Parameter] = []
        rest: list[nn.Parameter] = []
        for p in self._parameters:
            if id(p) in tables:
                (decaying if config.embedding_decay else rest).append(p)
            elif p.ndim > 1 and min(p.flatten(1).shape) >= _SMALLEST_MATRIX_SIDE:
                matrices.append(p)
            else:
                rest.append(p)
        options: dict[str, Any] = {"lr": rate, "betas": (0.9, 0.99), "fused": True}
        optimizers: list[torch.optim.Optimizer] = []
        if rest:
            optimizers.append(torch.optim.Adam(self._groups(rest), **options))
        if matrices:
            optimizers.append(Muon(self._groups(matrices), rate, decay, dtype))
        if decaying:
            options["weight_decay"] = config.embedding_decay
            optimizers.append(torch.optim.AdamW(self._groups(decaying), **options))
        return optimizers

    def _rate(self, number: int, spent: float) -> float:
        config = self._config
        if config.schedule == "paper":
            return float(config.learning_rate * 0.9 ** (number / 20_000))
        if config.schedule == "staircase":
            falls = (spent >= 0.5) + (spent >= 0.75)
            return config.learning_rate * min(10 * spent, 1.0) * 0.1**falls
        warm_up, decay = (number + 1) / _WARM_UP_STEPS, (1 - spent) / config.decay_share
        return config.learning_rate * min(warm_up, 1.0, decay)

    def step(self, loss: Tensor, number: int, spent: float) -> float:
        """Descend on `loss` at the rate that the schedule has for this step; return its value."""
        if not torch.isfinite(loss):
            raise GscanError(f"the loss is {loss.item()} at step {number}; lower learning_rate")
        loss.backward()
        if self._config.clip_norm is not None:
            nn.utils.clip_grad_norm_(self._parameters, self._config.clip_norm)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self._rate(number, spent) * group["share"]
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()
