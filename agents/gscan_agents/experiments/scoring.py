"""Evaluating an agent by name: first the record of what is asked for, and then the scores."""

from collections.abc import Mapping, Sequence
from typing import Any

from gscan_agents.experiments.named import NamedAgent
from gscan_agents.training.flags import command_line, data_flags, pair_flags
from gscan_env import Dataset, Examples, Result, Rollouts
from gscan_env.evaluation.results import chosen_examples
from gscan_env.evaluation.scores import plan_result, score_policy


class Evaluation:
    """Making one fixes `plan`, which is the result without its scores."""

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
        flags = pair_flags("--set", agent.settings)
        flags += ["--observation", agent.observation] if agent.observation else []
        flags += ["--beam", str(agent.beam)] if agent.beam > 1 else []
        words = ["gscan", "evaluate", agent.title, *data_flags(dataset.source), *flags]
        words += [word for name in self._chosen if splits for word in ("--split", name)]
        words += ["--limit", str(limit)] if limit else []
        words += ["--quick"] if about.get("quick") else []
        words += ["--seed", str(agent.seed)] if agent.seed else []
        about |= {"agent": agent.title, "opened_as": [str(agent.name), *flags]}
        about["command"] = command_line([*words, *pair_flags("--filter", filter or {})])
        about["observation_asked"] = agent.observation
        if support := agent.support_in(dataset):
            about["support"] = support.record
        for examples in self._chosen.values() if agent.run else ():
            agent.run.check_words(examples.words, dataset.benchmark.name)  # type: ignore[union-attr]
        self.plan = plan_result(dataset, self._chosen, agent.origin, **about)

    def run(self, progress: bool = False) -> tuple[Result, dict[str, Rollouts]]:
        agent = self.agent
        with agent.policy(self.dataset) as policy:
            job = self.plan, policy, agent.origin, self._chosen, self.dataset
            return score_policy(*job, progress, observation=agent.observation)


def shown_split(dataset: Dataset, split: str | None) -> Examples:
    """The split of this name, or else the first test split."""
    filled = [name for name in dataset if len(dataset[name])]
    return dataset.nonempty(split or (dataset.test_splits or filled)[0])
