"""The checkpoint: all that an interrupted run needs to go on exactly where it was."""

from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from gscan_agents.runs.weights import read_tensors, write_tensors
from gscan_env.records.training import Progress
from gscan_env.records.upgrade import upgraded_checkpoint

Tensors = dict[str, Tensor]
_PARTS = ("model", "learner", "best")


class Checkpoint(NamedTuple):
    """In its file, each tensor's name starts with that of its part, as in "model/out.weight"."""

    model: Tensors
    """The latest weights."""
    learner: Tensors
    """The state of the optimisers, and any other that the learner keeps."""
    best: Tensors
    """The weights that were best on dev. There are none before the first evaluation."""
    progress: Progress

    def write(self, path: Path, version: int) -> None:
        """Write it to a file, which states the version of its run folder."""
        tensors: Tensors = {}
        for part in _PARTS:
            tensors |= {f"{part}/{name}": each for name, each in getattr(self, part).items()}
        write_tensors(path, tensors, version=str(version), progress=self.progress.model_dump_json())

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Read a file that this or any earlier release wrote."""
        tensors, metadata = read_tensors(path)
        parts: dict[str, Tensors] = {part: {} for part in _PARTS}
        for key, tensor in upgraded_checkpoint(tensors, metadata).items():
            part, _, name = key.partition("/")
            parts[part][name] = tensor
        return cls(**parts, progress=Progress.model_validate_json(metadata["progress"]))
