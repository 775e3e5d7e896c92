"""Trains the modules apart: each on true inputs, with its own batches and its own optimiser."""

import math
from dataclasses import replace

import numpy as np

from gscan_agents import Agent, Learner, open_run
from gscan_agents.layers import Batches, Descent, Precision, few_shot_weights
from gscan_agents.zoo.pipeline.chain import ChainModule
from gscan_agents.zoo.pipeline.config import MODULES, OriginalConfig, OwnConfig, PipelineConfig
from gscan_agents.zoo.pipeline.model import Pipeline
from gscan_agents.zoo.pipeline.recipes import ORIGINAL_RECIPES, OWN_RECIPES
from gscan_agents.zoo.pipeline.stages import true_stages
from gscan_env import Dataset, Examples, GscanError, Task
from gscan_env.toolkit import Vocabulary, add_adverbs, combine_hashes


class PipelineLearner(Learner):
    """In each step, trains every module that has its turn on one batch."""

    def __init__(self, config: PipelineConfig, model: Pipeline, train: Examples) -> None:
        self._model = model
        if config.reuse:
            _load_reused_modules(model, config, config.reuse)

        self._trainers: dict[str, _ModuleTrainer] = {}
        for name in config.trained_modules:
            examples, vocabulary = train, model.vocabulary
            if name == "transformation" and config.programs:
                examples, vocabulary = _with_extra_adverbs(config, train, vocabulary)
            module = model.chain[name]
            self._trainers[name] = _ModuleTrainer(name, module, config, examples, vocabulary)

        self.optimizers = [
            optimizer
            for trainer in self._trainers.values()
            for optimizer in trainer.descent.optimizers
        ]

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Return the loss of each module that was trained in this step."""
        losses = {}
        for name, trainer in self._trainers.items():
            # A module with a share of the steps has its turn whenever its own count goes up.
            share = self._model.config.share_of(name)
            own_number = math.ceil(number * share)
            if math.ceil((number + 1) * share) > own_number:
                losses[name] = trainer.step(own_number, spent)
        return losses


class OriginalLearner(PipelineLearner):
    """As in the paper, each module keeps the checkpoint at which it was best by itself."""

    def __init__(self, config: OriginalConfig, model: Pipeline, train: Examples) -> None:
        super().__init__(config, model, train)
        is_few_shot = few_shot_weights(train, repeats=2) > 1
        self._extra_dev = []
        if config.shots_in_dev and is_few_shot.any():
            self._extra_dev.append(train[np.flatnonzero(is_few_shot)])

    def part_scores(self, dev: Examples) -> dict[str, float]:
        """Return each trained module's exact match on true inputs, in percent."""
        names = list(self._trainers)
        policy = self._model.policy(Task.of(dev))
        mistakes = [policy.mistakes(examples, names) for examples in (dev, *self._extra_dev)]
        scores = 100 - 100 * np.hstack(mistakes).mean(1)  # [module]
        return dict(zip(names, scores.tolist(), strict=True))


class _ModuleTrainer:
    """One module's examples, batches and optimiser."""

    def __init__(
        self,
        name: str,
        module: ChainModule,
        config: PipelineConfig,
        train: Examples,
        vocabulary: Vocabulary,
    ) -> None:
        self._module = module
        self._train = train
        self._truth = true_stages(train)
        self._commands = train.tokens_in(vocabulary)

        precision = config.precision if isinstance(config, OriginalConfig) else "float32"
        self._precision = Precision(precision, next(module.parameters()).device)
        own_config = replace(config, weight_decay=0.0) if name == "perception" else config
        self.descent = Descent(module, own_config, dtype=self._precision.dtype)

        batch_size, group = config.batches_of(name)
        self._batches = Batches(
            len(train),
            batch_size,
            seed=(config.seed, name),
            weights=_sampling_weights(name, config, train),
            keys=train.command_ids,
            group=group,
            # Only transformation writes whole answers, so only it gains from sorting by length.
            lengths=train.lengths if name == "transformation" else None,
            bucket=config.bucket,
        )

    def step(self, number: int, spent: float) -> float:
        """Take the module's own step `number`, and return its loss."""
        rows = self._batches[number]
        commands, grids = self._commands[rows], self._train[rows].grids
        with self._precision.autocast():
            loss = self._module.loss(commands, grids, self._truth.take(rows))
        return self.descent.step(loss, number, spent)


def _sampling_weights(name: str, config: PipelineConfig, train: Examples) -> np.ndarray | None:
    """Return how often a module draws each example, `[example]`, or None for once an epoch."""
    if name == "transformation":
        return _transformation_weights(config, train)

    if not isinstance(config, OriginalConfig):
        # In our design, few-shot adverbs are repeated only for the modules that depend on adverbs.
        return few_shot_weights(train, config.repeats) if name == "navigation" else None

    weights = few_shot_weights(train, config.repeats)
    if name == "interaction":
        verbs, verb_ids = train.attribute("verb")
        weight_of_verb = np.array([config.verb_weights.get(verb, 1.0) for verb in verbs])
        weights = weights * weight_of_verb[verb_ids]
    return weights


def _transformation_weights(config: PipelineConfig, train: Examples) -> np.ndarray:
    cap = None
    if config.own_share and config.programs:
        cap = config.own_share * config.per_adverb
    weights = few_shot_weights(train, config.repeats, cap)

    if isinstance(config, OwnConfig) and config.design == "light":
        # A few short answers make up most of the examples. Dividing by the square root of how
        # often an answer occurs favours the rare ones.
        _, adverb_ids = train.attribute("adverb")
        cases = combine_hashes(adverb_ids, train.actions.hashes())
        _, case_of_example, counts = np.unique(cases, return_inverse=True, return_counts=True)
        weights = weights / np.sqrt(counts[case_of_example])
    return weights


def _with_extra_adverbs(
    config: PipelineConfig, train: Examples, vocabulary: Vocabulary
) -> tuple[Examples, Vocabulary]:
    """Return `train` with examples of the extra adverbs, and the vocabulary with their names."""
    programs = {f"augmented {i}": program for i, program in enumerate(config.programs)}

    # The hold-outs are passed on, so that no new example shows what a test split holds out.
    held_out = train.dataset.held_out if train.dataset else None
    dataset = Dataset(train.table, {"train": train.rows}, held_out=held_out)
    augmented = add_adverbs(dataset, programs, config.seed, config.per_adverb)
    return augmented["train"], Vocabulary((*vocabulary.words, *programs))


def _load_reused_modules(model: Pipeline, config: PipelineConfig, run_name: str) -> None:
    """Copy the weights of the modules that are not retrained from another run."""
    run = open_run(run_name)
    if not run.progress.finished:
        raise GscanError(
            f"{run_name} has not finished training; finish it before reusing its modules"
        )

    source = run.best_model()
    if (
        not isinstance(source, Pipeline)
        or type(source.config) is not type(config)
        or source.vocabulary != model.vocabulary
    ):
        raise GscanError(
            "reuse needs a pipeline of this design with this data's vocabulary, and "
            f"{run_name} is not one"
        )

    for name in MODULES:
        if name in config.trained_modules:
            continue
        try:
            model.chain[name].load_state_dict(source.chain[name].state_dict())
        except RuntimeError:
            raise GscanError(
                f"the {name} module of {run_name} has other sizes; use its settings, or retrain it"
            ) from None


_PUBLISHED_ADVERB_COUNT = 150

ORIGINAL = Agent(
    OriginalConfig,
    ORIGINAL_RECIPES,
    Pipeline,
    OriginalLearner,
    benchmarks=["gscan"],
    own_worlds=False,
)
ORIGINAL_AUGMENTED = replace(ORIGINAL, preset={"adverbs": _PUBLISHED_ADVERB_COUNT})

OWN = Agent(
    OwnConfig, OWN_RECIPES, Pipeline, PipelineLearner, benchmarks=["gscan"], own_worlds=False
)
OWN_AUGMENTED = replace(OWN, preset={"adverbs": _PUBLISHED_ADVERB_COUNT})
