"""Evaluating an agent by name, with the record of how the result came about."""

import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gscan_agents.training import registry
from gscan_agents.training.flags import data_flags, pair_flags
from gscan_agents.training.own_code import names_code
from gscan_agents.training.policies import find_factory, find_run, policy_for
from gscan_agents.training.run_folder import Run
from gscan_env import Dataset, Examples, GscanError, Policy, Result, Rollouts
from gscan_env.evaluation.scores import (
    chosen_examples,
    observation_entry,
    roll_out_splits,
    score_rollouts,
)
from gscan_env.loading.spec import DEFAULT_DATASET, DataSpec, default_dataset
from gscan_env.support.extras import require_extra
from gscan_env.support.validation import parameters_of


@dataclass(frozen=True)
class NamedAgent:
    """An agent as a command names it, with the options that say how to open it."""

    name: str
    code: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    observation: str | None = None
    device: str = "cpu"
    threads: int = 1
    seed: int = 0

    @cached_property
    def run(self) -> Run | None:
        """Its run folder, if it has one."""
        return find_run(self.name, self.code)

    @property
    def title(self) -> str:
        """Its name without the folders before it."""
        return self.run.folder.resolve().name if self.run else self.name

    @property
    def files(self) -> list[Path]:
        """What opening it reads, besides a run's own files."""
        named = [self.code or "", self.name.rpartition(":")[0], *map(str, self.settings.values())]
        if self.run:
            named.append(self.run.code.file if self.run.code else "")
            with suppress(GscanError):  # its data may be gone, and not needed
                named += map(str, DataSpec.of(self.run.data).files)
        return [Path(name) for name in named if name and len(name) < 250 and Path(name).is_file()]

    def data_spec(self, data: Mapping[str, Any], splits: Sequence[str] = ()) -> DataSpec:
        """Unless `data` says otherwise, a model meets the data set that it was trained on."""
        own = self.run.data if self.run else {}
        own_name = own.get("dataset", DEFAULT_DATASET)
        name = data.get("dataset", own_name)
        if "dataset" not in data and name == DEFAULT_DATASET:
            name = default_dataset(*splits)
        return DataSpec.of({**(own if name == own_name else {}), "dataset": name, **data})

    @cached_property
    def _takes_seed(self) -> bool:
        if self.run or self.name not in registry.policies():
            return False
        return "seed" in parameters_of(find_factory(self.name))

    def warn_of_idle_options(self, samples: bool) -> None:
        """`samples` says whether the seed is needed to draw examples."""
        idle = {}
        if self.run is None:
            given = {
                "--code": self.code,
                "--device": self.device != "cpu",
                "--threads": self.threads > 1,
            }
            idle = {flag: "it is for a run folder" for flag, value in given.items() if value}
        if self.seed and not (samples or self.name == "random" or self._takes_seed):
            idle["--seed"] = "it draws the sample of --limit, and the random agent's actions"
        for flag, reason in idle.items():
            warnings.warn(f"{flag} has no effect on {self.title}: {reason}", stacklevel=2)

    @contextmanager
    def policy(self, dataset: Dataset) -> Iterator[Policy]:
        """Its policy for some data, with arithmetic held to its number of threads."""
        settings = {"seed": self.seed, **self.settings} if self._takes_seed else self.settings
        if self.run is None:
            yield policy_for(self.name, None, dataset, self.device, self.seed, settings)
            return
        require_extra("agents", f"the model {self.title}")
        from gscan_agents.training.loop import using_threads

        with using_threads(self.threads):
            yield policy_for(self.name, self.run, dataset, self.device, self.seed, settings)

    def flags(self) -> list[str]:
        """The options that open it again."""
        words = pair_flags("--set", self.settings)
        if self.observation:
            words += ["--observation", self.observation]
        return words


class Evaluation(NamedTuple):
    result: Result
    rollouts: dict[str, Rollouts]
    dataset: Dataset


def evaluate_agent(
    agent: NamedAgent,
    data: Mapping[str, Any],
    splits: Sequence[str] = (),
    *,
    limit: int | None = None,
    filter: Mapping[str, Any] | None = None,
    label: str | None = None,
    training_seed: int | None = None,
    progress: bool = False,
) -> Evaluation:
    dataset = agent.data_spec(data, splits).load()
    chosen = chosen_examples(dataset, splits, limit, agent.seed, filter)
    words = ["gscan", "evaluate", agent.title, *data_flags(dataset.source), *agent.flags()]
    for name in chosen if splits else ():
        words += ["--split", name]
    if limit is not None:
        words += ["--limit", str(limit)]
    if agent.seed:
        words += ["--seed", str(agent.seed)]
    words += pair_flags("--filter", filter or {})

    about: dict[str, Any] = {"agent": agent.title, "command": shlex.join(words)}
    about |= {"limit": limit, "seed": agent.seed, "label": label, "training_seed": training_seed}
    extras = {"filter": dict(filter or {}), "settings": dict(agent.settings)}
    if agent.name != agent.title or names_code(agent.name) or agent.flags():
        extras["opened_as"] = [agent.name, *agent.flags()]  # type: ignore[assignment]
    about |= {key: value for key, value in extras.items() if value}
    Result.of(dataset, {}, **about)  # refuses a bad label before the work
    with agent.policy(dataset) as policy:
        about |= observation_entry(policy, agent.observation)
        rollouts = roll_out_splits(policy, chosen, progress, observation=agent.observation)
        return Evaluation(score_rollouts(policy, dataset, rollouts, **about), rollouts, dataset)


def shown_split(dataset: Dataset, split: str | None) -> Examples:
    """The split of this name, or else the first test split."""
    filled = [name for name in dataset if len(dataset[name])]
    return dataset.nonempty(split or (dataset.test_splits or filled)[0])
