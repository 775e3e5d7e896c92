"""Gradient descent as a `GradientConfig` prescribes: its optimisers and its schedules."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from gscan_agents.api.config import GradientConfig
from gscan_agents.layers.muon import Muon
from gscan_env.utils.errors import GscanError

# The schedule "paper" multiplies the rate by this factor over every so many steps.
_PAPER_DECAY = 0.9
_PAPER_DECAY_STEPS = 20_000

_LINEAR_WARM_UP_STEPS = 50

# The schedule "staircase" warms up for one of this many parts of the budget. It then multiplies
# the rate by the factor at each of these shares of the budget.
_STAIRCASE_PARTS = 10
_STAIRCASE_FACTOR = 0.1
_STAIRCASE_DROPS = (0.5, 0.75)

_SMALLEST_MUON_SIDE = 16
"""Adam trains matrices with a shorter side, such as output layers."""

_ADAM_BETAS_BESIDE_MUON = (0.9, 0.99)


class Descent:
    """Gradient descent on one network, as a config prescribes. Give a learner its `optimizers`.

    Args:
        network: The network to train.
        config: Has the optimiser, the schedule and their settings.
        slow: For some submodules, the share of the learning rate at which they learn.
        dtype: The number format of Muon's own arithmetic.

    Example:
        >>> network = nn.Linear(2, 1)
        >>> descent = Descent(network, GradientConfig(optimizer="adamw"))
        >>> loss = descent.step(network(torch.ones(2)).square().sum(), number=0, spent=0.0)
    """

    def __init__(
        self,
        network: nn.Module,
        config: GradientConfig,
        slow: Mapping[nn.Module, float] | None = None,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self._config = config
        self._parameters = list(network.parameters())
        if not self._parameters:
            raise GscanError(
                "the model has no parameters. Keep its layers in attributes or an nn.ModuleList"
            )

        # The share of the learning rate of each slow parameter, by its id.
        self._rate_shares: dict[int, float] = {}
        for submodule, share in (slow or {}).items():
            for parameter in submodule.parameters():
                self._rate_shares[id(parameter)] = share

        # A checkpoint names optimisers and their parameters by position, so their order is fixed.
        self.optimizers: list[torch.optim.Optimizer]
        if config.optimizer == "muon":
            self.optimizers = self._muon_and_adam(network, dtype)
        else:
            self.optimizers = [self._adam()]

    def step(self, loss: Tensor, number: int, spent: float) -> float:
        """Take one step down the gradient of `loss`, at the rate that the schedule gives.

        Args:
            loss: A tensor of one number.
            number: The number of the step, from 0.
            spent: The share of the training budget that is gone, from 0 to 1.

        Returns:
            The value of the loss.

        Example:
            >>> network = nn.Linear(2, 1)
            >>> Descent(network, GradientConfig()).step(0 * network.bias.sum() + 3, 0, 0.0)
            3.0
        """
        if not torch.isfinite(loss):
            raise GscanError(f"the loss is {loss.item()} at step {number}; lower learning_rate")

        loss.backward()
        if self._config.clip_norm is not None:
            nn.utils.clip_grad_norm_(self._parameters, self._config.clip_norm)

        rate = _learning_rate(self._config, number, spent)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group["share"]
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()

    def _groups(self, parameters: list[nn.Parameter], **options: Any) -> list[dict[str, Any]]:
        """Sort parameters into an optimiser's groups, one for each share of the learning rate."""
        by_share = defaultdict(list)
        for parameter in parameters:
            by_share[self._rate_shares.get(id(parameter), 1.0)].append(parameter)
        return [{"params": group, "share": share, **options} for share, group in by_share.items()]

    def _adam(self) -> torch.optim.Optimizer:
        """Return one Adam or AdamW for all parameters."""
        config = self._config
        with_decay = []
        without_decay = []
        for parameter in self._parameters:
            if config.spare_vectors and parameter.ndim < 2:
                without_decay.append(parameter)
            else:
                with_decay.append(parameter)

        groups = self._groups(with_decay) + self._groups(without_decay, weight_decay=0.0)
        adam = torch.optim.Adam if config.optimizer == "adam" else torch.optim.AdamW
        return adam(groups, config.learning_rate, weight_decay=config.weight_decay, fused=True)

    def _muon_and_adam(self, network: nn.Module, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
        """Return Muon for the hidden layers' matrices, and Adam for everything else."""
        config = self._config
        embedding_ids = {
            id(module.weight) for module in network.modules() if isinstance(module, nn.Embedding)
        }

        for_adam = []
        for_muon = []
        for_adamw = []
        for parameter in self._parameters:
            is_embedding = id(parameter) in embedding_ids
            if is_embedding and config.embedding_decay:
                for_adamw.append(parameter)
            elif not is_embedding and _is_large_matrix(parameter):
                for_muon.append(parameter)
            else:
                for_adam.append(parameter)

        rate = config.learning_rate
        options: dict[str, Any] = {"lr": rate, "betas": _ADAM_BETAS_BESIDE_MUON, "fused": True}
        optimizers: list[torch.optim.Optimizer] = []
        if for_adam:
            optimizers.append(torch.optim.Adam(self._groups(for_adam), **options))
        if for_muon:
            optimizers.append(Muon(self._groups(for_muon), rate, config.weight_decay, dtype))
        if for_adamw:
            options["weight_decay"] = config.embedding_decay
            optimizers.append(torch.optim.AdamW(self._groups(for_adamw), **options))
        return optimizers


def _is_large_matrix(parameter: Tensor) -> bool:
    return parameter.ndim > 1 and min(parameter.flatten(1).shape) >= _SMALLEST_MUON_SIDE


def _learning_rate(config: GradientConfig, number: int, spent: float) -> float:
    """Return the rate at step `number`, when the share `spent` of the budget is gone."""
    if config.schedule == "paper":
        return float(config.learning_rate * _PAPER_DECAY ** (number / _PAPER_DECAY_STEPS))

    if config.schedule == "staircase":
        warm_up = min(_STAIRCASE_PARTS * spent, 1.0)
        drops = [share for share in _STAIRCASE_DROPS if spent >= share]
        return config.learning_rate * warm_up * _STAIRCASE_FACTOR ** len(drops)

    warm_up = (number + 1) / _LINEAR_WARM_UP_STEPS
    decay = (1 - spent) / config.decay_share
    return config.learning_rate * min(warm_up, 1.0, decay)
