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
from gscan_agents.lookup.own_code import error_text, import_named
from gscan_agents.lookup.registry import shipped_models
from gscan_agents.runs.folder import RUN_FILE, Run, open_run
from gscan_agents.runs.record import MAY_GROW, OF_PROGRESS, new_run
from gscan_agents.training.start import train_with
from gscan_env import Dataset, GscanError, Result, load
from gscan_env.records.differences import (
    CODE,
    EARLIER_BUDGETS,
    SEED,
    differences,
    in_a_sentence,
)
from gscan_env.records.training import Progress
from gscan_env.utils.validation import bounded

_FREE_OF_COST = (*MAY_GROW, SEED, "training data", "setting learning_rate", "setting evaluations")


@dataclass(frozen=True)
class Entry:
    """What a table headed [[runs]] and each of its jobs have in common."""

    recipe: str = DEFAULT_RECIPE
    data: dict[str, Any] = field(default_factory=dict)
    derive: str | None = None
    """`file.py:function`, which makes the data to train on from the loaded data set."""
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

    def evaluation(self, run: Run | None, trained_on: Dataset | None = None) -> Evaluation:
        agent, data = self.agent(run), self.test_data if run else self.data | self.test_data
        dataset = trained_on if self.derive and not data else None
        dataset = dataset or agent.data_spec(data, self.splits).load()
        seed = self.settings.get("seed", 0)
        about = {"label": self.label, "training_seed": None if run else seed, "quick": self.quick}
        return Evaluation(agent, dataset, self.splits, self.limit, self.filter, **about)

    def training_data(self) -> Dataset | dict[str, Any]:
        if self.derive is None:
            return self.data
        derived = import_named(self.derive).thing(load(**self.data))
        if not isinstance(derived, Dataset):
            raise GscanError(f"{self.derive} must return a data set, as data.with_train(...) does")
        return derived

    def _asked(self) -> tuple[Run, Dataset] | tuple[None, None]:
        if not needs_training(self.kind):
            return None, None
        kind = find_kind(self.kind)
        config = kind.config(self.recipe, self.settings)
        run, dataset = new_run(Path(self.folder), kind, self.recipe, self.training_data(), config)
        return run.changed(progress=Progress(finished=True)), dataset

    def stale(self) -> dict[str, str]:
        """Its stored run and result, where they are not what the file now asks for, and why."""
        run = Run.at(Path(self.folder)) if Path(self.folder, RUN_FILE).exists() else None
        result = Result.read(self.result) if Path(self.result).exists() else None
        asked, dataset = self._asked() if run or result else (None, None)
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
            found[self.result] = differences(
                result, self.evaluation(asked, dataset).plan, [EARLIER_BUDGETS]
            )
        reasons = {}
        for place, each in found.items():
            # What a release never recorded is no reason to run again, unless it is the user's code.
            if telling := [d for d in each if d.certain or d.what == CODE]:
                back = trust.way_back(run.code) if run and telling[0].what == CODE else ""
                reasons[place] = f"has {in_a_sentence(telling)}.{back}"
        return reasons

    def likely_minutes(self) -> float | None:
        """Of its training on one core, going by a shipped model with the same settings."""
        if not (asked := self._asked()[0]):
            return None
        minutes, steps = asked.settings["minutes"], asked.settings["steps"]
        found = []
        for run in map(open_run, shipped_models().values()):
            unlike = [each for each in differences(run, asked, _FREE_OF_COST) if each.certain]
            if steps and not unlike and run.task.grid_shape == asked.task.grid_shape:
                likely = steps * run.progress.cpu_seconds / 60 / run.progress.step
                found.append((run.fingerprint != asked.fingerprint, likely))
        bounds = [min(found)[1]] if found else []  # one on the same data, if there is one
        return min([*bounds, minutes] if minutes else bounds, default=None)

    def state(self) -> str:
        started = Path(self.folder, RUN_FILE).exists()
        return "finished" if Path(self.result).exists() else "interrupted" if started else "new"

    def __call__(self) -> None:
        run = None
        if needs_training(self.kind):
            asked = self.kind, self.folder, self.recipe, self.training_data(), self.settings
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
