"""What a policy must and may have, and the policies that need no training."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from gscan_env.core.actions import DONE, Action, action_of, tokens_of
from gscan_env.core.observation import WORLD_VIEW
from gscan_env.data.dataset import Dataset
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.evaluation.caveats import Learned
from gscan_env.evaluation.sections import Section
from gscan_env.records.code import class_digests
from gscan_env.records.training import RunRecord
from gscan_env.task import Observation
from gscan_env.utils.errors import GscanError

BATCH_SIZE = 1024
"""How many episodes are scored at once, unless a policy asks for another number."""


def batch_size_of(observation: Any) -> int:
    """Return the number of rows in a batch of observations of any form."""
    if isinstance(observation, dict):
        return len(next(iter(observation.values())))
    return len(observation)


class Policy(Protocol):
    """Acts in a batch of episodes at once. Every array in an observation has a row for each.

    A policy with memory also defines `reset(observation)`, which is called with the first
    observation of each batch. Rows keep their place until the whole batch has ended. In a row that
    has ended, the last entry of `history` is DONE and the action has no effect.

    Example:
        ```python
        class StopAtOnce:
            def act(self, observation):
                return [gscan_env.Action.DONE] * len(observation["grid"])
        ```
    """

    def act(self, observation: Observation) -> Any:
        """Return one action for each row."""


@dataclass
class Insight:
    """What a policy can show of its work on one example, from its optional method `inspect`."""

    grid_attention: np.ndarray | None = None
    """A weight on each cell for each action, `[step, row, column]`."""
    word_attention: np.ndarray | None = None
    """A weight on each word of the command for each action, `[step, word]`."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """Texts to show throughout the episode, by their titles."""
    step_notes: Sequence[Mapping[str, str]] = ()
    """Further notes, for each action."""
    marked: Collection[int] = ()
    """The positions of actions to highlight."""
    reading: Mapping[int, np.ndarray] = field(default_factory=dict)
    """Before the first action: `[row, column]` weights after each word, by the word's position."""
    in_own_view: bool = False
    """Whether `grid_attention` is over the policy's view, which may turn with the agent."""
    shown_by_default: bool = False
    """Whether `gscan watch` shows the attention without being asked to."""

    @property
    def has_attention(self) -> bool:
        """Whether there are weights to draw."""
        return self.grid_attention is not None or self.word_attention is not None


class Origin(NamedTuple):
    """What made a policy. It goes into the record of each of the policy's results."""

    code: Mapping[str, str] | None = {}
    """Digests of the user's code. None means that they are unknown."""
    training: RunRecord | None = None
    weights: str | None = None
    """The checksum of its weights."""
    learned: Sequence[Learned] | None = None
    """Every dataset that it learned from. None means that this is unknown."""
    caveats: Sequence[str] = ()
    """Sentences that stand beside each of its scores."""
    seed: int | None = None
    about: Mapping[str, Any] = {}
    """Further fields of the result."""


def arguments_of(instance: Any) -> dict[str, Any]:
    """Return the numbers and texts that an object was made with, as far as it has kept them.

    As in scikit-learn, an argument of `__init__` is looked for in the attribute of the same name.
    Seeds are left out, since results that differ in a seed are meant to be averaged.
    """
    code = getattr(type(instance).__init__, "__code__", None)
    if code is None:
        return {}
    attributes, arguments = getattr(instance, "__dict__", {}), {}
    for name in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]:
        value = attributes.get(name, attributes.get(f"_{name}"))
        if isinstance(value, np.generic):
            value = value.item()
        is_plain = isinstance(value, int | str) or (
            isinstance(value, float) and math.isfinite(value)
        )
        if is_plain and "seed" not in name:
            arguments[name] = value
    return arguments


class PolicyParts:
    """Every optional part of a policy, with its default.

    `PolicyParts(policy).name` is the policy's own attribute or method, if it has one of that name.
    """

    observation: Any = "grid"
    """The name of the observation that it wants."""
    view: Any = WORLD_VIEW
    """The name of the view that it wants."""
    view_size: int | None = None
    """The side of the egocentric view that it wants. None is the default, which hides nothing."""
    episodes_at_once = BATCH_SIZE
    """The batch size that suits it, unless one is given."""
    has_fixed_input = False
    """Whether it can read only its own `observation` and `view`, so that any other is refused."""
    open_loop = False
    """Whether it ignores every observation after the first, so that none need be made."""
    memoryless = False
    """Whether each action depends on the present observation alone.

    It is then shown only the episodes that are still running, which saves much work.
    """
    result_entries: Mapping[str, Any] = {}
    """Own entries at the top of a result."""
    shown: Sequence[Examples] = ()
    """Where the solved examples come from that it is shown. They count as training data."""
    neutral_settings: Collection[str] = ()
    """The arguments of its class that cannot change an answer, such as a number of workers.

    Results that differ only in these are of one agent. It is read before the policy is made, so it
    must be an attribute of the class or the function that makes the policy.
    """
    identity: Mapping[str, Any] = {}
    """What it has found out about itself while it was scored, such as the model that answered.

    Results that differ in this are never averaged.
    """
    answers_id: str | None = None
    """After scoring, a name for the stored answers that it gave, such as a digest of the replies.

    Results that have the same one count as a single run, whatever their seeds.
    """
    usage: Mapping[str, int] = {}
    """After scoring, counts of the work that it did, such as `{"requests sent": 20}`."""
    costly = False
    """Whether its answers cost money. It is then never run just to check its behaviour.

    Like `neutral_settings`, this is read from the class or the function that makes the policy.
    """

    def __init__(self, policy: Any) -> None:
        self._policy = policy
        for name in vars(PolicyParts):
            if not name.startswith("_") and name != "origin" and hasattr(policy, name):
                setattr(self, name, getattr(policy, name))

    @cached_property
    def origin(self) -> Origin:
        """What made it. By default that is its class and the arguments that it has kept."""
        stated = getattr(self._policy, "origin", None)
        if isinstance(stated, Origin):
            return stated
        cls = type(self._policy)
        about = {
            "settings": arguments_of(self._policy),
            "neutral_settings": list(self.neutral_settings),
        }
        return Origin(code=class_digests(cls.__name__, [cls]), about=about)

    def expect(self, count: int) -> None:
        """Take note of how many examples are about to be scored."""

    def reset(self, observation: Any) -> None:
        """Take the first observation of a new batch."""

    def inspect(self, observation: Any) -> Insight | None:
        """Return attention and notes for the one example that it has just acted in."""
        return None

    # The next three are called once all actions are fixed, so they cannot help the policy.

    def analyze(self, dataset: Dataset) -> dict[str, Any]:
        """Return the `analysis` of a result."""
        return {}

    def diagnose(self, rollouts: Any) -> dict[str, Any]:
        """Return own entries for one split of a result. Any `caveats` join the others."""
        return {}

    def report_sections(self, result: Any) -> Sequence[Section]:
        """Return own tables, notes and heat maps for the report."""
        return ()


def _actions_before_done(plan: Any) -> bytes:
    actions = map(action_of, tokens_of(plan))
    return bytes(itertools.takewhile(lambda action: action != DONE, actions))


class Planner(ABC):
    """A policy for agents that answer all at once. Define `plan`, and it takes the steps.

    Example:
        ```python
        class WalkTwice(gscan_env.Planner):
            def plan(self, observation):
                return [["walk", "walk"] for _ in observation["command"]]
        ```
    """

    @abstractmethod
    def plan(self, observation: Any) -> Any:
        """Decide on all the actions of a batch of episodes.

        Args:
            observation: the first observation of each episode.

        Returns:
            A list of actions for each row, as ids or names. A plan ends at its first DONE, which
            may be left out.
        """

    def reset(self, observation: Any) -> None:
        """Make the plans for a new batch."""
        self._rows = batch_size_of(observation)
        plans = self.plan(observation)
        try:
            if not isinstance(plans, Ragged):
                plans = Ragged.of(map(_actions_before_done, plans))
        except (GscanError, TypeError) as error:
            raise GscanError(
                f"plan() must return a list of actions for each row: {error}"
            ) from None
        if len(plans) != self._rows:
            raise GscanError(f"plan() returned {len(plans)} plans for {self._rows} rows")
        actions = plans.padded(plans.lengths.max() + 1, DONE)  # [row, step]
        self._steps = iter(actions.T)

    def act(self, observation: Any) -> np.ndarray:
        """Return the next action of each plan."""
        actions = next(self._steps, None)
        return np.full(self._rows, DONE) if actions is None else actions

    @property
    def open_loop(self) -> bool:
        """Whether it ignores every observation after the first, so that none need be made."""
        return type(self).act is Planner.act


class Replay(Planner):
    """Takes given actions, one sequence for each example in order."""

    def __init__(self, sequences: Ragged) -> None:
        self._sequences = sequences
        self._next = 0

    def plan(self, observation: Observation) -> Ragged:
        """Return the next sequences, one for each row."""
        first = self._next
        self._next += batch_size_of(observation)
        return self._sequences.take(np.arange(first, self._next))


class Oracle(Replay):
    """The policy that knows the rules. It is the only one that is shown the examples.

    It works out the answer from the scene and the command, so that scoring it checks the data.
    Where it cannot, because a command is outside the grammar, it follows the demonstration.

    Example:
        ```python
        gscan_env.evaluate(gscan_env.Oracle(), gscan_env.load(), "A")
        ```
    """

    origin = Origin(learned=())

    def __init__(self) -> None:
        super().__init__(Ragged.of([]))

    def show(self, examples: Examples) -> None:
        """Work out the answers for the examples that it will meet next."""
        _, answers = examples.oracle_answers()
        super().__init__(answers)


class RandomPolicy:
    """Takes uniformly random actions. Its score is the floor against which others can be read.

    Args:
        seed: fixes its choices.
    """

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)
        self.origin = Origin(learned=(), seed=seed)

    def act(self, observation: Observation) -> np.ndarray:
        """Return one random action for each row."""
        return self._rng.integers(len(Action), size=batch_size_of(observation))
