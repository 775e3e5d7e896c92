"""Training the composer: Adam on the sum of the losses and the penalty, with a short curriculum.

`__init__.py` introduces the parts. `pointer.py` explains the gates `HOP` and `KEEP`, with which a
word such as "north" moves the attention on to a related object.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gscan_agents import Agent, Learner
from gscan_agents.zoo.composer.config import ComposerConfig
from gscan_agents.zoo.composer.labels import Demonstrations, labels_of
from gscan_agents.zoo.composer.manner_search import SEARCH_EXAMPLES, refit_manner
from gscan_agents.zoo.composer.network import Composer
from gscan_agents.zoo.composer.pointer import HOP, KEEP
from gscan_agents.zoo.composer.unfitted import describe, unfitted_words
from gscan_env import Examples, GscanError
from gscan_env.toolkit import PAD

_ADAM_BETAS = (0.9, 0.95)
_SEARCH_BEGINS = 0.7
"""From this share of the budget on, each step also refits the manner of one word."""
_SEARCHED_KEY = "fitted alone"
"""The key under which a checkpoint stores how many words have been refitted."""


class Stage(NamedTuple):
    """One stage of the curriculum."""

    ends: float
    """The share of the budget at which it ends."""
    length_quantile: float
    """It draws only examples whose commands are no longer than this quantile of the lengths."""
    learning_gates: tuple[int, ...] = ()
    """The kinds of the pointer's gates that it learns. The others are fully open or closed."""


class ComposerLearner(Learner):
    """Trains all the parts of a composer together."""

    stages = (
        # The shortest commands teach which attribute each word asks for.
        Stage(ends=0.1, length_quantile=0.1),
        # Commands with one relation teach which words hop.
        Stage(ends=0.4, length_quantile=0.4, learning_gates=(HOP,)),
        # Commands with two clauses teach which words keep. Learned earlier and for free, a keep
        # could attach to "that is", which fits training equally well but breaks nested clauses.
        Stage(ends=0.65, length_quantile=1, learning_gates=(KEEP,)),
        Stage(ends=1, length_quantile=1),
    )

    def __init__(self, config: ComposerConfig, model: Composer, train: Examples) -> None:
        self._config = config
        self._model = model
        self._train = train
        self._optimizer = torch.optim.Adam(model.parameters(), betas=_ADAM_BETAS, fused=True)
        self.optimizers = [self._optimizer]

        # Many examples share a command, so words are counted by distinct command.
        tokens = train.commands.tokens  # [command, position]
        self._command_ids = train.command_ids  # [example]
        self._bags = model.bags(tokens).cpu().numpy()  # [command, word]
        examples_per_word = np.bincount(self._command_ids, minlength=len(tokens)) @ self._bags
        rarest_first = np.argsort(examples_per_word, kind="stable")
        self._words_rarest_first = rarest_first[examples_per_word[rarest_first] > 0]
        self._searched_count = 0

        weights = self.sampling_weights(examples_per_word)[self._command_ids]  # [example]
        lengths = (tokens != PAD).sum(1)[self._command_ids]  # [example]
        self._cumulative_weights = []  # [example], for each stage
        for stage in self.stages:
            is_short_enough = lengths <= np.quantile(lengths, stage.length_quantile)
            self._cumulative_weights.append(np.cumsum(np.where(is_short_enough, weights, 0)))

    def sampling_weights(self, examples_per_word: np.ndarray) -> np.ndarray:
        """Return `[command]`: the relative probability of drawing an example with each command.

        It equals drawing a word uniformly, and then one of that word's examples. A word with a
        single example is then seen often enough to be learned.
        """
        return self._bags @ (1 / np.maximum(examples_per_word, 1))

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Take one gradient step, and return its three losses."""
        config, model = self._config, self._model
        rng = np.random.default_rng([config.seed, number])
        if spent >= _SEARCH_BEGINS and config.starts > 0:
            self._refit_next_word(rng)

        stage = next(i for i, each in enumerate(self.stages) if spent < each.ends)
        learning_gates = self.stages[stage].learning_gates
        model.constrain(learning_gates)  # a new stage must loosen its gates before the gradient

        batch = Demonstrations.of(self._draw_batch(stage, rng))
        losses = model.losses(batch)
        total = sum(losses.values(), start=model.penalty(batch.tokens))
        if not torch.isfinite(total):
            raise GscanError(f"the loss is {total.item()} at step {number}; lower learning_rate")

        # The learning rate is constant, and falls linearly to zero in the last third.
        self._optimizer.param_groups[0]["lr"] = config.learning_rate * min(1, 3 * (1 - spent))
        self._optimizer.zero_grad()
        total.backward()
        self._optimizer.step()
        model.constrain(learning_gates)
        return {name: loss.item() for name, loss in losses.items()}

    def _draw_batch(self, stage: int, rng: np.random.Generator) -> Examples:
        """Draw examples by their weights in a stage, with replacement."""
        cumulative = self._cumulative_weights[stage]
        points = rng.random(self._config.batch_size) * cumulative[-1]
        return self._train[np.searchsorted(cumulative, points)]

    def _examples_with(self, word: int) -> np.ndarray:
        """Return the indices of the training examples whose commands have a word."""
        return np.flatnonzero(self._bags[self._command_ids, word])

    def _refit_next_word(self, rng: np.random.Generator) -> None:
        """Search for the manner of the rarest word that has not had its turn, if any is left."""
        if self._searched_count >= len(self._words_rarest_first):
            return
        word = int(self._words_rarest_first[self._searched_count])
        chosen = rng.permutation(self._examples_with(word))[:SEARCH_EXAMPLES]
        batch = Demonstrations.of(self._train[chosen])
        bags = self._model.bags(batch.tokens)
        gestures = labels_of(batch, self._model.reader).gestures
        refit_manner(self._model.manner, word, bags, gestures, self._config.starts)
        self._searched_count += 1

    def problems(self) -> list[str]:
        """Name the words whose training examples the model gets wrong, if there are any."""
        task = self._model.task
        examples_by_word = {
            task.vocabulary.words[word]: self._examples_with(word)
            for word in self._words_rarest_first
        }
        unfitted = unfitted_words(self._model.policy(task), self._train, examples_by_word)
        if not unfitted:
            return []
        return [describe(unfitted)]

    def state(self) -> dict[str, Tensor]:
        """Return the optimiser's state and the progress of the search, for a checkpoint."""
        return super().state() | {_SEARCHED_KEY: torch.tensor(self._searched_count)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Continue from what `state` returned."""
        super().restore(state)
        self._searched_count = int(state[_SEARCHED_KEY])


AGENT = Agent(ComposerConfig, recipes={}, model=Composer, learner=ComposerLearner)
