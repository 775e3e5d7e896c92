"""Self-imitation: act, keep the episodes that earned the full reward, and imitate those.

The idea is that of Oh et al. (2018), who add it to an actor-critic. Here it is the whole algorithm,
and there is no critic. To find its first successes, the agent sometimes repeats a random action
several times, as in the "ez-greedy" exploration of Dabney et al. (2021).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gscan_agents.api.config import bounded
from gscan_agents.learners.environments import Environments, as_state, from_state
from gscan_agents.learners.from_reward import RewardConfig, RewardLearner
from gscan_agents.learners.model import StepModel, sample_actions
from gscan_agents.learners.successes import Successes
from gscan_env.core.actions import Action
from gscan_env.data.selection import Examples

_FULL_RETURN = 0.999
"""Every reward pays an episode at most 1. The shares of `dense` add up to that only nearly."""

_EXPLORATION_RANGE = (0.02, 0.5)
"""The chance at each step of starting a repeat, from the first environment to the last."""

_REPEAT_LENGTHS = np.arange(1, 9)
_LENGTH_CHANCES = (1 / _REPEAT_LENGTHS) / (1 / _REPEAT_LENGTHS).sum()
"""Short repeats are the likeliest, but the distribution has a heavy tail."""


@dataclass(frozen=True)
class SelfImitationConfig(RewardConfig):
    """The settings of `SelfImitationLearner`. It has those of `GradientConfig`, and these.

    One of its `steps` is a rollout of `envs` x `rollout` actions, and the updates that follow it.

    Args:
        reward: The environment's reward. An episode is imitated only if it earned all of it.
        verb, adverb: Keep only the commands with this word. "none" keeps those without an adverb.
        max_steps: The step limit in training.
        envs: The number of environments that act at once.
        rollout: The number of actions that each environment takes between updates.
        updates: The number of gradient steps after each rollout.
        batch_size: The number of remembered actions in a gradient step.
        memory: The number of successful episodes that are remembered.
        familiar_share: The share that is remembered of the successes in which every action was
            the policy's likeliest. All other successes are remembered.
        retries: The most times that an example is tried again, if the policy's likeliest actions
            have failed on it. This spends exploration where there is something to find.
        label_smoothing: Keeps the policy from becoming sure of itself, so that it goes on
            exploring. It falls from this to 0.

    Example:
        >>> SelfImitationConfig(updates=4).reward
        'exact'
    """

    reward: Literal["exact", "goal", "dense", "command"] = "exact"
    updates: int = bounded(6, 1)
    batch_size: int = bounded(512, 1)
    memory: int = bounded(20_000, 1)
    familiar_share: float = bounded(0.1, 0, 1)
    retries: int = bounded(30, 0)
    label_smoothing: float = bounded(0.1, 0, 1)


class SelfImitationLearner(RewardLearner):
    """Trains a `StepModel` on its own successful episodes.

    Example:
        ```python
        AGENT = gscan_agents.Agent(SelfImitationConfig, {}, LastActions, SelfImitationLearner)
        ```
    """

    def __init__(self, config: SelfImitationConfig, model: StepModel, train: Examples) -> None:
        super().__init__(config, model, train)
        self._config = config
        episodes = self.envs.episodes
        task = episodes.task
        self._successes = Successes(config.memory, task.max_steps, task.command_length)

        # Exploration: each environment has its own chance of a repeat, and may be in one now.
        self._start_chances = np.geomspace(*_EXPLORATION_RANGE, config.envs)
        self._repeated_actions = np.zeros(config.envs, np.int64)
        self._repeats_left = np.zeros(config.envs, np.int64)
        self._has_explored = np.zeros(config.envs, bool)
        """Whether each episode has had an action that was not the policy's likeliest."""
        self._retries_left = np.zeros(config.envs, np.int64)

        # Further environments replay remembered episodes, each with the actions in its script.
        self._replays = Environments(
            model, episodes.examples, config.batch_size, config.seed, task.max_steps
        )
        self._scripts = np.zeros((config.batch_size, task.max_steps), np.uint8)

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Collect one rollout, and then imitate some of the successes so far."""
        config = self._config
        rng = np.random.default_rng([config.seed, number])
        had_successes = len(self._successes) > 0

        returns = [self._act(rng) for _ in range(config.rollout)]
        progress = self._progress((number + 1) * config.envs * config.rollout, returns)
        if not len(self._successes):
            return progress

        cumulative = self._successes.cumulative_chances()
        if not had_successes:
            self._start_replays(np.arange(config.batch_size), cumulative, rng)
        smoothing = config.label_smoothing * (1 - spent)
        for update in range(number * config.updates, (number + 1) * config.updates):
            loss = self._replay_loss(smoothing, cumulative, rng) + self._model.penalty(spent)
            progress["loss"] = self._descent.step(loss, update, spent)
        return progress

    @torch.no_grad()
    def _act(self, rng: np.random.Generator) -> np.ndarray:
        """Take one action in each environment. Return the returns of the episodes that end."""
        model, envs = self._model.eval(), self.envs
        logits, _ = model(envs.observe(model.new_buffer(envs.count)))
        actions = self._with_repeats(sample_actions(logits).cpu().numpy(), rng)
        self._has_explored |= actions != logits.cpu().numpy().argmax(1)
        _, ended = envs.step(actions)

        # A success in which the policy only did what it thought best has little to teach it. If all
        # of those were kept, they would drown out the few lucky ones.
        returns = envs.returns[ended]
        is_kept = self._has_explored[ended] | (rng.random(len(ended)) < self._config.familiar_share)
        won = ended[(returns >= _FULL_RETURN) & is_kept]
        commands = envs.episodes.observe(won)["command"]
        self._successes.add(envs.episodes.indices[won], commands, envs.episodes.action_rows(won))

        self._start_again(ended, returns >= _FULL_RETURN)
        return returns

    def _start_again(self, ended: np.ndarray, succeeded: np.ndarray) -> None:
        """Start the ended episodes anew: on the same example if it is being retried."""
        # A greedy episode that fails starts a countdown. A success, or reaching 0, ends it.
        retries_left = self._retries_left[ended]
        is_new_failure = ~succeeded & ~self._has_explored[ended] & (retries_left == 0)
        retries_left = np.where(is_new_failure, self._config.retries, retries_left - 1)
        is_retried = ~succeeded & (retries_left > 0)
        self._retries_left[ended] = np.where(is_retried, retries_left, 0)

        retried = ended[is_retried]
        self.envs.start(retried, self.envs.episodes.indices[retried])
        self.envs.start(ended[~is_retried])
        self._repeats_left[ended] = 0
        self._has_explored[ended] = False

    def _with_repeats(self, actions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the policy's actions, but a random one in each environment that repeats it."""
        begins = (self._repeats_left == 0) & (rng.random(len(actions)) < self._start_chances)
        self._repeats_left[begins] = rng.choice(_REPEAT_LENGTHS, begins.sum(), p=_LENGTH_CHANCES)
        self._repeated_actions[begins] = rng.integers(len(Action), size=begins.sum())

        is_repeating = self._repeats_left > 0
        self._repeats_left[is_repeating] -= 1
        return np.where(is_repeating, self._repeated_actions, actions)

    def _replay_loss(
        self, smoothing: float, cumulative: np.ndarray, rng: np.random.Generator
    ) -> Tensor:
        """Take the next action of each replay, and return the loss of predicting it."""
        model, replays = self._model.train(), self._replays
        logits, _ = model(replays.observe(model.new_buffer(replays.count)))
        actions = self._scripts[np.arange(replays.count), replays.episodes.states["steps"]]

        _, ended = replays.step(actions)
        self._start_replays(ended, cumulative, rng)
        labels = model.tensor(actions).long()
        return cross_entropy(logits, labels, label_smoothing=smoothing)

    def _start_replays(
        self, which: np.ndarray, cumulative: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Give each of the replaying environments `which` a remembered episode."""
        drawn = np.searchsorted(cumulative, rng.random(len(which)))
        self._scripts[which] = self._successes.actions[drawn]
        self._replays.start(which, self._successes.indices[drawn])

    def _arrays(self) -> dict[str, np.ndarray]:
        return {
            "repeated_actions": self._repeated_actions,
            "repeats_left": self._repeats_left,
            "has_explored": self._has_explored,
            "retries_left": self._retries_left,
            "scripts": self._scripts,
        }

    def state(self) -> dict[str, Tensor]:
        """Return the optimisers' state, both sets of running episodes, and the memory."""
        state = super().state() | self._replays.state("replays")
        state |= as_state("successes", self._successes.checkpoint())
        return state | as_state("own", self._arrays())

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Go on from what `state` returned."""
        super().restore(state)
        self._replays.restore("replays", state)
        self._successes.restore(from_state("successes", state))
        stored = from_state("own", state)
        for name, array in self._arrays().items():
            array[:] = stored[name]
