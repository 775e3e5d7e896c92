"""A run folder: what was asked for, how far it got, and the best model so far.

run.json                  kind, settings, data, vocabulary, and a copy of the progress
model.safetensors         the weights that scored best on dev
checkpoint.safetensors    all that resuming needs, in one file so that it changes atomically
tensorboard/
"""

import warnings
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gscan_agents.api.config import Config
from gscan_agents.training import registry
from gscan_agents.training.kinds import Kind, find_kind
from gscan_agents.training.own_code import Code, import_named, names_code
from gscan_env import GscanError, Task
from gscan_env.support.errors import brief
from gscan_env.support.files import PathLike, read_json, write_json
from gscan_env.support.validation import Declared, build, checked, fields_of, plain

if TYPE_CHECKING:
    from torch import Tensor

    from gscan_agents.api.agent import Model

RUN_FORMAT, RUN_VERSION = "gscan-env run", 2
RUN_FILE, MODEL_FILE, CHECKPOINT_FILE = "run.json", "model.safetensors", "checkpoint.safetensors"
LOG_FOLDER = "tensorboard"
_PICKLES = (".pth.tar", ".pth", ".pt", ".ckpt", ".pkl")
_NOT_IN_RESULTS = ("task", "words_in_use", "code")


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    finished: bool = False
    best_step: int | None = None
    best_dev: float = -1.0
    curve: list[dict[str, int | float]] = field(default_factory=list)
    """One entry for each evaluation on dev."""


@dataclass
class Run:
    """A run folder, as `open_run` gives it. Only `config` and the models import its code."""

    folder: Path
    kind: str
    recipe: str
    settings: dict[str, Any]
    data: dict[str, Any]
    """The arguments of `gscan_env.load`."""
    fingerprint: str
    task: Task
    words_in_use: list[str]
    command: str = ""
    hardware: str = ""
    parameters: int = 0
    progress: Progress = field(default_factory=Progress)
    held_out: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The conditions that its training data kept out."""
    builds_on: list[dict[str, Any]] = field(default_factory=list)
    """The training data of the runs whose weights it took over."""
    at_default: list[str] = field(default_factory=list)
    """Settings at their defaults, so that it is averaged with runs from before they existed."""
    code: Code | None = None

    def __post_init__(self) -> None:
        self._given_code: str | None = None

    @classmethod
    def read(cls, folder: Path) -> "Run":
        """The run in a folder, whatever the folder is called."""
        path = folder / RUN_FILE
        if folder.name.lower().endswith(_PICKLES) and folder.is_file():
            raise GscanError(
                f"{folder} is a torch checkpoint, such as the code of gSCAN's authors saves. That "
                "is a pickle, which can run code, so it is never loaded here. Have the code that "
                "trained it write a predict.json (theirs: python -m seq2seq --mode=test), then "
                "run: gscan score predict.json"
            )
        if not path.is_file():
            raise GscanError(f"{folder} is not a run folder: it has no {RUN_FILE}")
        saved = read_json(path, RUN_FORMAT, RUN_VERSION)
        del saved["format"], saved["version"]
        stored = {name: each for name, each in fields_of(cls).items() if name != "folder"}
        try:
            values = checked(stored | {"task": Declared(dict[str, Any])}, saved)
            words = {"words": values["task"].get("vocabulary")}
            values["task"] = build(Task, values["task"] | {"vocabulary": words})
        except GscanError as error:
            raise GscanError(f"{path} is damaged ({error}). Restore it, or train again") from None
        return cls(folder, **values)

    def _entries(self) -> dict[str, Any]:
        entries = asdict(self)
        return {item.name: entries[item.name] for item in fields(self)[1:]}

    def describe(self) -> dict[str, Any]:
        """How the model was trained, as results store it."""
        entries = {k: v for k, v in self._entries().items() if k not in _NOT_IN_RESULTS}
        return plain("the settings", entries)

    def save(self) -> None:
        """Write `run.json`."""
        entries = self._entries()
        entries["task"]["vocabulary"] = self.task.vocabulary.words
        header = {"format": RUN_FORMAT, "version": RUN_VERSION}
        write_json(self.folder / RUN_FILE, header | plain("the settings", entries))

    @property
    def trained_on(self) -> list[dict[str, Any]]:
        """Every data set that its weights have learned from."""
        own = {"data": self.data, "fingerprint": self.fingerprint, "held_out": self.held_out}
        return [own, *(other for other in self.builds_on if other != own)]

    @cached_property
    def trainable(self) -> Kind:
        """Its agent. A user's code is imported only if they trained from it, or have named it."""
        given, code = self._given_code, self.code
        if code is None:
            if self.kind not in registry.kinds():
                raise GscanError(
                    f"{self.folder} holds a run of the kind {brief(self.kind)}, which is not "
                    "installed. Install the package that provides it, or upgrade gscan-env"
                )
            return find_kind(self.kind)
        if given is not None:
            found = import_named(given if names_code(given) else f"{given}:{code.name}")
        elif (reopened := code.reopen()) is not None:
            found = reopened
        else:
            raise GscanError(
                f"{self.folder} needs the code {brief(code.title)}, from {brief(code.file)}. That "
                "file is gone, or you have not trained from it, so it is not run unasked. If you "
                "have the code and trust it, name it: --code FILE.py"
            )
        if found[1].sha256 != code.sha256:
            warnings.warn(
                f"{found[1].title} has changed since it trained {self.folder}", stacklevel=2
            )
        return Kind.of(self.kind, *found)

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
        from gscan_agents.training.weights import read_tensors, usable_device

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
    run = Run.read(shipped[str(name)] if name in shipped else Path(name).expanduser())
    if code is not None:
        run._given_code = str(code)
        if run.code is None:
            warnings.warn(f"--code has no effect: {run.kind} is an installed kind", stacklevel=2)
    return run


def is_run_file(path: Path) -> bool:
    """Whether a resolved path is one that a run folder keeps, whether it is there yet or not."""
    if path.name.lower() in (RUN_FILE, MODEL_FILE, CHECKPOINT_FILE):
        return (path.parent / RUN_FILE).is_file()
    return path.parent.name == LOG_FOLDER and (path.parents[1] / RUN_FILE).is_file()
