"""`check_agent`: a short trial that finds the usual mistakes before they cost a training run."""

import copy
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gscan_agents.api.agent import Learner, Model
from gscan_agents.api.decoding import select_rows
from gscan_agents.api.loader import training_tensors
from gscan_agents.api.sequence import SequenceModel, checked_logits
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.sequence_agent import SequenceAdapter
from gscan_agents.runs.folder import Run
from gscan_agents.runs.record import new_run
from gscan_agents.runs.weights import read_tensors, using_threads, write_tensors
from gscan_agents.training.loop import take_step
from gscan_env import Examples, GscanError, roll_out
from gscan_env.core.world import DONE
from gscan_env.utils.validation import parameters_of

_STEPS, _EXAMPLES = 3, 8
_NOT_SAVED = (
    "some state is not saved: a new model with the same state_dict answers differently. Keep "
    "layers in attributes or an nn.ModuleList, not a plain list, and other tensors in nn.Parameter "
    "or register_buffer"
)


def _close(one: Tensor, other: Tensor) -> bool:
    return torch.allclose(one.double(), other.double(), rtol=1e-3, atol=1e-4, equal_nan=True)


def _same(one: dict[str, Tensor], other: dict[str, Tensor]) -> bool:
    return all(torch.allclose(one[key].double(), other[key].double(), 1e-5, 1e-8) for key in one)


@torch.no_grad()
def _network_problems(model: SequenceAdapter, twin: SequenceModel, few: Examples) -> Iterator[str]:
    network, closed = model.network, model.network.closed_loop
    batch = training_tensors(few, closed_loop=closed, support=model.support)
    grid, command, previous, _, _, *support = batch.values()
    logits = checked_logits(network.eval(), grid, command, previous, *support)
    if not torch.isfinite(logits).all():
        yield "forward returns logits that are not finite. Look for a fully masked softmax"
        return
    if not _close(logits, network(grid, command, previous, *support)):
        yield (
            "forward gives two answers to one input in eval mode. Use nn.Dropout or pass "
            "training=self.training, and keep no state between calls"
        )
        return
    middle = max(previous.shape[1] // 2, 1)
    changed = torch.cat([previous[:, :middle], (previous[:, middle:] + 1) % DONE], 1)
    trials = [
        ("actions", grid, changed),
        ("actions", grid[:, :middle] if closed else grid, previous[:, :middle]),
    ]
    if closed:
        trials.insert(
            0, ("grids", torch.cat([grid[:, :middle], 1 - grid[:, middle:]], 1), previous)
        )
    for what, grids, actions in trials:
        if not _close(logits[:, :middle], network(grids, command, actions, *support)[:, :middle]):
            yield (
                f"the decoder sees later {what}, so it will read its answer off them in training "
                "and fail in a rollout. Make it causal: a one-way recurrent layer, or a causal mask"
            )
            return
    last = select_rows([grid, command, previous, *support], torch.tensor([-1]))
    if not _close(logits[-1:], checked_logits(network, *last)):
        yield "a row's logits depend on the other rows of its batch. Look for a missing batch_first"
    if (logits >= 0).all() and _close(logits.sum(2), torch.ones(previous.shape)):
        yield "forward returns probabilities. Return the logits, from before the softmax"
    if not _close(logits, twin.eval()(grid, command, previous, *support)):
        yield _NOT_SAVED
    rows = torch.arange(len(logits))
    decoded = partial(_decoding_problems, network, [grid, command, previous, *support], logits)
    if problems := list(decoded(rows % 2 == 0)):
        yield from problems
    elif not closed:  # a beam search reorders rows, and repeats them
        try:
            problems = list(decoded(rows.flip(0).repeat(2)))
        except (RuntimeError, IndexError) as error:
            problems = [str(error)]
        yield from (f"for --beam, select_rows must take indices too: {each}" for each in problems)


def _decoding_problems(
    network: SequenceModel, inputs: list[Any], logits: Tensor, kept: Tensor
) -> Iterator[str]:
    closed, (grid, command, previous, *support) = network.closed_loop, inputs
    if closed and "grid" not in parameters_of(network.decode_step):
        yield "a closed-loop model's decode_step must take (state, action, grid)"
        return
    state = network.start_decoding(grid[:, 0] if closed else grid, command, *support)
    for step in range(previous.shape[1]):
        if step == max(previous.shape[1] // 2, 1):
            state = network.select_rows(state, kept)
            grid, logits, previous = grid[kept], logits[kept], previous[kept]
        seen = [grid[:, step]] if closed else []
        stepwise, state = network.decode_step(state, previous[:, step], *seen)
        if stepwise.shape != logits[:, step].shape or not _close(stepwise, logits[:, step]):
            yield f"decode_step disagrees with forward at step {step}. Give both the same logits"
            return


class _Trial:
    def __init__(self, run: Run, train: Examples, folder: Path) -> None:
        self._run, self._train, self._folder = run, train, folder
        self._few = train.sample(_EXAMPLES)

    def _start(self, seed: int) -> tuple[Model, Learner]:
        torch.manual_seed(seed)
        model = self._run.new_model()
        return model, self._run.trainable.agent.learner(self._run.config, model, self._train)

    def _stored(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        write_tensors(self._folder / "trial", tensors)
        return read_tensors(self._folder / "trial")[0]

    def _step(self, model: Model, learner: Learner, number: int) -> None:
        if not learner.finished:
            take_step(model, learner, self._run.config.seed, number, 0.25)

    def _answers(self, model: Model) -> np.ndarray:
        torch.manual_seed(0)
        return roll_out(model.eval().policy(self._run.task), self._few).actions.hashes()

    def problems(self) -> Iterator[str]:
        seed = self._run.config.seed
        model, learner = self._start(seed)
        first = self._stored(model.state_dict())
        for number in range(_STEPS):
            self._step(model, learner, number)
        weights, state = self._stored(model.state_dict()), self._stored(learner.state())
        if all(torch.equal(first[key], weights[key]) for key in first):
            yield (
                f"{_STEPS} steps changed nothing in the model's state_dict. Step the optimiser, "
                "and keep what is learned in the model's parameters or buffers"
            )
        torch.manual_seed(seed + 1)
        twin = self._run.new_model()
        twin.load_state_dict(weights)
        if isinstance(model, SequenceAdapter) and isinstance(twin, SequenceAdapter):
            yield from _network_problems(model, twin.network, self._few)
            return
        if not np.array_equal(self._answers(model), self._answers(twin)):
            yield _NOT_SAVED
        resumed, its_learner = self._start(seed)
        resumed.load_state_dict(weights)
        its_learner.restore(copy.deepcopy(state))
        self._step(model, learner, _STEPS)
        self._step(resumed, its_learner, _STEPS)
        if not _same(model.state_dict(), resumed.state_dict()):
            yield (
                "the learner has state that is not saved: a resumed run takes another step than an "
                "unbroken one. List its optimisers in `optimizers`, draw batches from the step's "
                "number or with torch, and put anything else in state() and restore()"
            )


def check_agent(
    name: Any, *, recipe: str = DEFAULT_RECIPE, data: dict[str, Any] | None = None, **settings: Any
) -> None:
    """Try an agent for a few steps, and raise a `GscanError` that says what breaks the contract.

    It finds wrong shapes, a decoder that sees later actions or grids, rows that mix, stepwise or
    beam decoding that differs from `forward`, a bad `loss`, unsaved state, and an idle learner.

    Args:
        name: what `train` takes as its kind. The other arguments are `train`'s too.
    """
    check_with(name, recipe, data or {}, settings)


def check_with(name: Any, recipe: str, data: dict[str, Any], settings: dict[str, Any]) -> None:
    kind = find_kind(name)
    with tempfile.TemporaryDirectory() as folder, using_threads(1), torch.random.fork_rng([]):
        run, dataset = new_run(Path(folder), kind, recipe, data, kind.config(recipe, settings))
        problems = list(_Trial(run, dataset.nonempty("train"), Path(folder)).problems())
    if problems:
        raise GscanError(
            f"{kind.name} breaks the contract:" + "".join(f"\n- {p}" for p in problems)
        )
