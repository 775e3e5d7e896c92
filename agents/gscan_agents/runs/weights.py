"""Reads and writes files of tensors, and picks the device and the threads that work on them."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from threadpoolctl import threadpool_limits
from torch import Tensor

from gscan_env.utils.errors import GscanError
from gscan_env.utils.files import atomic_write

_CHECKSUM = "sha256"
_LONGEST_REASON = 120


def _checksum(tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> str:
    digest = hashlib.sha256(repr(sorted(metadata.items())).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{list(tensor.shape)}".encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def write_tensors(path: Path, tensors: Mapping[str, Tensor], **metadata: str) -> None:
    """Write a safetensors file, with a checksum among its metadata."""
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise GscanError(f"{name} is not a tensor, and a run folder stores only tensors")
    # safetensors refuses tensors that share their memory, as tied weights do, so each is copied.
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    with atomic_write(path) as file:
        file.write(save(copies, metadata | {_CHECKSUM: _checksum(copies, metadata)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Return the tensors and the metadata of a file, after checking its checksum."""
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            # The copies let go of the file, which training will replace.
            tensors = {name: file.get_tensor(name).clone() for name in names}
            metadata = file.metadata() or {}
        if _CHECKSUM in metadata and metadata.pop(_CHECKSUM) != _checksum(tensors, metadata):
            raise SafetensorError("its checksum is wrong")
    except SafetensorError as error:
        raise GscanError(
            f"{path} is damaged ({error}). Restore it, or train again in a new folder"
        ) from None
    return tensors, metadata


def usable_device(name: str) -> str:
    """Return the device that a name stands for, or raise an error if this machine lacks it."""
    if name == "auto":
        if torch.cuda.is_available():
            return "cuda"
        return "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0][:_LONGEST_REASON]
        raise GscanError(f"the device {name!r} is not available ({reason}). Use cpu") from None
    return name


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Limit the threads of torch, and of the BLAS library under NumPy."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
