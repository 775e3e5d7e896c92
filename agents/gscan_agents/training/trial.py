"""A trial of a user's agent: its first two steps of training, from a fixed seed.

A run records its trial. If a later trial gives other numbers, then the model, its loss or its
learner has changed, wherever the change was made. All seeds of an agent share one trial, so it also
tells whether two runs may be averaged.
"""

from typing import NamedTuple

from torch import Tensor

from gscan_agents.api.agent import Model
from gscan_agents.lookup.sequence_agent import SequenceConfig
from gscan_agents.runs.behaviour import (
    best_model_behaviour,
    checking,
    measure_logits,
    projection,
)
from gscan_agents.runs.folder import Run
from gscan_agents.training.step import take_step
from gscan_env import Dataset, Examples
from gscan_env.evaluation.probe import fixed_examples
from gscan_env.records.behaviour import ROUNDING, Behaviour, Measurement, change_since

# A stored trial can only be repeated with the same values of these.
_SEED = 0
_TRAINING_EXAMPLES = 512
_BUDGET_SPENT = (0.25, 0.75)
"""Each step poses as one from the midst of training, since a warm-up would make it tiny."""
_WEIGHTS_OF_A_TENSOR = 4096

_AFTER_AN_UPDATE = 0.03
"""The tolerance for what an optimiser has touched, since some compute in bfloat16."""


class _Try(NamedTuple):
    before_training: dict[str, Measurement]
    in_training: dict[str, Measurement]
    final_weights: Measurement


def _some_weights(model: Model) -> list[Tensor]:
    """Return the first values of each of a model's tensors, `[value]`."""
    weights = []
    for tensor in model.state_dict().values():
        first = tensor.flatten()[:_WEIGHTS_OF_A_TENSOR].double()
        weights.append(first.nan_to_num(nan=0, posinf=0, neginf=0))  # a mask may be infinite
    return weights


def _summary(weights: list[Tensor]) -> Measurement:
    return Measurement.of(projection(each[None]).item() for each in weights)


def _try_once(run: Run, train: Examples, shown: Examples) -> _Try:
    settings = run.settings | {"seed": _SEED}
    if isinstance(run.config, SequenceConfig):
        settings["precision"] = "float32"  # "auto" would depend on the processor
    config = run.trainable.agent.config.of(settings)
    with checking():
        model = run.trainable.model(config, run.task)
        learner = run.trainable.agent.learner(config, model, train)
        first = _some_weights(model)
        before = {"initial weights": _summary(first)} | measure_logits(model, shown)

        during = {}
        for number, spent in enumerate(_BUDGET_SPENT):
            if learner.finished:
                break
            tolerance = ROUNDING if number == 0 else _AFTER_AN_UPDATE
            for name, value in take_step(model, learner, _SEED, number, spent).items():
                during[f"{name} at step {number}"] = Measurement.of([value], tolerance)

        last = _some_weights(model)
        if [each.shape for each in first] == [each.shape for each in last]:
            squares = sum(float((b - a).square().sum()) for a, b in zip(first, last, strict=True))
            during["updates of the weights"] = Measurement.of([squares**0.5], _AFTER_AN_UPDATE)
    return _Try(before, during, _summary(last))


def _repeated(one: dict[str, Measurement], other: dict[str, Measurement]) -> dict[str, Measurement]:
    return {name: each for name, each in one.items() if each == other.get(name)}


def run_trial(run: Run, dataset: Dataset) -> Behaviour:
    """Take the trial twice, and return the numbers that came out the same.

    The others are timings, or come from a random generator that no seed reaches.
    """
    train = run.in_own_vocabulary(dataset).nonempty("train").sample(_TRAINING_EXAMPLES)
    (shown,) = fixed_examples([train])
    first, second = _try_once(run, train, shown), _try_once(run, train, shown)
    measurements = _repeated(first.before_training, second.before_training)
    # If training itself is random, a metric can only have repeated by chance.
    if first.final_weights == second.final_weights:
        measurements |= _repeated(first.in_training, second.in_training)
    return Behaviour(examples=train.digest, measurements=measurements)


def behaviour_change_of(run: Run, dataset: Dataset) -> str | None:
    """Say how a stored run's code now behaves otherwise than its record says, or return None."""
    change = change_since(run.trial, lambda: run_trial(run, dataset))
    if change:
        return f"the first steps of training now give {change}"
    if run.weights is not None:
        change = change_since(run.behaviour, lambda: best_model_behaviour(run, dataset))
    return f"its model now gives {change}" if change else None
