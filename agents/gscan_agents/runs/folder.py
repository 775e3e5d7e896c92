"""A run folder: the record of what made it, how far it got, and the best model so far."""

import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import Field

from gscan_agents.api.config import Config
from gscan_agents.lookup import registry, trust
from gscan_agents.lookup.kinds import Kind, find_kind
from gscan_agents.lookup.own_code import Source, import_named, names_code
from gscan_agents.runs.kept_data import EXAMPLES_FILE, PLACES_FILE, KeptData
from gscan_env import Dataset, GscanError, Support, Task
from gscan_env.evaluation.caveats import Learned
from gscan_env.evaluation.policy import Origin
from gscan_env.loading.spec import DataSpec
from gscan_env.records.behaviour import Behaviour
from gscan_env.records.differences import code_fact
from gscan_env.records.stored import Document
from gscan_env.records.training import RunRecord, TrainingData
from gscan_env.utils.errors import brief, warn_if_ignored
from gscan_env.utils.files import PathLike, file_digest

if TYPE_CHECKING:
    from torch import Tensor

    from gscan_agents.api.agent import Model

RUN_FILE = "run.json"
MODEL_FILE = "model.safetensors"
CHECKPOINT_FILE = "checkpoint.safetensors"
QUESTIONS_FILE = "questions.npz"
LOG_FOLDER = "tensorboard"
_FILES = (RUN_FILE, MODEL_FILE, CHECKPOINT_FILE, QUESTIONS_FILE, PLACES_FILE, EXAMPLES_FILE)
_PICKLES = (".pth.tar", ".pth", ".pt", ".ckpt", ".pkl")
_LONGEST_DETAIL = 200


class Run(RunRecord, Document):
    """A run folder, as `open_run` gives it. Reading its record imports none of its code.

    Example:
        ```python
        run = gscan_agents.open_run("transformer")
        print(run.settings, run.progress.best_dev)
        network = run.best_model().network
        ```
    """

    format: str = "gscan-env run"
    version: int = 4
    task: Task
    words_in_use: list[str]
    """The words that occur in the commands of its data."""
    source: Source | None = None
    """Where a user's code is defined. It is None for a registered kind."""
    model_checksum: str | None = None
    """The checksum that the file of its best model had when training ended."""
    behaviour: Behaviour | None = None
    """For a user's code, what that model then did on a few examples of dev."""
    folder: Path = Field(Path(), exclude=True)
    given: Any = Field(None, exclude=True)
    """Its `Kind`, or the name of its code, where that is not to be looked up."""

    @classmethod
    def at(cls, folder: Path) -> Self:
        """Open the run in a folder, even if the folder has the name of a shipped model."""
        if folder.name.lower().endswith(_PICKLES) and folder.is_file():
            raise GscanError(
                f"{folder} is a torch checkpoint, such as the code of gSCAN's authors saves. That "
                "is a pickle, which can run code, so it is never loaded here. Have the code that "
                "trained it write a predict.json (theirs: python -m seq2seq --mode=test), then "
                "run: gscan score predict.json"
            )
        if not (folder / RUN_FILE).is_file():
            raise GscanError(f"{folder} is not a run folder: it has no {RUN_FILE}")
        return cls.read(folder / RUN_FILE).changed(folder=folder, given=None)

    @property
    def record(self) -> RunRecord:
        """How the model was trained, as results store it."""
        return RunRecord.model_validate(self.model_dump())

    @property
    def weights(self) -> str | None:
        """The checksum of the file of its best model, as that is now."""
        path = self.folder / MODEL_FILE
        return file_digest(path) if path.is_file() else None

    @property
    def has_other_weights(self) -> bool:
        """Whether its folder holds another model than the one that training ended with."""
        return self.model_checksum is not None and self.weights not in (None, self.model_checksum)

    def check_weights(self) -> None:
        """Raise an error if the record is not that of the model in the folder."""
        if self.has_other_weights:
            raise GscanError(
                f"{self.folder / MODEL_FILE} lacks the checksum that this run recorded: it is "
                "damaged, or was copied from another run. Move it away, and then restore the right "
                f"one with: gscan train {self.kind} --out {self.folder}"
            )

    @property
    def trained_on(self) -> list[TrainingData]:
        """Every dataset that its weights have learned from."""
        others = (each for each in self.builds_on if each.fingerprint != self.fingerprint)
        return [TrainingData.model_validate(self.model_dump()), *others]

    def data_spec(self, options: Mapping[str, Any]) -> DataSpec | KeptData:
        """Return a description of its training data, with some options changed."""
        if self.derived and not options:
            return KeptData(self.folder, self.fingerprint)
        return DataSpec.of(self.data | dict(options))

    def in_own_vocabulary(self, dataset: Dataset) -> Dataset:
        """Return its training data with the token ids that it was trained with."""
        task = self.task
        if dataset.vocabulary == task.vocabulary:
            return dataset
        commands = dataset.table.commands.shown_in(task.vocabulary, task.command_length)
        table = replace(dataset.table, commands=commands, reopen=None)
        return Dataset(table, dataset.rows, dataset.source, dataset.held_out)

    def support_from(self, dataset: Dataset, count: int | None = None) -> Support | None:
        """Return what draws solved examples from a dataset's train, if its model takes them."""
        if "support" not in self.settings:
            return None
        count = self.settings["support"] if count is None else count
        return Support(dataset["train"], count, self.settings["seed"], self.task.vocabulary)

    def check_words(self, words: Iterable[str], benchmark: str) -> None:
        """Raise an error if its data never had one of these words."""
        strange = sorted(set(words) - set(self.words_in_use))
        if strange:
            # If it cannot take the benchmark at all, that is the better message.
            self.trainable.check_benchmark(benchmark)
            raise GscanError(
                f"the checkpoint in {self.folder} has another vocabulary: its data had none of the "
                f"words {brief(strange)}. Score splits without them, or train on this data"
            )

    def questions(self) -> dict[str, np.ndarray]:
        """Return hashes of the questions that it learned from, by their dataset's fingerprint."""
        path = self.folder / QUESTIONS_FILE
        if not path.is_file():
            return {}
        with np.load(path) as kept:
            return dict(kept)

    @cached_property
    def trainable(self) -> Kind:
        """Its agent. A user's code is imported only if they trained from it, or have named it."""
        given, source = self.given, self.source
        if isinstance(given, Kind):
            return given
        if source is None:
            if self.kind not in registry.kinds():
                raise GscanError(
                    f"{self.folder} holds a run of the kind {brief(self.kind)}, which is not "
                    "installed. Install the package that provides it, or upgrade gscan-env"
                )
            return find_kind(self.kind)
        code: Any
        if given is not None:
            code = import_named(given if names_code(given) else f"{given}:{source.name}")
        else:
            code = trust.reopen(source)
        if code is None:
            raise GscanError(
                f"{self.folder} needs the code {brief(source.title)}, from {brief(source.file)}. "
                "That file is gone, or you have not trained from it, so it was not imported. If "
                "you have the code and trust it, name it with --code FILE.py."
                + trust.where_it_is_kept(self.code)
            )
        return Kind.of(self.kind, code.thing, code)

    @cached_property
    def origin(self) -> Origin:
        """What its results must say of it, as far as that is known without running its model."""
        self.check_weights()
        kind, caveats = self.trainable, []
        record = self.record.changed(code=kind.upgraded_code(self.code))
        then, now = code_fact(record.code), code_fact(kind.digests)
        if record.code is None:
            caveats.append("The code that trained the agent is unknown, and may have changed.")
        elif then.value != now.value:
            caveats.append(f"The code has changed since training: {now.in_contrast_to(then)}.")
            message = f"{self.folder}: {caveats[0]}{trust.where_it_is_kept(self.code)}"
            warnings.warn(message, stacklevel=2)
        if not self.progress.finished:
            caveats.append(f"Training had not finished: it was at step {self.progress.step:,}.")
        caveats += self.progress.problems or []

        return Origin(
            # Unchanged code keeps the names of its files, even if they were renamed.
            code=record.code if then.value == now.value else kind.digests,
            training=record,
            weights=self.weights,
            learned=self._learned(),
            caveats=caveats,
            seed=self.settings.get("seed"),
        )

    def _learned(self) -> list[Learned]:
        """Return what is needed to look for leaks in each dataset that it has learned from."""
        questions, learned = self.questions(), []
        for data in self.trained_on:
            kept, dataset = questions.get(data.fingerprint), None
            # Hashes in a single row cannot show near-copies, but the data that the run keeps can.
            is_own_kept_data = self.derived and data.fingerprint == self.fingerprint
            if is_own_kept_data and kept is not None and kept.ndim == 1:
                with suppress(GscanError):
                    dataset = self.data_spec({}).load()
            learned.append(Learned(data, dataset, kept))
        return learned

    @property
    def config(self) -> Config:
        """Its settings, as the agent's own `Config`."""
        return self.trainable.agent.config.of(self.settings)

    def new_model(self) -> "Model":
        """Return an untrained model with its settings."""
        return self.trainable.model(self.config, self.task)

    def fill(self, model: "Model", weights: "dict[str, Tensor]") -> None:
        """Load weights into one of its models."""
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            detail = " ".join(str(error).split())[:_LONGEST_DETAIL]
            raise GscanError(
                f"the weights in {self.folder} do not fit the settings and the vocabulary in its "
                f"{RUN_FILE}; the files must come from one run, and from this code. {detail}"
            ) from None

    def best_model(self, device: str = "cpu") -> "Model":
        """Load the model that scored best on dev.

        Args:
            device: where to put it, as in "cpu", "cuda" or "auto".

        Returns:
            The model, in eval mode. A `SequenceModel` is its attribute `network`.
        """
        model, path = self.new_model(), self.folder / MODEL_FILE
        # This needs torch. If that is missing, making the model has said how to install it.
        from gscan_agents.runs.weights import read_tensors, usable_device

        if not path.is_file():
            raise GscanError(
                f"{self.folder} has no {MODEL_FILE} yet. "
                f"Go on with: gscan train {self.kind} --out {self.folder}"
            )
        weights, _ = read_tensors(path)
        self.check_weights()
        self.fill(model, weights)
        return model.to(usable_device(device)).eval()


def open_run(name: PathLike, code: PathLike | None = None) -> Run:
    """Open a shipped model or a run folder, to read its record or to take its weights.

    Args:
        name: the name of a shipped model, or the path of a run folder.
        code: the file or module of a model that you did not train on this machine.

    Returns:
        The run.

    Example:
        ```python
        print(gscan_agents.open_run("composer").command)
        ```
    """
    shipped = registry.shipped_models()
    if name in shipped and Path(name, RUN_FILE).exists():
        message = f"{name} means the shipped model; for the folder here, write ./{name}"
        warnings.warn(message, stacklevel=1)
    run = Run.at(shipped[str(name)] if name in shipped else Path(name).expanduser())
    warn_if_ignored(f"{run.kind} is an installed kind", {"--code": code and run.source is None})
    return run.changed(given=str(code) if code else None)


def is_run_file(path: Path) -> bool:
    """Return whether a resolved path belongs to a run folder, whether it is there yet or not."""
    if path.name.lower() in _FILES:
        return (path.parent / RUN_FILE).is_file()
    return path.parent.name == LOG_FOLDER and (path.parents[1] / RUN_FILE).is_file()
