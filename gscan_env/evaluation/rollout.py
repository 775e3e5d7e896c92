"""Rolls every example out exactly once, under the environment's own rules."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gscan_env.core.world import DONE
from gscan_env.data.dataset import as_examples
from gscan_env.data.example import Example
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.evaluation.policy import Insight, Oracle, Policy, PolicyParts, Replay
from gscan_env.evaluation.traces import trace
from gscan_env.evaluation.views import ObservationLike, View, view_for
from gscan_env.fast.episodes import Episodes, by_number
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, whole_number, within
from gscan_env.utils.notebook import shown_by

_PACE_SECONDS = 0.5


@dataclass(frozen=True, repr=False)
class Rollouts:
    """What a policy did on each of `examples`."""

    examples: Examples
    actions: Ragged
    """Without DONE."""
    stopped: np.ndarray
    exact_match: np.ndarray
    goal_reached: np.ndarray
    end_poses: np.ndarray
    cut_short: bool = False
    """Whether each was ended at its first wrong action, so that only `exact_match` tells."""

    @property
    def token_accuracy(self) -> np.ndarray:
        """Equal positions over the longer of the two lengths, from 0 to 1."""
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
        """Episode `i` from its first moment to its last."""
        example, seen = self.examples[i], insight or Insight()
        actions = (*self.actions[i].tolist(), *[DONE] * int(self.stopped[i]))
        outcome = Outcome.of(self.exact_match[i], self.goal_reached[i], self.stopped[i])

        def at(each: Any, step: int) -> Any:
            return None if each is None or not len(each) else each[min(step, len(each) - 1)]

        # A model may be shown one of the command's words as several tokens.
        places = [n for n, word in enumerate(example.command) for _ in self._tokens_of(word)]
        words = np.eye(len(example.command))[places]
        pointed, frames = at(list(seen.reading.values()), len(seen.reading)), []
        for step in range(len(actions) + 1):
            cells = pointed if seen.grid_attention is None else at(seen.grid_attention, step)
            told = at(seen.step_notes, max(step - 1, 0)) or {}
            notes = {**seen.notes, **(told if step else dict.fromkeys(told, ""))}
            heeded = at(seen.word_attention, step)
            heeded = None if heeded is None else heeded[: len(words)] @ words[: len(heeded)]
            shown = title, cells, heeded, notes, seen.marked
            ended = outcome if step == len(actions) else None
            frames.append(Frame(example, actions[:step], ended, *shown))
        reading = [(cells, words[token]) for token, cells in seen.reading.items()]
        return [replace(frames[0], grid_attention=c, word_attention=w) for c, w in reading] + frames

    def _tokens_of(self, word: str) -> tuple[str, ...]:
        commands = self.examples.commands
        return commands.grammar.observed((word,), commands.vocabulary.ids)


def _run(policy: Policy, episodes: Episodes, view: View, advance: Callable[[float], None]) -> None:
    observation, told, began = view.reset(episodes), 0.0, None
    (parts := PolicyParts(policy)).reset(observation)
    while not episodes.over.all():
        actions = policy.act(observation)
        with within("the agent's act() returned a bad answer"):
            observation = view.step(episodes, by_number(actions), not parts.open_loop)
        # Some policies do all their work for the first action, which says nothing of the pace.
        began = began or time.monotonic()
        if time.monotonic() - began > _PACE_SECONDS or episodes.over.all():
            # An episode that goes on counts by its share of the step limit.
            shares = np.maximum(episodes.over, episodes.records["steps"] / episodes.task.max_steps)
            advance(shares.sum() - told)
            told = shares.sum()


def roll_out(
    policy: Policy,
    examples: Sequence[Example],
    *,
    max_steps: int | None = None,
    batch_size: int | None = None,
    observation: ObservationLike = None,
    quick: bool = False,
    advance: Callable[[float], None] = lambda count: None,
) -> Rollouts:
    """Let a policy act once on each example, and keep what it did, for pictures or own measures.

    Args:
        observation, quick: as for `evaluate`.
        advance: is told of progress, in examples.
    """
    if not len(examples):
        raise GscanError("there are no examples to roll out")
    examples = as_examples(examples)
    size = PolicyParts(policy).episodes_at_once if batch_size is None else batch_size
    task, size = Task.of(examples, max_steps), whole_number("batch_size", size, 1)
    if quick and callable(observation):
        raise GscanError("quick cannot end the episodes of a wrapper; leave one of them out")
    view, reward = view_for(policy, task, observation), "dense" if quick else "exact"
    if isinstance(policy, Oracle):
        policy.show(examples)
    actions, records, poses = [], [], []
    advance(0)  # the pace is measured from here
    for first in range(0, len(examples), size):
        episodes = Episodes.on_each(examples[first : first + size], task, reward)
        _run(policy, episodes, view, advance)
        actions.append(episodes.actions_taken())
        records.append(episodes.records)
        poses.append(episodes.poses)
    ends = np.concatenate(records)
    flags = ends["terminated"], ends["exact_match"], ends["goal_reached"]
    return Rollouts(examples, Ragged.concatenate(actions), *flags, np.concatenate(poses), quick)


def demonstrations(examples: Examples) -> Rollouts:
    return roll_out(Replay(examples.actions), examples)


def insight_into(
    policy: Policy, example: Examples, observation: ObservationLike = None
) -> Insight | None:
    """What a policy tells of its view of one example, if it has the hook `inspect`."""
    task = Task.of(example)
    first = view_for(policy, task, observation).reset(Episodes.on_each(example, task))
    return PolicyParts(policy).inspect(first)
