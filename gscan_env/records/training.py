"""The record of a run: all that decides its weights."""

from typing import Any, Self

from gscan_env.data.benchmark import DEV, TRAIN, Condition
from gscan_env.data.conditions import without_shots
from gscan_env.data.dataset import Dataset
from gscan_env.records import differences as names
from gscan_env.records.differences import Fact, code_fact, data_fact
from gscan_env.records.stored import Stored
from gscan_env.utils.errors import GscanError


class Held(Stored):
    """How many examples of train and of dev meet a condition."""

    condition: Condition
    train: int
    dev: int

    @classmethod
    def of(cls, dataset: Dataset, condition: Condition) -> Self:
        def count(split: str) -> int:
            try:
                return int(dataset[split].matches(condition).sum()) if split in dataset else 0
            except GscanError:  # the condition has a word that this data lacks
                return 0

        return cls(condition=without_shots(condition), train=count(TRAIN), dev=count(DEV))


class TrainingData(Stored):
    """A data set that an agent learned from."""

    data: dict[str, Any]
    """The arguments of `gscan_env.load`."""
    derived: bool = False
    """Whether it was made from that data in memory."""
    fingerprint: str
    held_out: dict[str, Condition] = {}
    held: list[Held] = []
    """For its own hold-outs and its benchmark's, so that caveats outlive its file."""

    @classmethod
    def of(cls, dataset: Dataset, **more: Any) -> Self:
        official = [split.condition for split in dataset.benchmark.splits if split.condition]
        conditions = {str(without_shots(c)): c for c in (*official, *dataset.held_out.values())}
        held = [Held.of(dataset, condition) for condition in conditions.values()]
        about: Any = {"data": dataset.source, "fingerprint": dataset.fingerprint}
        return cls(**about, held_out=dataset.held_out, held=held, **more)

    def fact(self) -> Fact:
        derived = {"derived": self.fingerprint[:6]} if self.derived else {}
        return data_fact(self.fingerprint, self.data | derived, self.held_out)


class Progress(Stored):
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    finished: bool = False
    read_target: bool = False
    """Whether training has read the targets' cells, as for an auxiliary loss."""
    best_step: int | None = None
    best_dev: float = -1.0
    curve: list[dict[str, int | float]] = []
    """One entry for each evaluation on dev."""
    problems: list[str] | None = None
    """What `Learner.problems` said when training ended. None means that it has not been asked."""


class RunRecord(TrainingData):
    """What made a run, as its folder and each of its results store it."""

    kind: str
    recipe: str
    code: dict[str, str] | None = {}
    """A digest of each file of the user's code; None if that was never recorded."""
    settings: dict[str, Any]
    at_default: list[str] = []
    contents: dict[str, str | None] = {}
    """For each setting that names a file or a run, a digest of that."""
    builds_on: list[TrainingData] = []
    """The training data of the runs whose weights it took over."""
    source_weights: list[str] | None = []
    earlier_budgets: list[str] = []
    """A run that was given more time has had another schedule than one that had it at once."""
    command: str = ""
    hardware: str = ""
    parameters: int = 0
    progress: Progress = Progress()

    def facts(self) -> dict[str, Fact]:
        """All that decides its weights."""
        facts = {names.KIND: Fact(self.kind.rpartition(":")[2]), names.CODE: code_fact(self.code)}
        facts |= setting_facts(self.settings, self.contents, self.at_default)
        progress, sources = self.progress, self.source_weights
        return facts | {
            "training data": self.fact(),
            names.SOURCE_WEIGHTS: Fact(None) if sources is None else Fact.of(sources),
            names.EARLIER_BUDGETS: Fact(", ".join(self.earlier_budgets) or "none"),
            names.TRAINING: Fact("finished" if progress.finished else f"cut at {progress.step:,}"),
        }


def setting_facts(
    settings: dict[str, Any], contents: dict[str, str | None], at_default: list[str]
) -> dict[str, Fact]:
    """A setting that names a file or a run goes by its content, where that is known."""
    given = (settings | contents).items()
    return {
        name if name == names.SEED else f"setting {name}": Fact.of(value, name in at_default)
        for name, value in given
        if contents.get(name, name)
    }
