"""The inducer as an agent: its settings, its stored rules, and a training run of one step."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gscan_agents import Agent, Config, Learner, Model, bounded
from gscan_agents.zoo.inducer.induction import induce
from gscan_agents.zoo.inducer.rules import RulePolicy, Rules
from gscan_env import Examples, Task
from gscan_env.toolkit import Ragged, Stream


@dataclass(frozen=True)
class InducerConfig(Config):
    """The settings of `gscan train inducer`."""

    examples: int = bounded(5000, 1)
    """The size of the random sample of training examples that is studied."""
    each_word: int = bounded(5)
    """The sample first takes this many examples of each word, so that it has the rare words."""
    corrupt: float = bounded(0.0, 0, 1)
    """For experiments on noise: the share of the sample that gets another example's answer."""

    def idle_settings(self) -> dict[str, str]:
        """Return the settings of the budget, which have no effect."""
        return dict.fromkeys(("steps", "minutes", "evaluations"), "the whole search is one step")


class Inducer(Model):
    """A model without weights. All that it learns is in `rules`."""

    built_in = (
        "Our design: it is given the world's rules, the senses that a word can have, and the "
        "language in which adverbs are programs. It learns which word means what."
    )

    def __init__(self, config: InducerConfig, task: Task) -> None:
        super().__init__()
        self._task = task
        self.rules = Rules()

    def get_extra_state(self) -> Tensor:
        """Return the rules as the bytes of a JSON text, because a run stores only tensors."""
        text = json.dumps(self.rules.to_json())
        return torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        """Read the rules from what `get_extra_state` returned."""
        try:
            self.rules = Rules.from_json(json.loads(state.numpy().tobytes()))
        except (ValueError, KeyError, TypeError) as error:
            # A RuntimeError is how `load_state_dict` says that a file does not fit a model.
            raise RuntimeError(f"the stored rules are damaged: {error!r}") from None

    def explain(self) -> str:
        """Return the rules in readable form."""
        return str(self.rules)

    def policy(self, task: Task) -> RulePolicy:
        """Return a policy that reads commands in the vocabulary of training, on any grid."""
        return self.rules.policy(self._task)


class InducerLearner(Learner):
    """Runs the whole search as one step."""

    def __init__(self, config: InducerConfig, model: Inducer, train: Examples) -> None:
        self._config = config
        self._model = model
        self._train = train

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Find the rules, and return the percentage of the sample that they reproduce."""
        stream = Stream(self._config.seed, "inducer")
        sample = self._draw_sample(stream)
        answers = self._corrupted(sample.actions, stream)
        self._model.rules = induce(Task.of(sample), sample.tokens, sample.grids, answers)
        self.finished = True
        return {"explained": self._model.rules.explained}

    def _draw_sample(self, stream: Stream) -> Examples:
        """Draw a few examples of each word, and fill the sample up at random."""
        shuffled = self._train[stream.permutation(len(self._train))]
        tokens = shuffled.tokens  # [example, position]
        is_reserved = np.zeros(len(shuffled), bool)
        for token in np.unique(tokens):
            with_token = np.flatnonzero((tokens == token).any(1))
            is_reserved[with_token[: self._config.each_word]] = True
        reserved_first = np.argsort(~is_reserved, kind="stable")
        return shuffled[np.sort(reserved_first[: self._config.examples])]

    def _corrupted(self, answers: Ragged, stream: Stream) -> Ragged:
        """Let the share `corrupt` of the examples pass their answers on to each other in a ring."""
        count = len(answers)
        chosen = stream.permutation(count)[: round(self._config.corrupt * count)]
        order = np.arange(count)
        order[chosen] = np.roll(chosen, 1)
        return answers.take(order)

    def problems(self) -> list[str]:
        """Name the words for which no rule was found, if there are any."""
        words = ", ".join(map(repr, self._model.rules.unexplained))
        if not words:
            return []
        return [f"The inducer does not reproduce most of its training examples with {words}."]

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Finish at once, since a checkpoint is written only after the search."""
        self.finished = True


AGENT = Agent(
    InducerConfig,
    recipes={"cpu": {"evaluations": 1}},
    model=Inducer,
    learner=InducerLearner,
    benchmarks=["gscan"],
    own_worlds=False,
)
