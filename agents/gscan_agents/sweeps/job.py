"""One run of a sweep: train, evaluate, write the result. Safe to repeat at any point."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gscan_agents.runs import RUN_FILE
from gscan_agents.scoring import evaluate_agent
from gscan_agents.training import train_with
from gscan_env.errors import GscanError
from gscan_env.evaluation.scores import RESULT_FORMAT, RESULT_VERSION
from gscan_env.files import read_json, write_json

UNTRAINED = ("oracle", "random")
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

    @property
    def identity(self) -> dict[str, Any]:
        narrowed = {"filter": self.filter} if self.filter else {}
        return {key: getattr(self, key) for key in _IDENTITY} | narrowed

    def finished(self) -> bool:
        if not Path(self.result).exists():
            return False
        if read_json(self.result, RESULT_FORMAT, RESULT_VERSION).get("job") != self.identity:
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
        agent, data, seed = self.kind, self.data, self.settings.get("seed", 0)
        if self.kind not in UNTRAINED:
            train_with(
                self.kind, self.folder, self.recipe, data, self.settings, self.device, self.threads
            )
            agent, data, seed = str(Path(self.folder).resolve()), {}, 0
        result, _ = evaluate_agent(
            agent,
            data | self.test_data,
            self.splits,
            limit=self.limit,
            seed=seed,
            filter=self.filter,
            device=self.device,
            threads=self.threads,
        )
        splits = result.pop("splits")
        write_json(
            self.result, result | {"label": self.label, "job": self.identity, "splits": splits}
        )

    def command(self) -> list[str]:
        """Runs this job in a process of its own."""
        return [sys.executable, "-m", "gscan_agents.sweeps.job", json.dumps(asdict(self))]


if __name__ == "__main__":
    try:
        Job(**json.loads(sys.argv[1]))()
    except (GscanError, OSError) as failure:
        sys.exit(str(failure))
