"""One run of a sweep: train, evaluate, write the result. Safe to repeat at any point."""

import itertools
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gscan_agents.api.config import BUDGET
from gscan_agents.experiments.named import NamedAgent, needs_training
from gscan_agents.experiments.scoring import Evaluation
from gscan_agents.lookup import trust
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.own_code import error_text
from gscan_agents.runs.folder import RUN_FILE, Run
from gscan_agents.runs.record import MAY_GROW, OF_PROGRESS, new_run
from gscan_agents.training.start import train_with
from gscan_env import GscanError, Result
from gscan_env.records.differences import CODE, EARLIER_BUDGETS, differences, in_a_sentence
from gscan_env.records.training import Progress
from gscan_env.support.validation import bounded


@dataclass(frozen=True)
class Entry:
    """What a table headed [[runs]] and each of its jobs have in common."""

    recipe: str = DEFAULT_RECIPE
    data: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    splits: list[str] = field(default_factory=list)
    limit: int | None = bounded(None, 1)
    test_data: dict[str, Any] = field(default_factory=dict)
    filter: dict[str, Any] = field(default_factory=dict)
    observation: str | None = None
    beam: int = bounded(1, 1)
    quick: bool = False
    device: str = "cpu"
    threads: int = bounded(1, 1)
    stage: int = 1


@dataclass(frozen=True, kw_only=True)
class Job(Entry):
    name: str
    label: str
    """Shared by the runs that differ in their seeds alone."""
    kind: str
    folder: str
    result: str

    def agent(self, run: Run | None = None) -> NamedAgent:
        """What gets scored: its run, or else its kind."""
        if run:
            options = self.observation, self.device, self.threads
            return NamedAgent(Path(self.folder), None, {}, *options, beam=self.beam, opened=run)
        seed = self.settings.get("seed", 0) if self.kind == "random" else 0
        bare = NamedAgent(self.kind)
        given = self.settings.items() if bare.factory else ()
        settings = {k: v for k, v in given if k != "seed" or bare.takes_seed}
        return NamedAgent(self.kind, None, settings, self.observation, seed=seed, beam=self.beam)

    def evaluation(self, run: Run | None) -> Evaluation:
        agent, data = self.agent(run), self.test_data if run else self.data | self.test_data
        dataset, seed = agent.data_spec(data, self.splits).load(), self.settings.get("seed", 0)
        about = {"label": self.label, "training_seed": None if run else seed, "quick": self.quick}
        return Evaluation(agent, dataset, self.splits, self.limit, self.filter, **about)

    def _asked_run(self) -> Run | None:
        if not needs_training(self.kind):
            return None
        kind = find_kind(self.kind)
        config = kind.config(self.recipe, self.settings)
        run = new_run(Path(self.folder), kind, self.recipe, self.data, config)[0]
        return run.changed(progress=Progress(finished=True))

    def stale(self) -> dict[str, str]:
        """Its stored run and result, where they are not what the file now asks for, and why."""
        run = Run.at(Path(self.folder)) if Path(self.folder, RUN_FILE).exists() else None
        result = Result.read(self.result) if Path(self.result).exists() else None
        asked = self._asked_run() if run or result else None
        found = {}
        if run and asked:
            before, now = (
                [each.settings[name] or float("inf") for name in BUDGET] for each in (run, asked)
            )
            grows = not result and all(new >= old for old, new in zip(before, now, strict=True))
            found[self.folder] = differences(run, asked, MAY_GROW if grows else OF_PROGRESS)
        if result:
            if run and result.training and result.training.code is None:  # its run may know
                training = result.training.changed(code=run.code)
                result = result.changed(training=training, code=run.code)
            found[self.result] = differences(result, self.evaluation(asked).plan, [EARLIER_BUDGETS])
        reasons = {}
        for place, each in found.items():
            # What a release never recorded is no reason to run again, unless it is the user's code.
            if telling := [d for d in each if d.certain or d.what == CODE]:
                back = trust.way_back(run.code) if run and telling[0].what == CODE else ""
                reasons[place] = f"has {in_a_sentence(telling)}.{back}"
        return reasons

    def state(self) -> str:
        started = Path(self.folder, RUN_FILE).exists()
        return "finished" if Path(self.result).exists() else "interrupted" if started else "new"

    def __call__(self) -> None:
        run = None
        if needs_training(self.kind):
            asked = self.kind, self.folder, self.recipe, self.data, self.settings
            run = train_with(*asked, self.device, self.threads, progress=True)
        self.evaluation(run).run(progress=True)[0].save(self.result)

    def command(self) -> list[str]:
        """Runs this job in a process of its own."""
        return [sys.executable, "-m", __name__, json.dumps(asdict(self))]


Endings = Iterator[tuple[Job, str | None]]
"""Each job as it ends, with the reason if it failed."""


def set_aside(path: Path) -> Path:
    """Rename a run folder or a result, so that neither a sweep nor a report takes it up."""
    names = (path.with_name(f"{path.name}.old{n}") for n in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


def last_line(text: str) -> str:
    return (text.strip().splitlines() or ["no output"])[-1]


if __name__ == "__main__":
    try:
        Job(**json.loads(sys.argv[1]))()
    except (GscanError, OSError) as failure:
        sys.exit(error_text(failure).removeprefix("error: "))
