"""Trains the modules apart: each on true inputs, with its own batches and its own optimiser."""

from dataclasses import replace

import numpy as np

from gscan_agents.common.agent import Learner
from gscan_agents.common.batches import Batches
from gscan_agents.common.optimize import Descent
from gscan_agents.pipeline.config import MODULES, PipelineConfig
from gscan_agents.pipeline.model import Pipeline
from gscan_agents.pipeline.modules import Module
from gscan_agents.pipeline.stages import true_stages
from gscan_agents.runs import Run
from gscan_env.data.augment import add_adverbs
from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.errors import GscanError
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.ragged import combine_hashes

_FEW_SHOTS = 100
"""An adverb with no more examples than this has them repeated."""


class _Course:
    """One module's training."""

    def __init__(
        self, name: str, module: Module, config: PipelineConfig, train: Examples, words: Vocabulary
    ) -> None:
        self._module, self._train, self._truth = module, train, true_stages(train)
        self._commands = train.tokens_in(words)
        self.descent = Descent(
            module, replace(config, weight_decay=0.0) if name == "perception" else config
        )
        weights = lengths = None
        if name in ("navigation", "transformation"):
            adverbs = train.attribute("adverb")[1]
            weights = np.where(np.bincount(adverbs)[adverbs] <= _FEW_SHOTS, config.repeats, 1.0)
        if name == "transformation" and weights is not None:
            lengths = train.lengths
            if config.design == "light":
                # Inputs repeat heavily. The square root of an input's count favours the rare ones.
                keys = combine_hashes(adverbs, self._truth.actions.hashes())
                _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
                weights = weights / np.sqrt(counts[which])
        seed = config.seed, name
        self._batches = Batches(
            len(train),
            config.batch_size,
            seed,
            weights=weights,
            lengths=lengths,
            bucket=config.bucket,
        )

    def step(self, number: int, spent: float) -> float:
        rows = self._batches[number]
        loss = self._module.loss(
            self._commands[rows], self._train[rows].grids, self._truth.take(rows)
        )
        return self.descent.step(loss, number, spent)


def _reuse(model: Pipeline, config: PipelineConfig, name: str) -> None:
    run = Run.find(name)
    if not run.progress.finished:
        raise GscanError(f"{name} has not finished training; finish it before reusing its modules")
    source = run.best_model()
    if not isinstance(source, Pipeline) or source.vocabulary != model.vocabulary:
        raise GscanError(f"reuse needs a pipeline with this data's vocabulary, and {name} is none")
    for module in set(MODULES).difference(config.trained_modules):
        try:
            model.chain[module].load_state_dict(source.chain[module].state_dict())
        except RuntimeError:
            raise GscanError(
                f"the {module} module of {name} has other sizes; use its settings, or retrain it"
            ) from None


class PipelineLearner(Learner):
    def __init__(self, config: PipelineConfig, model: Pipeline, train: Examples) -> None:
        if config.reuse:
            _reuse(model, config, config.reuse)
        self._courses = {}
        for name in config.trained_modules:
            examples, words = train, model.vocabulary
            if name == "transformation" and config.programs:
                programs = {f"augmented {i}": program for i, program in enumerate(config.programs)}
                plain = Dataset(train.table, {"train": train.rows})
                examples = add_adverbs(plain, programs, config.seed, config.per_adverb)["train"]
                words = Vocabulary((*words.words, *programs))
            self._courses[name] = _Course(name, model.chain[name], config, examples, words)
        self.optimizers = [
            o for course in self._courses.values() for o in course.descent.optimizers
        ]

    def step(self, number: int, spent: float) -> dict[str, float]:
        return {name: course.step(number, spent) for name, course in self._courses.items()}
