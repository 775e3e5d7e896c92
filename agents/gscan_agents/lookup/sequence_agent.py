"""Makes a whole agent of a `SequenceModel`: its settings, batches, loss and optimiser."""

from collections import UserDict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

import torch
from torch import Tensor, nn

from gscan_agents.api.agent import Agent, Learner, Model
from gscan_agents.api.config import GradientConfig, bounded
from gscan_agents.api.loader import training_tensors
from gscan_agents.api.sequence import SequenceModel, summed_surprise, takes_support
from gscan_agents.layers import Batches, Descent, Precision
from gscan_env import Examples, GscanError, Policy, Support, Task
from gscan_env.utils.errors import brief
from gscan_env.utils.validation import dataclass_of, parameters_of, signature_of


@dataclass(frozen=True)
class SequenceConfig(GradientConfig):
    """The trainer's settings for a `SequenceModel`, with defaults that suit small networks."""

    steps: int | None = bounded(4000, 1)
    evaluations: int = bounded(10, 1)
    dev_examples: int = bounded(1000, 1)
    batch_size: int = bounded(128, 1)
    optimizer: Literal["adam", "adamw", "muon"] = "muon"
    learning_rate: float = bounded(3e-3)
    schedule: Literal["paper", "linear", "staircase"] = "linear"
    clip_norm: float | None = bounded(1.0)
    bucket: int = bounded(16, 1)
    """This many batches in a row are sorted by length between them, which saves padding."""
    brevity: float = bounded(0.0)
    """Draw examples in proportion to their length to the power of minus this."""
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    """Of training's matrix products. "auto" is bfloat16 where the hardware has it."""


@dataclass(frozen=True)
class SupportConfig(SequenceConfig):
    support: int = bounded(4)
    """How many solved examples of train come with each question."""


class SequenceAdapter(Model):
    """The user's class stays a plain `nn.Module`, so that none of its names can clash with ours."""

    def __init__(self, kind: type[SequenceModel], config: SequenceConfig, task: Task) -> None:
        super().__init__()
        own = list(parameters_of(kind))[1:]
        self.network = kind(task, **{name: getattr(config, name) for name in own})
        self.built_in = self.network.built_in
        self.support: Support | None = None
        """Set by whoever has the solved examples: the learner, or the scorer."""

    def state_dict(self, *arguments: Any, **options: Any) -> Any:
        return self.network.state_dict(*arguments, **options)

    def load_state_dict(self, *arguments: Any, **options: Any) -> Any:
        return self.network.load_state_dict(*arguments, **options)

    def policy(self, task: Task) -> Policy:
        return self.beam_policy(task, 1)

    def beam_policy(self, task: Task, width: int) -> Policy:
        options: Any = {"beam": width} if width > 1 else {}
        options |= {"support": self.support} if self.support else {}
        return self.network.as_policy(task, **options)


class _Batch(UserDict[str, Tensor]):
    """Notes which of its entries a model's `loss` reads."""

    def __init__(self, tensors: Any) -> None:
        super().__init__(tensors)
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Tensor:
        self.read.add(key)
        return super().__getitem__(key)


def _terms(network: SequenceModel, batch: _Batch) -> dict[str, Tensor]:
    name = f"{type(network).__name__}.loss"
    try:
        signature_of(network.loss).bind(batch)
    except TypeError:
        raise GscanError(f"training calls {name}(batch); give it that form, or rename it") from None
    loss = network.loss(batch)
    terms = dict(loss) if isinstance(loss, Mapping) else {"loss": loss}
    if not terms or not all(isinstance(t, Tensor) and t.numel() == 1 for t in terms.values()):
        raise GscanError(
            f"{name} must return a tensor of one number, or a dictionary of such, not {brief(loss)}"
        )
    return terms


class SequenceLearner(Learner):
    def __init__(self, config: SequenceConfig, model: SequenceAdapter, train: Examples) -> None:
        self._model, self._train = model, train
        if takes_support(type(model.network)):
            model.support = Support(train, vars(config)["support"], config.seed)
        self._precision = Precision(config.precision, model.device)
        if any(map(nn.parameter.is_lazy, model.parameters())):
            self._losses(train[:2])  # gives them their shapes
        self._descent = Descent(model, config, dtype=self._precision.dtype)
        self.optimizers = self._descent.optimizers
        self._batches = Batches(
            len(train),
            config.batch_size,
            config.seed,
            weights=(train.lengths + 1.0) ** -config.brevity if config.brevity else None,
            lengths=train.lengths,
            bucket=config.bucket,
        )
        self._usual_tokens = None
        if config.bucket > 1:
            weights = (train.lengths + 1.0) ** -config.brevity
            self._usual_tokens = float(weights @ (train.lengths + 1) / weights.sum())

    def _losses(self, examples: Examples, tokens: float = 1) -> dict[str, Tensor]:
        model, network = self._model, self._model.network
        batch = _Batch(training_tensors(examples, model.device, network.closed_loop, model.support))
        with self._precision.autocast():
            if type(network).loss is SequenceModel.loss:
                return {"loss": summed_surprise(network, batch) / tokens}
            terms = _terms(network, batch)
        self.reads_target |= "target" in batch.read
        return terms

    def step(self, number: int, spent: float) -> dict[str, float]:
        batch = self._train[self._batches[number]]
        # In batches that are sorted by length, a mean would weigh short answers' actions more.
        tokens = len(batch) * (self._usual_tokens or float(batch.lengths.mean() + 1))
        terms = self._losses(batch, tokens)
        if not (loss := torch.stack([term.sum() for term in terms.values()]).sum()).requires_grad:
            raise GscanError(
                "the loss does not depend on any parameter. Return the last layer's output, with "
                "no argmax, detach or NumPy on the way"
            )
        logged = {name: term.item() for name, term in terms.items()}
        return logged | {"loss": self._descent.step(loss, number, spent)}


@cache
def agent_for(kind: type[SequenceModel]) -> Agent:
    parameters = list(parameters_of(kind).values())
    if not any(first.name == "task" or first.default is first.empty for first in parameters[:1]):
        raise GscanError(f"{kind.__name__}.__init__ must take the task first: (self, task, ...)")
    if taken := [each.name for each in parameters[1:] if each.name in dir(SequenceConfig)]:
        raise GscanError(
            f"{kind.__name__}.__init__ has an argument {taken[0]}, which is a setting of the "
            f"trainer. Rename it, or to change the trainer's, set recipes = {{'cpu': {{...}}}}"
        )
    namespace = {"any_grid_size": kind.any_grid_size}
    base = SupportConfig if takes_support(kind) else SequenceConfig
    config = dataclass_of(parameters[1:], bases=(base,), namespace=namespace)
    return Agent(config, kind.recipes, partial(SequenceAdapter, kind), SequenceLearner)
