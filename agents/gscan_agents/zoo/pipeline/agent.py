"""Trains the modules apart: each on true inputs, with its own batches and its own optimiser."""

import math
from dataclasses import replace

import numpy as np

from gscan_agents import Agent, Learner, open_run
from gscan_agents.layers import Batches, Descent, Precision, few_shot_weights
from gscan_agents.zoo.pipeline.chain import Module
from gscan_agents.zoo.pipeline.config import (
    MODULES,
    ORIGINAL_RECIPES,
    RECIPES,
    ChainConfig,
    OriginalConfig,
    PipelineConfig,
)
from gscan_agents.zoo.pipeline.model import Pipeline
from gscan_agents.zoo.pipeline.stages import true_stages
from gscan_env import Dataset, Examples, GscanError, Task
from gscan_env.toolkit import Vocabulary, add_adverbs, combine_hashes


class _Course:
    """One module's training."""

    def __init__(
        self, name: str, module: Module, config: ChainConfig, train: Examples, words: Vocabulary
    ) -> None:
        self._module, self._train, self._truth = module, train, true_stages(train)
        self._commands = train.tokens_in(words)
        precision = config.precision if isinstance(config, OriginalConfig) else "float32"
        self._precision = Precision(precision, next(module.parameters()).device)
        own = replace(config, weight_decay=0.0) if name == "perception" else config
        self.descent = Descent(module, own, dtype=self._precision.dtype)
        weights = lengths = cap = None
        if name == "transformation" and config.own_share and config.programs:
            cap = config.own_share * config.per_adverb
        if name in ("navigation", "transformation") or isinstance(config, OriginalConfig):
            weights = few_shot_weights(train, config.repeats, cap)
        if name == "interaction" and isinstance(config, OriginalConfig):
            verbs, which = train.attribute("verb")
            weights = weights * np.array([config.verb_weights.get(v, 1.0) for v in verbs])[which]
        if name == "transformation" and weights is not None:
            lengths = train.lengths
            if isinstance(config, PipelineConfig) and config.design == "light":
                # Inputs repeat heavily. The square root of an input's count favours the rare ones.
                keys = combine_hashes(train.attribute("adverb")[1], self._truth.actions.hashes())
                _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
                weights = weights / np.sqrt(counts[which])
        size, group = config.batches_of(name)
        self._batches = Batches(
            len(train),
            size,
            (config.seed, name),
            weights=weights,
            keys=train.command_ids,
            group=group,
            lengths=lengths,
            bucket=config.bucket,
        )

    def step(self, number: int, spent: float) -> float:
        rows = self._batches[number]
        with self._precision.autocast():
            loss = self._module.loss(
                self._commands[rows], self._train[rows].grids, self._truth.take(rows)
            )
        return self.descent.step(loss, number, spent)


def _reuse(model: Pipeline, config: ChainConfig, name: str) -> None:
    run = open_run(name)
    if not run.progress.finished:
        raise GscanError(f"{name} has not finished training; finish it before reusing its modules")
    source = run.best_model()
    fits = isinstance(source, Pipeline) and type(source.config) is type(config)
    if not (isinstance(source, Pipeline) and fits and source.vocabulary == model.vocabulary):
        raise GscanError(
            f"reuse needs a pipeline of this design with this data's vocabulary, and {name} is none"
        )
    for module in set(MODULES).difference(config.trained_modules):
        try:
            model.chain[module].load_state_dict(source.chain[module].state_dict())
        except RuntimeError:
            raise GscanError(
                f"the {module} module of {name} has other sizes; use its settings, or retrain it"
            ) from None


class PipelineLearner(Learner):
    def __init__(self, config: ChainConfig, model: Pipeline, train: Examples) -> None:
        if config.reuse:
            _reuse(model, config, config.reuse)
        self._model, self._courses = model, {}
        for name in config.trained_modules:
            examples, words = train, model.vocabulary
            if name == "transformation" and config.programs:
                programs = {f"augmented {i}": program for i, program in enumerate(config.programs)}
                held_out = train.dataset.held_out if train.dataset else None
                plain = Dataset(train.table, {"train": train.rows}, held_out=held_out)
                examples = add_adverbs(plain, programs, config.seed, config.per_adverb)["train"]
                words = Vocabulary((*words.words, *programs))
            self._courses[name] = _Course(name, model.chain[name], config, examples, words)
        self.optimizers = [
            o for course in self._courses.values() for o in course.descent.optimizers
        ]

    def step(self, number: int, spent: float) -> dict[str, float]:
        losses = {}
        for name, course in self._courses.items():
            share = self._model.config.share_of(name)
            if (own := math.ceil(number * share)) < math.ceil((number + 1) * share):
                losses[name] = course.step(own, spent)
        return losses


class OriginalLearner(PipelineLearner):
    def __init__(self, config: OriginalConfig, model: Pipeline, train: Examples) -> None:
        super().__init__(config, model, train)
        shots = train[np.flatnonzero(few_shot_weights(train, 2) > 1)]
        self._more_dev = [shots] if config.shots_in_dev and len(shots) else []

    def part_scores(self, dev: Examples) -> dict[str, float]:
        names, policy = list(self._courses), self._model.policy(Task.of(dev))
        wrong = np.hstack([policy.mistakes(each, names) for each in (dev, *self._more_dev)])
        return dict(zip(names, (100 - 100 * wrong.mean(1)).tolist(), strict=True))


PLAIN = Agent(PipelineConfig, RECIPES, Pipeline, PipelineLearner, benchmarks=["gscan"])
AUGMENTED = replace(PLAIN, preset={"adverbs": 150})
ORIGINAL = replace(PLAIN, config=OriginalConfig, recipes=ORIGINAL_RECIPES, learner=OriginalLearner)
ORIGINAL_AUGMENTED = replace(ORIGINAL, preset={"adverbs": 150})
