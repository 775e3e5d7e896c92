"""The record of a training run: everything that decides its weights."""

from typing import Any, Self

from gscan_env.data.benchmark import DEV, TRAIN, Condition
from gscan_env.data.conditions import without_shots
from gscan_env.data.dataset import Dataset
from gscan_env.records import differences as names
from gscan_env.records.behaviour import Behaviour
from gscan_env.records.differences import (
    SHOWN_DIGITS,
    UNKNOWN,
    Fact,
    code_fact,
    data_fact,
    setting_facts,
)
from gscan_env.records.stored import Stored
from gscan_env.utils.errors import GscanError


class Held(Stored):
    """How many examples of train and of dev meet the condition of a hold-out."""

    condition: Condition
    train: int
    dev: int

    @classmethod
    def of(cls, dataset: Dataset, condition: Condition) -> Self:
        """Count the examples in a dataset."""

        def count(split: str) -> int:
            if split not in dataset:
                return 0
            try:
                return int(dataset[split].matches(condition).sum())
            except GscanError:  # the condition has a word that this data lacks
                return 0

        return cls(condition=without_shots(condition), train=count(TRAIN), dev=count(DEV))


class TrainingData(Stored):
    """A description of a dataset that an agent learned from."""

    data: dict[str, Any]
    """The arguments of `gscan_env.load`."""
    derived: bool = False
    """Whether it was made from that data in memory, as by `with_train`."""
    fingerprint: str
    held_out: dict[str, Condition] = {}
    held: list[Held] = []
    """Counts for its own hold-outs and its benchmark's, so that caveats outlive the data's file."""

    @classmethod
    def of(cls, dataset: Dataset, **fields: Any) -> Self:
        """Describe a dataset. `fields` are any further fields of a subclass."""
        conditions = [split.condition for split in dataset.benchmark.splits if split.condition]
        conditions += dataset.held_out.values()
        distinct = {str(without_shots(condition)): condition for condition in conditions}
        return cls(
            data=dataset.source,
            fingerprint=dataset.fingerprint,
            held_out=dataset.held_out,
            held=[Held.of(dataset, condition) for condition in distinct.values()],
            **fields,
        )

    def fact(self) -> Fact:
        """Return the fact by which two records' training data are compared."""
        options = dict(self.data)
        if self.derived:
            options["derived"] = self.fingerprint[:SHOWN_DIGITS]
        return data_fact(self.fingerprint, options, self.held_out)


class Progress(Stored):
    """How far training has got."""

    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    finished: bool = False
    read_target: bool = False
    """Whether training has read the targets' cells, as for an auxiliary loss."""
    best_step: int | None = None
    best_dev: float = -1.0
    """The best exact match on dev, in percent. It is negative before the first evaluation."""
    curve: list[dict[str, int | float]] = []
    """One entry for each evaluation on dev."""
    problems: list[str] | None = None
    """What `Learner.problems` said when training ended. None means that it has not been asked."""


class RunRecord(TrainingData):
    """What made a run. Its folder stores this, and so does each of its results."""

    kind: str
    recipe: str
    code: dict[str, str] | None = {}
    """A digest of each file of the user's code. None means that it was never recorded."""
    trial: Behaviour | None = None
    """For a user's code, the first steps of training from a fixed seed. All seeds share it."""
    settings: dict[str, Any]
    at_default: list[str] = []
    """The settings that have their default values."""
    contents: dict[str, str | None] = {}
    """For each setting that names a file or a run, a digest of that file or run."""
    builds_on: list[TrainingData] = []
    """The training data of the runs whose weights this run took over."""
    source_weights: list[str] | None = []
    """The checksums of those weights."""
    earlier_budgets: list[str] = []
    """The budgets that it had before it was given more. They have shaped its learning rate."""
    command: str = ""
    hardware: str = ""
    parameters: int = 0
    progress: Progress = Progress()

    def facts(self) -> dict[str, Fact]:
        """Return everything that decides its weights and can be compared exactly."""
        progress, sources = self.progress, self.source_weights
        return {
            # The file may be renamed, so only the name after the colon counts.
            names.KIND: Fact(self.kind.rpartition(":")[2]),
            names.CODE: code_fact(self.code),
            **setting_facts(self.settings, self.contents, self.at_default),
            names.TRAINING_DATA: self.fact(),
            names.SOURCE_WEIGHTS: UNKNOWN if sources is None else Fact.of(sources),
            names.EARLIER_BUDGETS: Fact(", ".join(self.earlier_budgets) or "none"),
            names.TRAINING: Fact("finished" if progress.finished else f"cut at {progress.step:,}"),
        }
