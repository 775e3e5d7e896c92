"""Teacher-forced training of the baseline, and the kinds that are made of it."""

from dataclasses import replace

from torch import nn

from gscan_agents import Agent, Learner
from gscan_agents.layers import Batches, Descent, few_shot_weights
from gscan_agents.zoo.seq2seq.captions import CaptionEncoder
from gscan_agents.zoo.seq2seq.config import RECIPES, Seq2SeqConfig
from gscan_agents.zoo.seq2seq.model import Seq2Seq
from gscan_env import Examples

_CONTROLLER_PACE = 0.05
"""At the full learning rate, the controller settles on one expert before any has learned."""


class Seq2SeqLearner(Learner):
    def __init__(self, config: Seq2SeqConfig, model: Seq2Seq, train: Examples) -> None:
        if config.vectors and isinstance(model.world, CaptionEncoder):
            model.world.fix_vectors(config.vectors)
        self._model, self._train, self.reads_target = model, train, config.auxiliary > 0
        slow: dict[nn.Module, float] = {}
        if model.modular and config.routing == "words":
            slow = dict.fromkeys(
                (model.modular.controller, model.modular.to_logits), _CONTROLLER_PACE
            )
        self._descent = Descent(model, config, slow)
        self.optimizers = self._descent.optimizers
        weights = (train.lengths + 1.0) ** -config.brevity if config.brevity else None
        if config.repeats > 1 or config.adverb_cap:
            by_adverb = few_shot_weights(train, config.repeats, config.adverb_cap)
            weights = by_adverb * (1 if weights is None else weights)
        self._batches = Batches(
            len(train),
            config.batch_size,
            config.seed,
            weights=weights,
            keys=train.command_ids,
            group=config.group,
            lengths=train.lengths,
            bucket=config.bucket,
        )

    def step(self, number: int, spent: float) -> dict[str, float]:
        batch = self._train[self._batches[number]]
        cells = batch.training_arrays()["target"] if self.reads_target else None
        loss = self._model.loss(batch.tokens, batch.grids, batch.actions, cells=cells)
        return {"loss": self._descent.step(loss, number, spent)}


BASELINE = Agent(Seq2SeqConfig, RECIPES, Seq2Seq, Seq2SeqLearner)
BLIND = replace(BASELINE, preset={"blind": True})
MODULAR_5 = replace(BASELINE, preset={"experts": 5})
MODULAR_10 = replace(BASELINE, preset={"experts": 10})
