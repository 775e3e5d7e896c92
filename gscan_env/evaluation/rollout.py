"""Rolling a policy out once on each example, under the environment's own rules."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gscan_env.core.actions import DONE, by_number
from gscan_env.core.observation import from_egocentric
from gscan_env.data.dataset import as_examples
from gscan_env.data.example import Example
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.evaluation.policy import Insight, Oracle, Policy, PolicyParts, Replay
from gscan_env.evaluation.traces import trace
from gscan_env.evaluation.views import ObservationLike, Presenter, presenter_for, view_for
from gscan_env.fast.episodes import Episodes
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, whole_number, within
from gscan_env.utils.notebook import shown_by

_PACE_SECONDS = 0.5
"""Progress within a batch is reported only once the batch has lasted this long."""


@dataclass(frozen=True, repr=False)
class Rollouts:
    """What a policy did on each of `examples`. Every array has one entry for each.

    Example:
        >>> rollouts = roll_out(RandomPolicy(), data["A"].sample(100))
        >>> failures = rollouts.examples[~rollouts.exact_match]
    """

    examples: Examples
    actions: Ragged
    """The actions that it took, without DONE."""
    stopped: np.ndarray
    """Whether it said DONE."""
    exact_match: np.ndarray
    goal_reached: np.ndarray
    obeyed: np.ndarray
    command_reward: np.ndarray
    """What `reward="command"` would have paid, from 0 to 1."""
    end_poses: np.ndarray
    cut_short: bool = False
    """Whether each was ended at its first wrong action, so that only `exact_match` tells."""
    view_size: int | None = None
    """The side of the policy's egocentric view, if it had one."""

    @property
    def token_accuracy(self) -> np.ndarray:
        """The positions with the right action, over the longer of the two lengths, from 0 to 1."""
        answers = self.examples.actions
        longer = np.maximum(self.actions.lengths, answers.lengths)
        equal = self.actions.equal_positions(answers)
        return np.where(longer == 0, 1.0, equal / np.maximum(longer, 1))

    @cached_property
    def traces(self) -> np.ndarray:
        """For each episode: its route, its last cell, and its pushes, pulls and bumps."""
        return trace(self.examples, self.actions)

    _repr_html_ = shown_by("rollouts_html")

    def __repr__(self) -> str:
        return f"<Rollouts of {len(self):,} examples, {self.exact_match.sum():,} exact>"

    def __len__(self) -> int:
        return len(self.examples)

    def frames(self, i: int, title: str = "", insight: Insight | None = None) -> list[Frame]:
        """Return episode `i` from its first moment to its last, for the renderers.

        With an `insight`, the frames also show the policy's attention and notes.
        """
        example, insight = self.examples[i], insight or Insight()
        actions = tuple(self.actions[i].tolist())
        if self.stopped[i]:
            actions += (DONE,)
        outcome = Outcome.of(
            self.exact_match[i], self.goal_reached[i], self.stopped[i], self.obeyed[i]
        )
        words_of_tokens = self._words_of_tokens(example)

        on_board: Any = insight.grid_attention
        if on_board is not None and insight.in_own_view and self.view_size is not None:
            on_board = [
                from_egocentric(weights, Frame(example, actions[:step]).pose, example.grid_size)
                for step, weights in enumerate(on_board)
            ]

        frames = []
        for step in range(len(actions) + 1):
            cells = _at(on_board, step)
            if cells is None and insight.reading:
                cells = list(insight.reading.values())[-1]
            words = _at(insight.word_attention, step)
            if words is not None:
                words = words[: len(words_of_tokens)] @ words_of_tokens[: len(words)]

            step_notes = _at(insight.step_notes, max(step - 1, 0)) or {}
            if step == 0:  # Keep their lines free, so that the picture does not jump.
                step_notes = dict.fromkeys(step_notes, "")
            frames.append(
                Frame(
                    example,
                    actions[:step],
                    outcome if step == len(actions) else None,
                    title,
                    grid_attention=cells,
                    word_attention=words,
                    notes={**insight.notes, **step_notes},
                    marked=insight.marked,
                    view_size=self.view_size,
                )
            )

        while_reading = [
            replace(frames[0], grid_attention=cells, word_attention=words_of_tokens[token])
            for token, cells in insight.reading.items()
        ]
        return while_reading + frames

    def _words_of_tokens(self, example: Example) -> np.ndarray:
        """Return `[token, word]`, one-hot. A model may be shown one word as several tokens."""
        grammar, ids = self.examples.commands.grammar, self.examples.commands.vocabulary.ids
        positions = [
            position
            for position, word in enumerate(example.command)
            for _ in grammar.observed((word,), ids)
        ]
        return np.eye(len(example.command))[positions]


def _at(by_step: Any, step: int) -> Any:
    """Return the entry for a step, or the last one, or None if there is none."""
    if by_step is None or not len(by_step):
        return None
    return by_step[min(step, len(by_step) - 1)]


def roll_out(
    policy: Policy,
    examples: Sequence[Example],
    *,
    max_steps: int | None = None,
    batch_size: int | None = None,
    observation: ObservationLike = None,
    view: str | None = None,
    view_size: int | None = None,
    quick: bool = False,
    advance: Callable[[float], None] = lambda count: None,
) -> Rollouts:
    """Let a policy act once on each example, and keep what it did, for pictures or own measures.

    Args:
        policy: anything with `act`, as for `evaluate`.
        examples: a split, a part of one, or a list of examples.
        max_steps: the step limit, if not the environment's default.
        batch_size: how many episodes the policy acts in at once.
        observation, view, view_size, quick: as for `evaluate`.
        advance: is told of progress, in examples.

    Returns:
        The actions and the verdicts of every episode.

    Example:
        >>> roll_out(Oracle(), data["A"][:10]).exact_match.all()
        True
    """
    if not len(examples):
        raise GscanError("there are no examples to roll out")
    if quick and callable(observation):
        raise GscanError("quick does not work with a wrapper as the observation; leave quick out")
    examples = as_examples(examples)
    if batch_size is None:
        batch_size = PolicyParts(policy).episodes_at_once
    batch_size = whole_number("batch_size", batch_size, 1)

    task = Task.of(examples, max_steps, *view_for(policy, view, view_size))
    presenter = presenter_for(policy, task, observation)
    reward = "dense" if quick else "exact"  # The dense reward stops at the first wrong action.
    if isinstance(policy, Oracle):
        policy.show(examples)

    actions, states, poses = [], [], []
    advance(0)  # The pace is measured from here.
    for first in range(0, len(examples), batch_size):
        episodes = Episodes.on_each(examples[first : first + batch_size], task, reward)
        _run(policy, episodes, presenter, advance)
        actions.append(episodes.actions_taken())
        states.append(episodes.states)
        poses.append(episodes.poses)

    ends = np.concatenate(states)
    return Rollouts(
        examples,
        Ragged.concatenate(actions),
        stopped=ends["terminated"],
        exact_match=ends["exact_match"],
        goal_reached=ends["goal_reached"],
        obeyed=ends["obeyed"],
        command_reward=ends["command_reward"],
        end_poses=np.concatenate(poses),
        cut_short=quick,
        view_size=task.view_size,
    )


def _run(
    policy: Policy, episodes: Episodes, presenter: Presenter, advance: Callable[[float], None]
) -> None:
    """Let the policy act until every episode of the batch has ended."""
    parts = PolicyParts(policy)
    observation = presenter.reset(episodes)
    parts.reset(observation)

    reported, began = 0.0, None
    while not episodes.over.all():
        actions = policy.act(observation)
        with within("the agent's act() returned a bad answer"):
            observation = presenter.step(episodes, by_number(actions), not parts.open_loop)

        # Some policies do all their work for the first action, which says nothing of the pace.
        began = began or time.monotonic()
        if time.monotonic() - began > _PACE_SECONDS or episodes.over.all():
            # An episode that goes on counts by its share of the step limit.
            shares = np.maximum(episodes.over, episodes.states["steps"] / episodes.task.max_steps)
            advance(shares.sum() - reported)
            reported = shares.sum()


def demonstrations(examples: Examples) -> Rollouts:
    """Return the rollouts of the examples' own answers."""
    return roll_out(Replay(examples.actions), examples)


def insight_into(
    policy: Policy,
    example: Examples,
    observation: ObservationLike = None,
    view: str | None = None,
    view_size: int | None = None,
) -> Insight | None:
    """Return what a policy tells of its work on one example, if it has the method `inspect`."""
    task = Task.of(example, None, *view_for(policy, view, view_size))
    first = presenter_for(policy, task, observation).reset(Episodes.on_each(example, task))
    return PolicyParts(policy).inspect(first)
