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
from gscan_agents.api.sequence import SequenceModel, summed_nll, takes_support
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
    """The precision of training's products. "auto" is bfloat16 where the hardware has it."""


@dataclass(frozen=True)
class SupportConfig(SequenceConfig):
    """The settings for a `SequenceModel` whose `forward` takes solved examples."""

    support: int = bounded(4)
    """How many solved examples of train come with each question."""


class SequenceAdapter(Model):
    """The `Model` around a user's network, which keeps the user's names apart from ours."""

    def __init__(self, cls: type[SequenceModel], config: SequenceConfig, task: Task) -> None:
        super().__init__()
        own_settings = list(parameters_of(cls))[1:]  # the first parameter is the task
        self.network = cls(task, **{name: getattr(config, name) for name in own_settings})
        self.built_in = self.network.built_in
        self.support: Support | None = None
        """Set by whoever has the solved examples: the learner, or the scorer."""

    def state_dict(self, *arguments: Any, **options: Any) -> Any:
        """Return the network's weights under its own names, so that it can load a run's file."""
        return self.network.state_dict(*arguments, **options)

    def load_state_dict(self, *arguments: Any, **options: Any) -> Any:
        """Load what `state_dict` returned."""
        return self.network.load_state_dict(*arguments, **options)

    def policy(self, task: Task) -> Policy:
        """Return the network's greedy policy."""
        return self.beam_policy(task, 1)

    def beam_policy(self, task: Task, width: int) -> Policy:
        """Return the network's policy with a beam of this width."""
        # Only options that are in use are passed, since a user's `as_policy` may take no others.
        options: dict[str, Any] = {}
        if width > 1:
            options["beam"] = width
        if self.support:
            options["support"] = self.support
        return self.network.as_policy(task, **options)


class _Batch(UserDict[str, Tensor]):
    """Notes which of its entries a model's `loss` reads."""

    def __init__(self, tensors: Any) -> None:
        super().__init__(tensors)
        self.read: set[str] = set()

    def __getitem__(self, key: str) -> Tensor:
        self.read.add(key)
        return super().__getitem__(key)


def _own_loss_terms(network: SequenceModel, batch: _Batch) -> dict[str, Tensor]:
    """Call a network's own `loss`, and check what it returns."""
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
    """Trains a `SequenceModel` on the demonstrations, by teacher forcing."""

    def __init__(self, config: SequenceConfig, model: SequenceAdapter, train: Examples) -> None:
        self._model, self._train = model, train
        if isinstance(config, SupportConfig):
            model.support = Support(train, config.support, config.seed)
        self._precision = Precision(config.precision, model.device)
        if any(map(nn.parameter.is_lazy, model.parameters())):
            self._loss_terms(train[:2])  # lazy layers get their shapes before the optimiser is made
        self._descent = Descent(model, config, dtype=self._precision.dtype)
        self.optimizers = self._descent.optimizers

        lengths = train.lengths + 1.0  # with DONE
        weights = lengths**-config.brevity
        self._batches = Batches(
            len(train),
            config.batch_size,
            config.seed,
            weights=weights if config.brevity else None,
            lengths=train.lengths,
            bucket=config.bucket,
        )
        # In batches that are sorted by length, a batch's own mean would give the actions of short
        # answers more weight. So their loss is divided by the mean length over all batches.
        self._mean_length = float(weights @ lengths / weights.sum()) if config.bucket > 1 else None

    def _loss_terms(self, examples: Examples, actions: float = 1) -> dict[str, Tensor]:
        """Return the loss of a batch. The default loss is a sum, which is divided by `actions`."""
        model, network = self._model, self._model.network
        batch = _Batch(training_tensors(examples, model.device, network.closed_loop, model.support))
        with self._precision.autocast():
            if type(network).loss is SequenceModel.loss:
                return {"loss": summed_nll(network, batch) / actions}
            terms = _own_loss_terms(network, batch)
        if "target" in batch.read:
            self.reads_target = True
        return terms

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Draw a batch, and take one step of gradient descent on its loss."""
        batch = self._train[self._batches[number]]
        mean_length = self._mean_length or float(batch.lengths.mean() + 1)
        terms = self._loss_terms(batch, len(batch) * mean_length)
        loss = torch.stack([term.sum() for term in terms.values()]).sum()
        if not loss.requires_grad:
            raise GscanError(
                "the loss does not depend on any parameter. Return the last layer's output, with "
                "no argmax, detach or NumPy on the way"
            )
        metrics = {name: term.item() for name, term in terms.items()}
        metrics["loss"] = self._descent.step(loss, number, spent)
        return metrics


@cache
def agent_for(cls: type[SequenceModel]) -> Agent:
    """Return the `Agent` that trains a class. The arguments of its `__init__` become settings."""
    parameters = list(parameters_of(cls).values())
    first = parameters[0] if parameters else None
    if first is None or (first.name != "task" and first.default is not first.empty):
        raise GscanError(f"{cls.__name__}.__init__ must take the task first: (self, task, ...)")
    own_settings = parameters[1:]
    for each in own_settings:
        if each.name in dir(SequenceConfig):
            raise GscanError(
                f"{cls.__name__}.__init__ has an argument {each.name}, which is a setting of the "
                f"trainer. Rename it, or to change the trainer's, set recipes = {{'cpu': {{...}}}}"
            )
    base = SupportConfig if takes_support(cls) else SequenceConfig
    namespace = {"any_grid_size": cls.any_grid_size}
    config = dataclass_of(own_settings, bases=(base,), namespace=namespace)
    return Agent(config, cls.recipes, partial(SequenceAdapter, cls), SequenceLearner)
