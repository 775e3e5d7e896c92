"""A run folder: the record of what made it, how far it got, and the best model so far."""

import warnings
from collections.abc import Iterable, Mapping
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
from gscan_env import GscanError, Task
from gscan_env.evaluation.caveats import Learned
from gscan_env.evaluation.policy import Origin
from gscan_env.loading.spec import DataSpec
from gscan_env.records.differences import code_fact
from gscan_env.records.stored import Document
from gscan_env.records.training import RunRecord, TrainingData
from gscan_env.utils.errors import brief, warn_of_idle
from gscan_env.utils.files import PathLike, file_digest

if TYPE_CHECKING:
    from torch import Tensor

    from gscan_agents.api.agent import Model

RUN_FILE, MODEL_FILE, CHECKPOINT_FILE = "run.json", "model.safetensors", "checkpoint.safetensors"
QUESTIONS_FILE, LOG_FOLDER = "questions.npz", "tensorboard"
_PICKLES = (".pth.tar", ".pth", ".pt", ".ckpt", ".pkl")


class Run(RunRecord, Document):
    """A run folder, as `open_run` gives it. Only `config` and the models import its code."""

    format: str = "gscan-env run"
    version: int = 4
    task: Task
    words_in_use: list[str]
    source: Source | None = None
    folder: Path = Field(Path(), exclude=True)
    given: Any = Field(None, exclude=True)
    """Its `Kind`, or the name of its code, where that is not to be looked up."""

    @classmethod
    def at(cls, folder: Path) -> Self:
        """The run in a folder, whatever the folder is called."""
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
        """The checksum of its best model."""
        return file_digest(path) if (path := self.folder / MODEL_FILE).is_file() else None

    @property
    def trained_on(self) -> list[TrainingData]:
        """Every data set that its weights have learned from."""
        others = (each for each in self.builds_on if each.fingerprint != self.fingerprint)
        return [TrainingData.model_validate(self.model_dump()), *others]

    def data_spec(self, options: Mapping[str, Any]) -> DataSpec | KeptData:
        """The data that it was trained on, with some options changed."""
        if self.derived and not options:
            return KeptData(self.folder, self.fingerprint)
        return DataSpec.of(self.data | dict(options))

    def check_words(self, words: Iterable[str], benchmark: str) -> None:
        """Refuse to be scored on words that its data never had."""
        if strange := sorted(set(words) - set(self.words_in_use)):
            self.trainable.check_benchmark(benchmark)
            raise GscanError(
                f"the checkpoint in {self.folder} has another vocabulary: its data had none of the "
                f"words {brief(strange)}. Score splits without them, or train on this data"
            )

    def questions(self) -> dict[str, np.ndarray]:
        """By their fingerprints, hashes of the questions in the files that it learned from."""
        if not (path := self.folder / QUESTIONS_FILE).is_file():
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
        if given is not None:
            code: Any = import_named(given if names_code(given) else f"{given}:{source.name}")
        elif (code := trust.reopen(source)) is None:
            raise GscanError(
                f"{self.folder} needs the code {brief(source.title)}, from {brief(source.file)}. "
                "That file is gone, or you have not trained from it, so it is not run unasked. If "
                "you have the code and trust it, name it with --code FILE.py."
                + trust.way_back(self.code)
            )
        return Kind.of(self.kind, code.thing, code)

    @cached_property
    def origin(self) -> Origin:
        """What its scores must say of it."""
        caveats, kept = [], self.questions()
        code: Any = self.trainable.digests
        then, now = code_fact(self.code), code_fact(code)
        if self.code is None:
            caveats.append("The code that trained the agent is unknown, and may have changed.")
        elif then.value != now.value:
            caveats.append(f"The code has changed since training: {now.beside(then)}.")
            warnings.warn(f"{self.folder}: {caveats[0]}{trust.way_back(self.code)}", stacklevel=2)
        if not self.progress.finished:
            caveats.append(f"Training had not finished: it was at step {self.progress.step:,}.")
        caveats += self.progress.problems or []
        learned = [Learned(each, None, kept.get(each.fingerprint)) for each in self.trained_on]
        code = code if caveats else self.code  # a file may have been renamed
        return Origin(code, self.record, self.weights, learned, caveats, self.settings.get("seed"))

    @property
    def config(self) -> Config:
        """Its settings, as the agent's own `Config`."""
        return self.trainable.agent.config.of(self.settings)

    def new_model(self) -> "Model":
        """An untrained model with its settings."""
        return self.trainable.model(self.config, self.task)

    def fill(self, model: "Model", weights: "dict[str, Tensor]") -> None:
        """Load weights into one of its models."""
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            detail = " ".join(str(error).split())[:200]
            raise GscanError(
                f"the weights in {self.folder} do not fit the settings and the vocabulary in its "
                f"{RUN_FILE}; the files must come from one run, and from this code. {detail}"
            ) from None

    def best_model(self, device: str = "cpu") -> "Model":
        """The model that scored best on dev. A `SequenceModel` is its attribute `network`."""
        model, path = self.new_model(), self.folder / MODEL_FILE
        from gscan_agents.runs.weights import read_tensors, usable_device

        if not path.is_file():
            raise GscanError(
                f"{self.folder} has no {MODEL_FILE} yet. "
                f"Go on with: gscan train {self.kind} --out {self.folder}"
            )
        self.fill(model, read_tensors(path)[0])
        return model.to(usable_device(device)).eval()


def open_run(name: PathLike, code: PathLike | None = None) -> Run:
    """Open a shipped model or a run folder, to read its record or to take its weights.

    Args:
        code: the file or module of a model that you did not train on this machine.
    """
    shipped = registry.shipped_models()
    if name in shipped and Path(name, RUN_FILE).exists():
        message = f"{name} means the shipped model; for the folder here, write ./{name}"
        warnings.warn(message, stacklevel=1)
    run = Run.at(shipped[str(name)] if name in shipped else Path(name).expanduser())
    warn_of_idle(f"{run.kind} is an installed kind", {"--code": code and run.source is None})
    return run.changed(given=code and str(code))


def is_run_file(path: Path) -> bool:
    """Whether a resolved path is one that a run folder keeps, whether it is there yet or not."""
    if path.name.lower() in (
        RUN_FILE,
        MODEL_FILE,
        CHECKPOINT_FILE,
        QUESTIONS_FILE,
        PLACES_FILE,
        EXAMPLES_FILE,
    ):
        return (path.parent / RUN_FILE).is_file()
    return path.parent.name == LOG_FOLDER and (path.parents[1] / RUN_FILE).is_file()
