"""Training of the baseline by teacher forcing, and the kinds of agent that are made of it."""

from dataclasses import replace

import numpy as np
from torch import nn

from gscan_agents import Agent, Learner
from gscan_agents.layers import Batches, Descent, few_shot_weights
from gscan_agents.zoo.seq2seq.captions import CaptionEncoder
from gscan_agents.zoo.seq2seq.config import RECIPES, Seq2SeqConfig
from gscan_agents.zoo.seq2seq.model import Seq2Seq
from gscan_env import Examples

_CONTROLLER_RATE_SHARE = 0.05
"""At the full learning rate, the controller settles on one expert before any has learned."""


class Seq2SeqLearner(Learner):
    """Lowers the cross-entropy of the demonstrations, one batch in each step."""

    def __init__(self, config: Seq2SeqConfig, model: Seq2Seq, train: Examples) -> None:
        self._model = model
        self._train = train
        self.reads_target = config.auxiliary > 0

        if config.vectors and isinstance(model.world, CaptionEncoder):
            model.world.load_fixed_vectors(config.vectors)

        slow: dict[nn.Module, float] = {}
        if model.modular is not None and config.routing == "words":
            slow[model.modular.controller] = _CONTROLLER_RATE_SHARE
            slow[model.modular.to_logits] = _CONTROLLER_RATE_SHARE
        self._descent = Descent(model, config, slow)
        self.optimizers = self._descent.optimizers

        self._batches = Batches(
            len(train),
            config.batch_size,
            config.seed,
            weights=_sampling_weights(config, train),
            keys=train.command_ids,
            group=config.group,
            lengths=train.lengths,
            bucket=config.bucket,
        )

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Take one gradient step, and return its loss."""
        batch = self._train[self._batches[number]]
        target_cells = batch.training_arrays()["target"] if self.reads_target else None
        loss = self._model.loss(batch.tokens, batch.grids, batch.actions, target_cells=target_cells)
        return {"loss": self._descent.step(loss, number, spent)}


def _sampling_weights(config: Seq2SeqConfig, train: Examples) -> np.ndarray | None:
    """Return how often each example is drawn, `[example]`, or None to draw each once an epoch."""
    by_adverb = config.repeats > 1 or config.adverb_cap is not None
    if not config.brevity and not by_adverb:
        return None

    weights = (train.lengths + 1.0) ** -config.brevity  # the 1 is for STOP
    if by_adverb:
        weights = weights * few_shot_weights(train, config.repeats, config.adverb_cap)
    return weights


BASELINE = Agent(Seq2SeqConfig, RECIPES, Seq2Seq, Seq2SeqLearner)
BLIND = replace(BASELINE, preset={"blind": True})
MODULAR_5 = replace(BASELINE, preset={"experts": 5})
MODULAR_10 = replace(BASELINE, preset={"experts": 10})
