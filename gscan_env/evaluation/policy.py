"""The policy protocol, and the two agents that need no training."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from gscan_env.core.world import DONE, Action, action_of, tokens_of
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


def batch_size_of(observation: Any) -> int:
    """The number of rows in a batch of any form of observation."""
    return len(next(iter(observation.values())) if isinstance(observation, dict) else observation)


class Policy(Protocol):
    """Acts in a batch of episodes at once. Every array in an observation has a row for each.

    A policy with memory also defines `reset(observation)`, which is called with the first
    observation of each batch. Rows keep their place until the whole batch has ended; in those that
    have ended, the last entry of `history` is DONE and the action has no effect.
    """

    def act(self, observation: Observation) -> Any:
        """One action for each row."""


@dataclass
class Insight:
    """What a policy can show of its work on one example, from its optional method `inspect`."""

    grid_attention: np.ndarray | None = None
    """`[step, row, column]`"""
    word_attention: np.ndarray | None = None
    """`[step, word]`"""
    notes: Mapping[str, str] = field(default_factory=dict)
    step_notes: Sequence[Mapping[str, str]] = ()
    """Further notes, for each action."""
    marked: Collection[int] = ()
    """The positions of actions to highlight."""
    reading: Mapping[int, np.ndarray] = field(default_factory=dict)
    """Before the first action: `[row, column]` weights after each word, by the word's position."""

    @property
    def has_attention(self) -> bool:
        """Whether there are weights to draw."""
        return self.grid_attention is not None or self.word_attention is not None


class Origin(NamedTuple):
    """What made a policy, for the record of its results."""

    code: Mapping[str, str] | None = {}
    training: RunRecord | None = None
    weights: str | None = None
    learned: Sequence[Learned] | None = None
    """Every data set that it learned from; None if that is unknown."""
    caveats: Sequence[str] = ()
    seed: int | None = None
    about: Mapping[str, Any] = {}
    """Further fields of the record."""


class PolicyParts:
    """Every optional part of a policy, with what stands for it where a policy has none."""

    observation: Any = "grid"
    """The name of the observation that it wants."""
    episodes_at_once = BATCH_SIZE
    """The batch size that suits it, unless one is given."""
    reads_grid = False
    """Whether it can take no observation but one with the grid and the ids as they are."""
    open_loop = False
    """Whether it ignores every observation after the first, so that none need be made."""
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
    """Whether its answers cost money, so that a dry run of a sweep must not ask for any."""
    origin = Origin()

    def __init__(self, policy: Any) -> None:
        names = (name for name in vars(PolicyParts) if name[0] != "_" and hasattr(policy, name))
        vars(self).update({name: getattr(policy, name) for name in names})
        if not isinstance(vars(self).get("origin"), Origin):
            self.origin = Origin(class_digests(type(policy)))

    def expect(self, count: int) -> None:
        """Be told how many examples are about to be scored."""

    def reset(self, observation: Any) -> None:
        """Take the first observation of a new batch."""

    def inspect(self, observation: Any) -> Insight | None:
        """Attention and notes for the one example that it has just acted in."""
        return None

    def analyze(self, dataset: Dataset) -> dict[str, Any]:
        """A result's `analysis`. Like the next two, it is called once all actions are fixed."""
        return {}

    def diagnose(self, rollouts: Any) -> dict[str, Any]:
        """Own entries in one split of a result. Any `caveats` join the others."""
        return {}

    def report_sections(self, result: Any) -> Sequence[Section]:
        """Own tables, notes and heat maps in the report."""
        return ()


def _sequence(plan: Any) -> bytes:
    return bytes(
        itertools.takewhile(lambda action: action != DONE, map(action_of, tokens_of(plan)))
    )


class Planner(ABC):
    """A policy for agents that answer all at once: define `plan`, and it takes the steps."""

    @abstractmethod
    def plan(self, observation: Any) -> Any:
        """A list of actions for each row of a first observation, as ids or names.

        A plan ends at its first DONE, which may be left out.
        """

    def reset(self, observation: Any) -> None:
        """Make the plans for a new batch."""
        plans, self._rows = self.plan(observation), batch_size_of(observation)
        try:
            if not isinstance(plans, Ragged):
                plans = Ragged.of(map(_sequence, plans))
        except (GscanError, TypeError) as error:
            raise GscanError(
                f"plan() must return a list of actions for each row: {error}"
            ) from None
        if len(plans) != self._rows:
            raise GscanError(f"plan() returned {len(plans)} plans for {self._rows} rows")
        self._steps = iter(plans.padded(plans.lengths.max() + 1, DONE).T)

    def act(self, observation: Any) -> np.ndarray:
        """The next action of each plan."""
        actions = next(self._steps, None)
        return np.full(self._rows, DONE) if actions is None else actions

    @property
    def open_loop(self) -> bool:
        """Whether it ignores every observation after the first, so that none need be made."""
        return type(self).act is Planner.act


class Replay(Planner):
    """Takes given actions, one sequence for each example in order."""

    def __init__(self, sequences: Ragged) -> None:
        self._sequences, self._next = sequences, 0

    def plan(self, observation: Observation) -> Ragged:
        """The next sequences, one for each row."""
        first, self._next = self._next, self._next + batch_size_of(observation)
        return self._sequences.take(np.arange(first, self._next))


class Oracle(Replay):
    """The only agent that is shown the examples.

    It works out the answer from the scene and the command, so that scoring it checks the data.
    Where it cannot, because a command is outside the grammar, it follows the demonstration.
    """

    origin = Origin(learned=())

    def __init__(self) -> None:
        super().__init__(Ragged.of([]))

    def show(self, examples: Examples) -> None:
        """Work out the answers for the examples that it will meet next."""
        super().__init__(examples.oracle_answers()[1])


class RandomPolicy:
    """Takes seeded uniform actions: the floor against which a score can be read."""

    origin = Origin(learned=())

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observation: Observation) -> np.ndarray:
        """One random action for each row."""
        return self._rng.integers(len(Action), size=batch_size_of(observation))
