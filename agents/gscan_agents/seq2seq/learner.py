"""Teacher-forced training of the baseline."""

from gscan_agents.common.agent import Learner
from gscan_agents.common.batches import Batches
from gscan_agents.common.optimize import Descent
from gscan_agents.seq2seq.captions import CaptionEncoder
from gscan_agents.seq2seq.config import Seq2SeqConfig
from gscan_agents.seq2seq.model import Seq2Seq
from gscan_env.data.examples import Examples


class Seq2SeqLearner(Learner):
    def __init__(self, config: Seq2SeqConfig, model: Seq2Seq, train: Examples) -> None:
        if config.vectors and isinstance(model.world, CaptionEncoder):
            model.world.fix_vectors(config.vectors)
        self._model, self._train, self._descent = model, train, Descent(model, config)
        self.optimizers = self._descent.optimizers
        self._batches = Batches(
            len(train),
            config.batch_size,
            config.seed,
            weights=(train.lengths + 1.0) ** -config.brevity if config.brevity else None,
            keys=train.command_ids,
            group=config.group,
            lengths=train.lengths,
            bucket=config.bucket,
        )

    def step(self, number: int, spent: float) -> dict[str, float]:
        batch = self._train[self._batches[number]]
        loss = self._model.loss(batch.tokens, batch.grids, batch.actions)
        return {"loss": self._descent.step(loss, number, spent)}
