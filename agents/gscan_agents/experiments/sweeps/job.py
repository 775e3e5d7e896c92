"""One run of a sweep: train, evaluate, write the result. Safe to repeat at any point."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gscan_agents.experiments.scoring import NamedAgent, evaluate_agent
from gscan_agents.training import registry
from gscan_agents.training.own_code import error_text
from gscan_agents.training.policies import UNTRAINED, find_factory, needs_training
from gscan_agents.training.run_folder import RUN_FILE
from gscan_agents.training.start import train_with
from gscan_env import GscanError, Result
from gscan_env.support.validation import parameters_of

_IDENTITY = ("kind", "recipe", "data", "settings", "splits", "limit", "test_data")


@dataclass(frozen=True)
class Job:
    name: str
    label: str
    """Shared by the runs that differ in their seeds alone."""
    folder: str
    result: str
    kind: str
    recipe: str
    data: dict[str, Any]
    settings: dict[str, Any]
    splits: list[str]
    limit: int | None
    test_data: dict[str, Any]
    filter: dict[str, Any]
    device: str
    threads: int
    stage: int
    observation: str | None = None

    @property
    def identity(self) -> dict[str, Any]:
        optional = [key for key in ("filter", "observation") if getattr(self, key)]
        return {key: getattr(self, key) for key in (*_IDENTITY, *optional)}

    @property
    def factory_settings(self) -> dict[str, Any]:
        """A policy's factory gets the seed only if it asks for one."""
        seeded = "seed" in parameters_of(find_factory(self.kind))
        return {name: value for name, value in self.settings.items() if seeded or name != "seed"}

    def finished(self) -> bool:
        if not Path(self.result).exists():
            return False
        if Result.read(self.result).get("job") != self.identity:
            raise GscanError(
                f"{self.result} is from other settings; rename the run, or move the file"
            )
        return True

    def state(self) -> str:
        try:
            started = (Path(self.folder) / RUN_FILE).exists()
            return "finished" if self.finished() else "interrupted" if started else "new"
        except GscanError as error:
            return f"blocked: {error}"

    def __call__(self) -> None:
        data, seed = self.data, self.settings.get("seed", 0)
        if self.kind in UNTRAINED:
            agent = NamedAgent(self.kind, seed=seed)
        elif needs_training(self.kind):
            train_with(
                self.kind, self.folder, self.recipe, data, self.settings, self.device, self.threads
            )
            taken = self.folder in (*registry.shipped_models(), *UNTRAINED)
            folder = f"./{self.folder}" if taken else self.folder
            agent, data = NamedAgent(folder, device=self.device, threads=self.threads), {}
        else:
            agent = NamedAgent(self.kind, settings=self.factory_settings)
        result = evaluate_agent(
            replace(agent, observation=self.observation),
            data | self.test_data,
            self.splits,
            limit=self.limit,
            filter=self.filter,
            label=self.label,
            training_seed=None if agent.run else seed,
        ).result
        splits = result.pop("splits")
        Result(result, job=self.identity, splits=splits).save(self.result)

    def command(self) -> list[str]:
        """Runs this job in a process of its own."""
        return [
            sys.executable,
            "-m",
            "gscan_agents.experiments.sweeps.job",
            json.dumps(asdict(self)),
        ]


Endings = Iterator[tuple[Job, str | None]]
"""Each job as it ends, with the reason if it failed."""


def last_line(text: str) -> str:
    return (text.strip().splitlines() or ["no output"])[-1]


if __name__ == "__main__":
    try:
        Job(**json.loads(sys.argv[1]))()
    except (GscanError, OSError) as failure:
        sys.exit(error_text(failure).removeprefix("error: "))
