"""One job of a sweep: train, evaluate, and write the result. It can be repeated at any point."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gscan_agents.experiments.named import NamedAgent, needs_training
from gscan_agents.experiments.scoring import Evaluation
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.own_code import import_named
from gscan_agents.lookup.registry import shipped_models
from gscan_agents.runs.folder import RUN_FILE, Run, open_run
from gscan_agents.runs.locks import locked
from gscan_agents.runs.record import MAY_GROW, new_run
from gscan_agents.training.start import train_with
from gscan_env import Dataset, GscanError, load
from gscan_env.records.differences import SEED, TRAINING_DATA, differences, setting_name
from gscan_env.records.training import Progress
from gscan_env.utils.validation import bounded

_FREE_OF_COST = (
    *MAY_GROW,
    SEED,
    TRAINING_DATA,
    setting_name("learning_rate"),
    setting_name("evaluations"),
)
"""The facts that do not change how long one step takes."""


@dataclass(frozen=True)
class Entry:
    """The keys that a table headed [[runs]] passes on to each of its jobs."""

    recipe: str = DEFAULT_RECIPE
    data: dict[str, Any] = field(default_factory=dict)
    derive: str | None = None
    """`file.py:function`, which makes the data to train on from the loaded dataset."""
    settings: dict[str, Any] = field(default_factory=dict)
    splits: list[str] = field(default_factory=list)
    limit: int | None = bounded(None, 1)
    test_data: dict[str, Any] = field(default_factory=dict)
    """Changes to `data` for the evaluation."""
    filter: dict[str, Any] = field(default_factory=dict)
    observation: str | None = None
    view: str | None = None
    view_size: int | None = None
    beam: int = bounded(1, 1)
    quick: bool = False
    device: str = "cpu"
    threads: int = bounded(1, 1)
    stage: int = 1


@dataclass(frozen=True, kw_only=True)
class Job(Entry):
    """One run of a sweep and its evaluation. Calling it does the work."""

    name: str
    label: str
    """Shared by the jobs that differ in their seeds alone."""
    kind: str
    folder: str
    """Its run folder. An agent that needs no training has none."""
    result: str
    """The file of its result."""

    @property
    def lock_file(self) -> Path:
        """Whoever writes or moves the job's run or its result holds this lock."""
        return Path(self.folder).parent / ".locks" / self.name

    def __call__(self, lock_wait: float = 0) -> None:
        """Train or resume the run, and write its result. Wait `lock_wait` seconds for a lock."""
        with locked(self.lock_file, self.name, lock_wait):
            if Path(self.result).exists():
                raise GscanError(f"another process has written {self.result}; run the sweep again")
            run = None
            if needs_training(self.kind):
                run = train_with(
                    self.kind,
                    self.folder,
                    self.recipe,
                    self._training_data(),
                    self.settings,
                    self.device,
                    self.threads,
                    progress=True,
                    lock_wait=lock_wait,
                )
            result, _ = self.evaluation(run).run(progress=True)
            result.save(self.result)

    def state(self) -> str:
        """Return "finished", "interrupted" or "new", by the files that are there."""
        if Path(self.result).exists():
            return "finished"
        return "interrupted" if Path(self.folder, RUN_FILE).exists() else "new"

    def _training_data(self) -> Dataset | dict[str, Any]:
        if self.derive is None:
            return self.data
        derived = import_named(self.derive).thing(load(**self.data))
        if not isinstance(derived, Dataset):
            raise GscanError(f"{self.derive} must return a dataset, as data.with_train(...) does")
        return derived

    def asked_run(self) -> tuple[Run, Dataset]:
        """Return the record that its run will have once it is trained, and its dataset."""
        kind = find_kind(self.kind)
        config = kind.config(self.recipe, self.settings)
        run, dataset = new_run(Path(self.folder), kind, self.recipe, self._training_data(), config)
        return run.changed(progress=Progress(finished=True)), dataset

    def agent(self, run: Run | None = None) -> NamedAgent:
        """Return what gets scored: its run, or else the policy that its kind names."""
        options: Any = {
            "observation": self.observation,
            "view": self.view,
            "view_size": self.view_size,
            "beam": self.beam,
        }
        if run:
            return NamedAgent(
                Path(self.folder), device=self.device, threads=self.threads, opened=run, **options
            )
        if self.kind == "random":
            return NamedAgent(self.kind, seed=self.settings.get("seed", 0), **options)
        bare = NamedAgent(self.kind)
        settings = dict(self.settings) if bare.factory else {}
        if not bare.takes_seed:
            settings.pop("seed", None)
        return NamedAgent(self.kind, settings=settings, **options)

    def evaluation(self, run: Run | None, trained_on: Dataset | None = None) -> Evaluation:
        """Prepare its evaluation. `trained_on` stands in for data that the run has yet to keep."""
        agent = self.agent(run)
        options = self.test_data if run else self.data | self.test_data  # a run knows its own data
        if trained_on is not None and self.derive and not options:
            dataset = trained_on
        else:
            dataset = agent.data_spec(options, self.splits).load()
        return Evaluation(
            agent,
            dataset,
            self.splits,
            self.limit,
            self.filter,
            label=self.label,
            training_seed=None if run else self.settings.get("seed", 0),
            quick=self.quick,
        )

    def likely_minutes(self) -> float | None:
        """Estimate its training time on one core, from a shipped model with the same settings."""
        if not needs_training(self.kind):
            return None
        asked, _ = self.asked_run()
        minutes, steps = asked.settings["minutes"], asked.settings["steps"]
        alike = [
            run for run in map(open_run, shipped_models().values()) if _costs_alike(run, asked)
        ]
        if not steps or not alike:
            return minutes
        on_same_data = [run for run in alike if run.fingerprint == asked.fingerprint]
        step_seconds = min(
            run.progress.cpu_seconds / run.progress.step for run in on_same_data or alike
        )
        estimate = steps * step_seconds / 60
        return min(estimate, minutes) if minutes else estimate


def _costs_alike(run: Run, other: Run) -> bool:
    """Return whether a step of one run takes about as long as a step of the other."""
    found = differences(run, other, ignoring=_FREE_OF_COST)
    return run.task.grid_shape == other.task.grid_shape and not any(d.certain for d in found)


Endings = Iterator[tuple[Job, str | None]]
"""Each job as it ends, with the reason if it failed."""


def last_line(text: str) -> str:
    """Return the last line of a job's output, which is its error if it failed."""
    lines = text.strip().splitlines()
    return lines[-1] if lines else "no output"
