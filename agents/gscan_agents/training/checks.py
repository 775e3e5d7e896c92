"""`check_agent`: a few steps that find the usual mistakes before they cost a training run."""

import copy
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gscan_agents.api.agent import Learner, Model
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.sequence_agent import SequenceAdapter
from gscan_agents.runs.folder import Run
from gscan_agents.runs.record import new_run
from gscan_agents.runs.weights import read_tensors, using_threads, write_tensors
from gscan_agents.training.sequence_checks import NOT_SAVED, network_problems
from gscan_agents.training.step import take_step
from gscan_env import Examples, GscanError, roll_out

_STEPS = 3
_EXAMPLES = 8
_BUDGET_SPENT = 0.25
"""Each step poses as one from after the warm-up, so that its learning rate is not 0."""


def check_agent(
    name: Any, *, recipe: str = DEFAULT_RECIPE, data: dict[str, Any] | None = None, **settings: Any
) -> None:
    """Try an agent for a few steps, and raise a `GscanError` that lists its mistakes.

    It finds wrong shapes, a decoder that sees later actions or grids, rows that mix, stepwise or
    beam decoding that differs from `forward`, a bad `loss`, unsaved state, and an idle learner.

    Args:
        name: what `train` takes as its kind.
        recipe: as for `train`.
        data: arguments of `gscan_env.load`.
        settings: changes to the recipe.

    Example:
        ```python
        gscan_agents.check_agent("mine.py:Mine", width=32)
        ```
    """
    check_with(name, recipe, data or {}, settings)


def check_with(name: Any, recipe: str, data: dict[str, Any], settings: dict[str, Any]) -> None:
    """Do what `check_agent` does, for settings whose names might clash with its arguments."""
    kind = find_kind(name)
    with tempfile.TemporaryDirectory() as folder, using_threads(1), torch.random.fork_rng([]):
        run, dataset = new_run(Path(folder), kind, recipe, data, kind.config(recipe, settings))
        problems = list(_problems(run, dataset.nonempty("train")))
    if problems:
        listed = "".join(f"\n- {problem}" for problem in problems)
        raise GscanError(f"{kind.name} has these problems:{listed}")


def _problems(run: Run, train: Examples) -> Iterator[str]:
    model, learner = _start(run, train)
    first_weights = _through_a_file(run, model.state_dict())
    for number in range(_STEPS):
        _step(run, model, learner, number)
    weights = _through_a_file(run, model.state_dict())
    learner_state = _through_a_file(run, learner.state())
    if all(torch.equal(first_weights[key], weights[key]) for key in first_weights):
        yield (
            f"{_STEPS} steps changed nothing in the model's state_dict. Step the optimiser, "
            "and keep what is learned in the model's parameters or buffers"
        )

    # The twin starts from another seed, so it differs in whatever the state_dict leaves out.
    torch.manual_seed(run.config.seed + 1)
    twin = run.new_model()
    twin.load_state_dict(weights)
    few = train.sample(_EXAMPLES)
    if isinstance(model, SequenceAdapter) and isinstance(twin, SequenceAdapter):
        yield from network_problems(model, twin.network, few)
        return  # its learner is ours
    if not np.array_equal(_answers(run, model, few), _answers(run, twin, few)):
        yield NOT_SAVED

    resumed_model, resumed_learner = _start(run, train)
    resumed_model.load_state_dict(weights)
    resumed_learner.restore(copy.deepcopy(learner_state))
    _step(run, model, learner, _STEPS)
    _step(run, resumed_model, resumed_learner, _STEPS)
    if not _same_weights(model, resumed_model):
        yield (
            "the learner has state that is not saved: a resumed run takes another step than an "
            "unbroken one. List its optimisers in `optimizers`, draw batches from the step's "
            "number or with torch, and put anything else in state() and restore()"
        )


def _start(run: Run, train: Examples) -> tuple[Model, Learner]:
    torch.manual_seed(run.config.seed)
    model = run.new_model()
    return model, run.trainable.agent.learner(run.config, model, train)


def _step(run: Run, model: Model, learner: Learner, number: int) -> None:
    if not learner.finished:
        take_step(model, learner, run.config.seed, number, _BUDGET_SPENT)


def _through_a_file(run: Run, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return tensors as a checkpoint would give them back."""
    path = run.folder / "tensors"
    write_tensors(path, tensors)
    return read_tensors(path)[0]


def _answers(run: Run, model: Model, examples: Examples) -> np.ndarray:
    """Return a hash of the model's actions on each example."""
    torch.manual_seed(0)
    return roll_out(model.eval().policy(run.task), examples).actions.hashes()


def _same_weights(model: Model, other: Model) -> bool:
    ours, theirs = model.state_dict(), other.state_dict()
    return all(torch.allclose(ours[key].double(), theirs[key].double()) for key in ours)
