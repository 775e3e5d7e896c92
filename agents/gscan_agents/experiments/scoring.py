"""Evaluates an agent by its name: first the record of what is asked for, and then the scores."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from gscan_agents.experiments.named import NamedAgent
from gscan_agents.training.flags import command_line, data_flags, pair_flags
from gscan_env import Dataset, Examples, Result, Rollouts
from gscan_env.evaluation.policy import Origin
from gscan_env.evaluation.results import chosen_examples
from gscan_env.evaluation.scores import plan_result, score_policy
from gscan_env.records.behaviour import Behaviour, change_since, if_possible


class Evaluation:
    """One scoring of an agent. Making it checks the request, and does not run the agent.

    Args:
        splits: by default, every test split.
        limit: the size of a sample of each split, which the agent's seed draws.
        filter: a condition that the examples must meet.
        about: further fields of the result, such as `label` or `quick`.
    """

    def __init__(
        self,
        agent: NamedAgent,
        dataset: Dataset,
        splits: Sequence[str] = (),
        limit: int | None = None,
        filter: Mapping[str, Any] | None = None,
        **about: Any,
    ) -> None:
        self.agent, self.dataset = agent, dataset
        self._chosen = chosen_examples(dataset, splits, limit, agent.seed, filter)
        if agent.run:
            for examples in self._chosen.values():
                agent.run.check_words(examples.words, dataset.benchmark.name)

        words = ["gscan", "evaluate", agent.title, *data_flags(dataset.source), *_flags_of(agent)]
        if splits:
            for name in self._chosen:
                words += ["--split", name]
        if limit:
            words += ["--limit", str(limit)]
        if about.get("quick"):
            words.append("--quick")
        if agent.seed:
            words += ["--seed", str(agent.seed)]
        words += pair_flags("--filter", filter or {})

        support = agent.support_in(dataset)
        self._about = about | {
            "agent": agent.title,
            "opened_as": [str(agent.name), *_flags_of(agent)],
            "command": command_line(words),
            "observation_asked": agent.observation,
            "view_asked": agent.view,
            "view_size_asked": agent.view_size,
            "support": support.record if support else None,
        }
        self.record = plan_result(dataset, self._chosen, agent.origin, **self._about)
        """The result without its scores, and without what only running the agent can tell."""

    @cached_property
    def _origin(self) -> Origin:
        return self.agent.checked_origin(self.dataset)

    def _behaviour(self) -> Behaviour | None:
        return self.agent.behaviour_on(self.dataset, self._chosen)

    @cached_property
    def plan(self) -> Result:
        """The result without its scores. For this, a user's code is run on a few examples."""
        about = self._about | {"behaviour": if_possible(self._behaviour)}
        return plan_result(self.dataset, self._chosen, self._origin, **about)

    def change_since(self, result: Result) -> str | None:
        """Say how the agent behaves otherwise than when it gave a result, or return None."""
        change = change_since(result.behaviour, self._behaviour)
        if change and change_since(if_possible(self._behaviour), self._behaviour):
            # It draws something unseeded when it is made, so no two copies are alike.
            return None
        return change

    def run(self, progress: bool = False) -> tuple[Result, dict[str, Rollouts]]:
        """Score the agent. Return the result, and the rollouts of each split."""
        plan, origin, observation = self.plan, self._origin, self.agent.observation
        with self.agent.policy(self.dataset, origin) as policy:
            return score_policy(
                plan, policy, origin, self._chosen, self.dataset, progress, observation
            )


def _flags_of(agent: NamedAgent) -> list[str]:
    """Return the options that say how an agent is opened."""
    flags = pair_flags("--set", agent.settings)
    if agent.observation:
        flags += ["--observation", agent.observation]
    if agent.view:
        flags += ["--view", agent.view]
    if agent.view_size is not None:
        flags += ["--view-size", str(agent.view_size)]
    if agent.beam > 1:
        flags += ["--beam", str(agent.beam)]
    return flags


def shown_split(dataset: Dataset, split: str | None) -> Examples:
    """Return the split of this name, or else the first test split."""
    filled = [name for name in dataset if len(dataset[name])]
    return dataset.nonempty(split or (dataset.test_splits or filled)[0])
