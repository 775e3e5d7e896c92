"""A run folder: what was asked for, how far it got, and the best model so far.

run.json                  kind, settings, data, vocabulary, and a copy of the progress
model.safetensors         the weights that scored best on dev
checkpoint.safetensors    all that resuming needs, in one file so that it changes atomically
tensorboard/
"""

import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gscan_agents.common.config import Config
from gscan_agents.kinds import agent_of
from gscan_env.envs.task import Task
from gscan_env.errors import GscanError
from gscan_env.files import PathLike, atomic_write, read_json, write_json
from gscan_env.language.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from gscan_agents.common.agent import Model

RUN_FORMAT, RUN_VERSION = "gscan-env run", 1
RUN_FILE, MODEL_FILE, CHECKPOINT_FILE = "run.json", "model.safetensors", "checkpoint.safetensors"
SHIPPED = Path(__file__).parent / "models"


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{RUN_FILE}"))


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    finished: bool = False
    best_step: int | None = None
    best_dev: float = -1.0
    curve: list[dict[str, float]] = field(default_factory=list)
    """One entry for each evaluation on dev."""


def write_tensors(path: Path, tensors: "dict[str, Tensor]", **metadata: str) -> None:
    from safetensors.torch import save

    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    with atomic_write(path) as file:
        file.write(save(plain, metadata or None))


def read_tensors(path: Path) -> "tuple[dict[str, Tensor], dict[str, str]]":
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name).clone() for name in names}, file.metadata() or {}
    except SafetensorError as error:
        raise GscanError(
            f"{path} is damaged ({error}). Restore it, or train again in a new folder"
        ) from None


@dataclass
class Run:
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

    @classmethod
    def open(cls, folder: PathLike) -> "Run":
        folder = Path(folder).expanduser()
        path = folder / RUN_FILE
        if not path.is_file():
            raise GscanError(f"{folder} is not a run folder: it has no {RUN_FILE}")
        saved = read_json(path, RUN_FORMAT, RUN_VERSION)
        try:
            vocabulary = Vocabulary(tuple(saved["task"]["vocabulary"]))
            task = Task(**saved["task"] | {"vocabulary": vocabulary})
            del saved["format"], saved["version"]
            saved.update(task=task, progress=Progress(**saved["progress"]))
            return cls(folder, **saved)
        except (KeyError, TypeError) as error:
            raise GscanError(f"{path} is damaged ({error!r}). Restore it, or train again") from None

    @classmethod
    def find(cls, name: PathLike) -> "Run":
        """A shipped model, or else a folder."""
        if name not in shipped_models():
            return cls.open(name)
        if Path(name, RUN_FILE).exists():
            message = f"{name} means the shipped model; for the folder here, write ./{name}"
            warnings.warn(message, stacklevel=1)
        return cls.open(SHIPPED / name)

    def describe(self) -> dict[str, Any]:
        """How the model was trained, for result files."""
        return {
            k: v for k, v in asdict(self).items() if k not in ("folder", "task", "words_in_use")
        }

    def save(self) -> None:
        task = asdict(self.task) | {"vocabulary": self.task.vocabulary.words}
        header = {"format": RUN_FORMAT, "version": RUN_VERSION}
        extra = {"task": task, "words_in_use": self.words_in_use}
        write_json(self.folder / RUN_FILE, header | self.describe() | extra)

    @property
    def config(self) -> Config:
        return agent_of(self.kind).config.of(self.settings)

    def new_model(self) -> "Model":
        return agent_of(self.kind).model(self.config, self.task)

    def fill(self, model: "Model", weights: "dict[str, Tensor]") -> None:
        try:
            model.load_state_dict(weights)
        except RuntimeError as error:
            detail = " ".join(str(error).split())[:200]
            raise GscanError(
                f"the weights in {self.folder} do not fit the settings and the vocabulary in its "
                f"{RUN_FILE}; the files must come from one run. {detail}"
            ) from None

    def best_model(self, device: str = "cpu") -> "Model":
        model, path = self.new_model(), self.folder / MODEL_FILE
        if not path.is_file():
            raise GscanError(
                f"{self.folder} has no {MODEL_FILE} yet. "
                f"Go on with: gscan train {self.kind} --out {self.folder}"
            )
        self.fill(model, read_tensors(path)[0])
        return model.to(usable_device(device)).eval()


def usable_device(name: str) -> str:
    import torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0][:120]
        raise GscanError(f"the device {name!r} is not available ({reason}). Use cpu") from None
    return name
