"""Imitation that learns a rare word from its few examples, without learning those by heart.

A network that is trained on five examples of a word finds a way to fit just those five. Here they
may change nothing but the word's own vectors, as in Lampinen and McClelland (2017). The word must
then take its place among the words that the network knows well.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gscan_agents import bounded
from gscan_agents.learners import ImitationConfig, ImitationLearner
from gscan_agents.zoo.attention.model import AttentionModel, NetworkConfig
from gscan_env import Examples, GscanError, Task
from gscan_env.toolkit import PAD, Episodes, Observation, observer

_FIT_STEPS = 400
_FIT_RATE = 0.1
_FIT_DECAY = 0.005
"""The weight of the mean square of a rare word's embedding in its loss."""
_FIT_SPARSITY = 0.05
"""The weight of the L1 norm of its queries. A word that names no object then has none."""


@dataclass(frozen=True)
class AttentionConfig(NetworkConfig, ImitationConfig):
    """The settings of `gscan train attention` and `attention-pixels`."""

    rare_below: int = bounded(0, 0)
    """A word that occurs less often than this is rare. With 0, all words are learned alike."""


class RareWordLearner(ImitationLearner):
    """Imitates the examples without a rare word, and fits the rare words before each evaluation."""

    def __init__(self, config: AttentionConfig, model: AttentionModel, train: Examples) -> None:
        counts = np.bincount(train.tokens.ravel())  # [word]
        is_rare = (counts > 0) & (counts < config.rare_below)
        is_rare[PAD] = False
        has_rare_word = is_rare[train.tokens].any(1)  # [example]
        if has_rare_word.all():
            raise GscanError(
                f"every example of train has a word that occurs fewer than {config.rare_below} "
                "times, so none is left to train the network on. Lower the setting rare_below"
            )
        super().__init__(config, model, train[~has_rare_word])
        self._attention = model
        self._rare_words = np.flatnonzero(is_rare)
        self._rare_examples = train[has_rare_word]

    def before_evaluation(self) -> None:
        """Fit the rare words to the network as it now is, starting from zeros."""
        if not len(self._rare_examples):
            return
        model = self._attention.train()  # The noise of training keeps the fit from being narrow.
        if model.features.eye is not None:
            model.features.eye.eval()  # A few examples must not change its running statistics.
        observations, labels = self._demonstrated_states()

        rows = model.tensor(self._rare_words)
        words, queries = model.features.words.weight, model.features.queries.weight
        words.data[rows] = 0
        queries.data[rows] = 0
        optimizer = torch.optim.Adam([words, queries], _FIT_RATE)
        for step in range(_FIT_STEPS):
            logits, _ = model(observations)
            loss = cross_entropy(logits, labels)
            loss = loss + _FIT_DECAY * words[rows].square().mean()
            loss = loss + _FIT_SPARSITY * queries[rows].abs().sum()

            # Adam leaves a weight alone if all its gradients are 0, as the other words' are here.
            gradients = torch.autograd.grad(loss, [words, queries])
            for table, gradient in zip([words, queries], gradients, strict=True):
                table.grad = torch.zeros_like(table).index_copy_(0, rows, gradient[rows])
            optimizer.param_groups[0]["lr"] = _FIT_RATE * (1 - step / _FIT_STEPS)
            optimizer.step()
        optimizer.zero_grad()

    def _demonstrated_states(self) -> tuple[Observation, Tensor]:
        """Return every observation in the rare words' demonstrations, and the action there."""
        model, examples = self._attention, self._rare_examples
        task = Task.of(examples, None, model.view, model.view_size)
        episodes, observe = Episodes.on_each(examples, task), observer(model.observation, task)
        buffer = model.new_buffer(len(examples) * task.max_steps)
        labels = []
        while not episodes.over.all():
            running = np.flatnonzero(~episodes.over)
            buffer.append(observe(episodes.observe(running)))
            actions = episodes.expert_actions()
            labels.append(actions[running])
            episodes.step(actions)
        return buffer[:], model.tensor(np.concatenate(labels))
