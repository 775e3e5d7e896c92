"""How the composer learns: all parts together, and then each word's manner alone."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gscan_agents import Agent, Learner
from gscan_agents.zoo.composer import senses
from gscan_agents.zoo.composer.manner import MOMENTS
from gscan_agents.zoo.composer.network import Composer, ComposerConfig
from gscan_agents.zoo.composer.pointer import HOP, KEEP
from gscan_env import Examples, GscanError
from gscan_env.toolkit import PAD


class Stage(NamedTuple):
    ends: float
    """At this share of the budget."""
    commands: float
    """The share of the commands that it draws from, the shortest first."""
    gates: tuple[int, ...] = ()
    """The pointer's gates that it learns."""


_ALONE_FROM, _ALONE_EXAMPLES, _ALONE_STEPS = 0.7, 8, 80
_ALONE_RATE, _ALONE_PRICE = 0.8, 0.05


def lesson(examples: Examples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All that it reads of an example: the command, and the demonstration with its replay."""
    return examples.tokens, examples.step_grids, examples.training_arrays()["actions"]


def _descend(optimizer: torch.optim.Optimizer, rate: float, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward(inputs=[p for p in optimizer.param_groups[0]["params"] if p.requires_grad])
    optimizer.param_groups[0]["lr"] = rate
    optimizer.step()


class ComposerLearner(Learner):
    stages = Stage(0.1, 0.1), Stage(0.4, 0.4, (HOP,)), Stage(0.65, 1, (KEEP,)), Stage(1, 1)

    def __init__(self, config: ComposerConfig, model: Composer, train: Examples) -> None:
        self._config, self._model, self._train = config, model, train
        self.optimizers = [torch.optim.Adam(model.parameters(), betas=(0.9, 0.95), fused=True)]
        self._fitted_alone = 0

        tokens, self._commands = train.commands.tokens, train.command_ids
        self._bags = model.bags(tokens).cpu().numpy()
        uses = np.bincount(self._commands, minlength=len(tokens)) @ self._bags
        self._rarest_first = np.flatnonzero(uses)[np.argsort(uses[uses > 0], kind="stable")]
        weights = self.weights(uses)[self._commands]
        lengths = (tokens != PAD).sum(1)[self._commands]
        short = (lengths <= np.quantile(lengths, stage.commands) for stage in self.stages)
        self._bounds = [np.cumsum(weights * each) for each in short]

    def weights(self, uses: np.ndarray) -> np.ndarray:
        """Draw a word, and then an example of it, so that a rare word is met as often as any."""
        return self._bags @ (1 / np.maximum(uses, 1))

    def state(self) -> dict[str, Tensor]:
        return super().state() | {"fitted alone": torch.tensor(self._fitted_alone)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        super().restore(state)
        self._fitted_alone = int(state["fitted alone"])

    def _fit_alone(self, word: int, rng: np.random.Generator) -> None:
        """Fit one word's manner from many starts, with all else frozen, and keep the best."""
        having = rng.permutation(np.flatnonzero(self._bags[self._commands, word]))
        tokens, grids, actions = lesson(self._train[having[:_ALONE_EXAMPLES]])
        bags, seen = self._model.bags(tokens), senses.replayed(grids, actions)[2]
        manner, table = self._model.manner, self._model.manner.words.detach()
        is_own = torch.arange(len(table), device=table.device)[:, None] == word

        def cost(own: Tensor) -> Tensor:
            surprise = manner.surprise(bags, own[:, None].where(is_own, table), seen)
            return surprise.sum(0) + _ALONE_PRICE * own.abs().sum(1)

        if cost(torch.zeros_like(table[:1])) < len(tokens):  # its examples need no manner from it
            return
        starts = 2 * torch.randn(self._config.starts, table.shape[1]).to(table)
        starts[:, : len(MOMENTS)] -= manner.plain.detach() / 2  # as likely to insert as not
        own = torch.cat([table[word, None], starts]).requires_grad_()
        optimizer = torch.optim.Adam([own], betas=(0.8, 0.9))
        for step in range(_ALONE_STEPS):
            rate = _ALONE_RATE * min(1, 2 * (1 - step / _ALONE_STEPS))
            _descend(optimizer, rate, cost(own).sum())
        table[word] = own[cost(own).argmin()].detach()

    def step(self, number: int, spent: float) -> dict[str, float]:
        config, model = self._config, self._model
        rng, waiting = np.random.default_rng([config.seed, number]), self._rarest_first
        if spent >= _ALONE_FROM and config.starts and self._fitted_alone < len(waiting):
            self._fit_alone(int(waiting[self._fitted_alone]), rng)
            self._fitted_alone += 1

        stage = sum(spent >= each.ends for each in self.stages)
        bounds, gates = self._bounds[stage], self.stages[stage].gates
        model.constrain(gates)
        batch = self._train[np.searchsorted(bounds, rng.random(config.batch_size) * bounds[-1])]
        losses = model.losses(*lesson(batch))
        if not torch.isfinite(loss := sum(losses.values(), model.price(batch.tokens))):
            raise GscanError(f"the loss is {loss.item()} at step {number}; lower learning_rate")
        _descend(self.optimizers[0], config.learning_rate * min(1, 3 * (1 - spent)), loss)
        model.constrain(gates)
        return {name: each.item() for name, each in losses.items()}


AGENT = Agent(ComposerConfig, {}, Composer, ComposerLearner)
